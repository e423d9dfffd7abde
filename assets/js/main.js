import { Actions } from "./actions.js";
import { Activity } from "./activity.js";
import { Biases } from "./biases.js";
import { mountCompare } from "./compare.js";
import { mountComposer } from "./composer.js";
import { Connection } from "./connection.js";
import { Controls } from "./controls.js";
import { mountDecisive } from "./decisive.js";
import { refsIn } from "./dom.js";
import { Drawer } from "./drawer.js";
import { mountExamples } from "./examples.js";
import { mountFiles } from "./files.js";
import { mountLibrary } from "./library.js";
import { mountNavigation } from "./navigation.js";
import { Notice } from "./notice.js";
import { mountPicker } from "./picker.js";
import { mountPreviews } from "./previews.js";
import { mountReader } from "./reader.js";
import { mountSharing } from "./sharing.js";
import { mountTable } from "./table.js";
import { Tree } from "./tree.js";
import { mountTreeView } from "./tree-view.js";
import { mountUncertainty } from "./uncertainty.js";
import { View } from "./view.js";
import { mountWhatIf } from "./what-if.js";

const PANELS = ["header", "chat", "drawer", "inspector"];
const triggers = new Map();

/** Gradio calls this as it draws each panel. The page starts once all are there. */
export function panelReady(element, trigger) {
  const name = element.querySelector("[data-panel]").dataset.panel;
  if (triggers.has(name)) return;
  triggers.set(name, trigger);
  if (PANELS.every((each) => triggers.has(each))) start();
}

async function start() {
  const tree = new Tree();
  const app = { refs: refsIn(document), tree, view: new View(tree), connection: new Connection() };
  app.notice = new Notice(app);
  app.activity = new Activity(app);
  app.actions = new Actions(app);
  app.biases = new Biases(app);
  app.controls = new Controls(app, triggers.get("header"));
  app.controls.on("change", () => app.view.limitTo(app.controls.values.top_n));
  mountReader(app);
  app.drawer = new Drawer(app);
  mountUncertainty(app);
  mountTreeView(app);
  mountTable(app);
  mountDecisive(app);
  mountCompare(app);
  mountWhatIf(app);
  mountPreviews(app);
  mountLibrary(app);
  mountFiles(app);
  mountComposer(app);
  mountExamples(app);
  mountPicker(app);
  mountSharing(app);
  mountNavigation(app);
  await app.controls.ready;
  app.connection.connect();
}
