import { AnalysisPanel } from "./analysis-panel.js";
import { h } from "./dom.js";
import { count, label, percent, sentence, shortName, visible } from "./labels.js";
import { tokenElement } from "./token.js";

/** A token is tinted once its probability has changed by each of these factors. */
const FACTORS = [1.2, 2, 10];

const figure = (value) =>
  Number(value.toPrecision(3)).toLocaleString("en", { maximumSignificantDigits: 3 });

function summaryOf({ first, second, summary, rows, ending, status }, running) {
  if (!summary) return running ? status || "Starting…" : "There are no figures to compare.";
  const {
    perplexity,
    other_perplexity: other,
    agreement,
    mean_kl: mean,
    worst_kl: worst,
  } = summary;
  const part =
    ending === "done"
      ? ""
      : `${running ? "So far" : "Stopped at"} ${count(rows.length, "token")}. `;
  return `${part}Perplexity ${figure(perplexity)} with ${shortName(first)}, ${figure(other)} with ${shortName(second)}. Top-1 agreement ${percent(agreement)}. KL ${figure(mean)} nats on average, ${figure(worst)} at worst.`;
}

function column(name, top, token, logprob) {
  const rows = top.map(({ id, text, logprob }) => ({ id, text: visible(text), logprob }));
  if (!top.some(({ id }) => id === token.id))
    rows.push({ id: token.id, text: label(token), logprob });
  const lines = rows.map(({ id, text, logprob }) => {
    const track = h(
      "span",
      { class: "ow-track" },
      h("bdi", { class: "ow-label", dir: "ltr" }, text),
    );
    track.style.cssText = `--model: ${Math.exp(logprob)}; --sampler: 0`;
    const number = h("span", { class: "ow-number" }, percent(Math.exp(logprob)));
    return h("div", { class: "ow-row", "aria-current": id === token.id && "true" }, track, number);
  });
  return h("div", {}, h("small", {}, shortName(name)), ...lines);
}

/** The same tokens under another model or prompt: the form, the changes, and both distributions. */
export function mountCompare(app) {
  const { refs, tree, view, drawer, connection, actions, activity } = app;
  let [shown, pointed, filledFor, offered] = [undefined, undefined, undefined, undefined];

  const panel = new AnalysisPanel(app, "compare", {
    describe: (result) => (result.other_message ?? shortName(result.second)).slice(0, 40),
    fill: ({ second, other_message: message, other_system: system }) => {
      refs.againstKind.value = message === null ? "model" : "prompt";
      if (message === null) refs.againstModel.value = second;
      else
        [refs.againstMessage.value, refs.againstSystem.value, filledFor] = [
          message,
          system,
          drawer.turn.node,
        ];
    },
    start: ({ id: end }) =>
      refs.againstKind.value === "model"
        ? actions.ask("compare_models", { end, name: refs.againstModel.value })
        : actions.ask("compare_prompts", {
            end,
            message: refs.againstMessage.value,
            system: refs.againstSystem.value,
          }),
  });

  function fillForm() {
    const byPrompt = refs.againstKind.value === "prompt";
    refs.againstModel.hidden = byPrompt;
    refs.againstMessage.hidden = !byPrompt;
    refs.againstSystem.hidden = !byPrompt || tree.about.mode !== "chat";
    const { node: reply } = drawer.turn;
    if (filledFor !== reply) {
      filledFor = reply;
      refs.againstMessage.value = tree.about.mode === "score" ? "" : tree.parentOf(reply).text;
      refs.againstSystem.value = reply.system;
    }
    const own = activity.host?.model?.name;
    if (offered !== own) offerModels(own);
  }

  async function offerModels(own) {
    offered = own;
    const names = (await connection.ask("list_models").catch(() => [])).map(({ name }) => name);
    if (!activity.site.shared && /^[\w.-]+\/[\w.-]+$/.test(own)) names.unshift(`${own}:Q8_0`);
    refs.againstModels.replaceChildren(...names.map((value) => h("option", { value })));
  }

  function drawTokens({ result, tokens }) {
    for (let index = refs.compareText.childElementCount; index < result.rows.length; index++) {
      const { logprob, other_logprob: other, flipped } = result.rows[index];
      const element = tokenElement({ ...tokens[index].record, origin: "scored" });
      const level = FACTORS.filter((factor) => Math.abs(other - logprob) > Math.log(factor)).length;
      element.dataset.change = other > logprob ? level : -level;
      element.dataset.place = index;
      element.classList.toggle("ow-flipped", flipped);
      refs.compareText.append(element);
    }
  }

  /** The token that is pointed at, here or in the reply; else the pinned one; else the worst. */
  function drawDetail() {
    if (!shown) return;
    const { result, tokens } = shown;
    const places = [
      pointed,
      ...[app.card.node, view.pinned].map((node) => tokens.indexOf(node)),
      result.summary?.worst_index,
    ];
    const place = places.find((each) => Number.isFinite(result.rows[each]?.kl));
    refs.compareText.querySelector(".ow-is-hovered")?.classList.remove("ow-is-hovered");
    if (place === undefined) return refs.compareDetail.replaceChildren();
    refs.compareText.children[place].classList.add("ow-is-hovered");
    const [row, { record }] = [result.rows[place], tokens[place]];
    const change = (row.other_logprob - row.logprob).toLocaleString("en", {
      maximumFractionDigits: 3,
      signDisplay: "exceptZero",
    });
    refs.compareDetail.replaceChildren(
      h(
        "p",
        {},
        h("bdi", { class: "ow-label" }, label(record)),
        ` changed by ${change} nats, KL ${figure(row.kl)}`,
      ),
      column(result.first, row.top, record, row.logprob),
      column(result.second, row.other_top, record, row.other_logprob),
    );
  }

  async function draw() {
    const analysis = panel.update();
    if (analysis?.tokens[0] !== shown?.tokens[0] || analysis?.id !== shown?.id)
      refs.compareText.replaceChildren();
    shown = analysis;
    if (analysis) {
      const { result, running } = analysis;
      panel.say(result.error ? sentence(result.error) : summaryOf(result, running), {
        problem: Boolean(result.error),
      });
      refs.nextFlip.disabled = !result.rows.some(({ flipped }) => flipped);
      drawTokens(analysis);
      drawDetail();
    }
    fillForm();
  }

  const placeOf = ({ target }) => target.closest("[data-place]")?.dataset.place;
  for (const name of ["pointerover", "pointerleave"]) {
    refs.compareText.addEventListener(name, (event) => {
      pointed = placeOf(event);
      drawDetail();
    });
  }
  refs.compareText.addEventListener(
    "click",
    (event) => placeOf(event) && view.goTo(shown.tokens[placeOf(event)]),
  );
  refs.nextFlip.addEventListener("click", () => {
    const flips = shown.tokens.filter((_, place) => shown.result.rows[place]?.flipped);
    const next = flips.find(({ depth }) => depth > view.pinned?.depth) ?? flips[0];
    view.goTo(next);
    refs.compareText.children[shown.tokens.indexOf(next)].scrollIntoView({ block: "nearest" });
  });
  view.on("hover", () => !refs.comparePanel.hidden && drawDetail());
  refs.againstKind.addEventListener("change", () => drawer.refresh());
  drawer.add("Compare", refs.comparePanel, draw);
}
