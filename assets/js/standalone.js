import { refsIn } from "./dom.js";
import { mountReader } from "./reader.js";
import { Tree } from "./tree.js";
import { View } from "./view.js";

// The start of an exported HTML file, which has its exploration in it and no server.
const tree = new Tree();
const app = { refs: refsIn(document), tree, view: new View(tree) };
document.body.classList.toggle("dark", matchMedia("(prefers-color-scheme: dark)").matches);
for (const part of ["welcome", "composer", "pinnedActions"]) app.refs[part].hidden = true;
mountReader(app);
tree.reset(JSON.parse(document.getElementById("exploration").textContent));
app.refs.scroller.scrollTop = 0;
