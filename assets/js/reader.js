import { Card } from "./card.js";
import { mountLegend } from "./colours.js";
import { Conversation } from "./conversation.js";
import { Inspector } from "./inspector.js";
import { mountKeyboard } from "./keyboard.js";
import { mountSwitch } from "./preferences.js";

/** Everything that reads an exploration. It needs no server: `app.actions` may be absent. */
export function mountReader(app) {
  app.conversation = new Conversation(app);
  app.card = new Card(app);
  mountLegend(app);
  app.inspector = new Inspector(app);
  mountSwitch(app.refs.large, "large");
  mountSwitch(app.refs.explain, "explained");
  mountKeyboard(app);
}
