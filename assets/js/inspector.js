import { bars } from "./bars.js";
import { h, onPhone, onSubmit } from "./dom.js";
import { bits, label, percent, probabilityOf } from "./labels.js";

const ORIGINS = { sampled: "sampled", forced: "forced by you", scored: "given text" };

/** Each figure of a record: its name, how to write it, and what it means. */
const FIGURES = [
  [
    "Probability",
    (record) => record.logprob !== undefined && percent(probabilityOf(record)),
    "The model's own chance for this token, before temperature or any other setting.",
  ],
  [
    "After sampling",
    (record) => record.sampler_probability !== undefined && percent(record.sampler_probability),
    "Its chance of being drawn, once the sampler had reshaped and cut the distribution.",
  ],
  [
    "Rank",
    (record) => record.rank?.toLocaleString("en"),
    "Its place among all the tokens of the vocabulary, where 1 is the likeliest.",
  ],
  [
    "Entropy",
    (record) => record.entropy !== undefined && `${bits(record.entropy).toFixed(2)} bits`,
    "How unsure the model was here: each bit doubles the number of equally likely choices.",
  ],
  [
    "Logit",
    (record) => record.logit?.toFixed(2),
    "The model's raw score; only its distance from the other tokens' scores matters.",
  ],
  ["Id", (record) => record.id?.toString(), "The token's number in the model's vocabulary."],
];

/** The pinned token in full. */
export function mountInspector(app) {
  const { refs, view, tree, actions, conversation } = app;

  function draw() {
    const node = view.pinned;
    const hadFocus = refs.bars.contains(document.activeElement);
    refs.inspector.classList.toggle("ow-has-pin", Boolean(node));
    refs.bars.replaceChildren(node ? bars(app, node, { detailed: true }) : "");
    if (!node) return;
    const { record } = node;
    refs.pinnedLabel.textContent = label(record);
    refs.pinnedOrigin.textContent = ORIGINS[record.origin];
    refs.figures.replaceChildren(
      ...FIGURES.map(([name, write, meaning]) =>
        h("div", { title: meaning }, h("dt", {}, name), h("dd", {}, write(record) || "–")),
      ),
    );
    if (hadFocus) refs.bars.querySelector("[aria-current]")?.focus({ preventScroll: true });
    if (onPhone()) conversation.scrollTo(node);
  }

  function move(step) {
    const node = tree.tokenBeside(view.pinned.depth, step);
    if (!node) return;
    view.pin(node);
    conversation.scrollTo(node);
  }

  view.on("pin", draw);
  view.on("limit", draw);
  refs.before.addEventListener("click", () => move(-1));
  refs.after.addEventListener("click", () => move(1));
  refs.unpin.addEventListener("click", () => view.pin(undefined));
  refs.ownForm.hidden = !actions;
  onSubmit(refs.ownForm, async () => {
    if (await actions.branch(view.pinned, refs.own.value)) refs.own.value = "";
  });
}
