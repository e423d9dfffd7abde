import { h } from "./dom.js";
import { label, percent, probabilityOf } from "./labels.js";

const same = (one, other) =>
  one.id === undefined ? one.text === other.text && one.bytes === other.bytes : one.id === other.id;

/** A record's top alternatives, and the token itself if it is not among them. */
export function rowsOf(record, limit) {
  const top = record.alternatives.slice(0, limit);
  return top.some((each) => same(each, record)) ? top : [...top, record];
}

/**
 * The alternatives at a token's position, as bars on a scale from 0 to 100%.
 * With `detailed`, each also has its chance after sampling.
 */
export function bars(app, node, { detailed = false } = {}) {
  const { record } = node;
  if (record.logprob === undefined) {
    return h(
      "p",
      { class: "ow-note" },
      "Nothing comes before this token, so it has no probability.",
    );
  }
  const rows = rowsOf(record, app.view.limit);
  const sampled = detailed && record.sampler_probability !== undefined;
  const rest = (figure) => Math.max(0, 1 - rows.reduce((sum, row) => sum + figure(row), 0));
  const others = rest(probabilityOf);
  const othersSampled = rest((row) => row.sampler_probability);
  return h(
    "div",
    { class: `ow-bars${sampled ? " ow-sampled" : ""}` },
    sampled &&
      h(
        "div",
        { class: "ow-row ow-row-head" },
        ...["", "Token", "", "Model", "Sampler"].map((name) => h("span", {}, name)),
      ),
    ...rows.map((row) => alternativeRow(app, node, row, sampled)),
    h(
      "div",
      { class: "ow-row ow-others" },
      h("span"),
      h("span", {}, "all others"),
      bar(others),
      // Below this, what is left of the sum is rounding error.
      h("span", { class: "ow-number" }, others < 1e-5 ? "<0.001%" : percent(others)),
      sampled &&
        h("span", { class: "ow-number" }, othersSampled < 1e-5 ? "≈0%" : percent(othersSampled)),
    ),
  );
}

function alternativeRow(app, node, token, sampled) {
  const chance = probabilityOf(token);
  const chosen = same(token, node.record);
  const branch = app.tree
    .parentOf(node)
    .children.find((each) => each.record && same(each.record, token));
  const cut = sampled && token.sampler_probability === 0;
  const row = h(
    "button",
    {
      type: "button",
      class: "ow-row",
      tabindex: chosen ? 0 : -1,
      title: token.id !== undefined && `id ${token.id}`,
      "aria-current": chosen && "true",
      "aria-disabled": !branch && !app.actions && "true",
      "data-alternative-id": token.id ?? "",
      "data-probability": chance,
      click: () => (branch ? app.view.choose(branch) : app.actions?.branch(node, token.id)),
    },
    h("span", { class: "ow-rank" }, token.rank?.toLocaleString("en")),
    h("bdi", { class: "ow-label", dir: "ltr" }, label(token)),
    bar(chance),
    h("span", { class: "ow-number" }, percent(chance)),
    sampled && h("span", { class: "ow-number" }, cut ? "cut" : percent(token.sampler_probability)),
  );
  row.classList.toggle("ow-is-cut", cut);
  row.classList.toggle("ow-explored", Boolean(branch) && !chosen);
  return row;
}

function bar(chance) {
  const fill = h("span");
  fill.style.width = `${chance * 100}%`;
  return h("span", { class: "ow-bar" }, fill);
}
