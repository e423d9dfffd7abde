import { Card } from "./card.js";
import { mountLegend } from "./colours.js";
import { Conversation } from "./conversation.js";
import { mountInspector } from "./inspector.js";
import { mountKeyboard } from "./keyboard.js";

/** Everything that reads an exploration. It needs no server: `app.actions` may be absent. */
export function mountReader(app) {
  app.conversation = new Conversation(app);
  app.card = new Card(app);
  mountLegend(app);
  mountInspector(app);
  mountKeyboard(app);
}
