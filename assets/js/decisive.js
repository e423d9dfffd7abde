import { AnalysisPanel } from "./analysis-panel.js";
import { Chart } from "./chart.js";
import { button, h, setText } from "./dom.js";
import { count, percent, sentence } from "./labels.js";
import { latest } from "./latest.js";
import { oneLine } from "./tree-picture.js";

const HINTS = { answers: "yes, no", regex: String.raw`answer is (\w+)` };
const ROLLOUTS_LISTED = 8;

function duration(seconds) {
  if (seconds < 90) return count(Math.max(1, Math.round(seconds)), "second");
  return count(Math.round(seconds / 60), "minute");
}

/** Words about a token, with the token set apart: it may be a comma or a quotation mark. */
function aboutToken(lead, label, rest) {
  return h("span", {}, lead, h("bdi", { class: "ow-label ow-quoted" }, label), rest);
}

function findingWords({ label, sentence: words }) {
  const start = `After ${label}`;
  if (!words.startsWith(start)) return words;
  return aboutToken("After ", label, words.slice(start.length));
}

/** Which tokens settled the reply's outcome: the form, the stacked area and the findings. */
export function mountDecisive(app) {
  const { refs, tree, view, drawer, connection, actions, controls, activity, conversation } = app;
  const chart = new Chart(app, refs.decisiveChart);
  let [charted, listed, estimated] = [undefined, undefined, undefined];

  let editing = false;

  function study(end) {
    const [kind, text] = [refs.outcomeKind.value, refs.outcomeText.value];
    const answers = text
      .split(",")
      .map((each) => each.trim())
      .filter(Boolean);
    const rule = { kind, ...{ answers: { answers }, regex: { pattern: text } }[kind] };
    const pinned = view.pinned && view.pinned.depth - tree.replyOf(end).depth - 1;
    const [start, last] = {
      whole: [0],
      pinned: [pinned, pinned],
      range: [refs.rangeFrom.valueAsNumber, refs.rangeTo.valueAsNumber],
    }[refs.rangeKind.value];
    const stop = last === undefined ? null : last + 1;
    return {
      end: end.id,
      rule,
      start,
      stop,
      budget: refs.budget.valueAsNumber,
      settings: controls.settings,
    };
  }

  const lacksPin = () => refs.rangeKind.value === "pinned" && !view.pinned;
  const panel = new AnalysisPanel(app, "decisive", {
    describe: ({ rule, start, stop }) =>
      `${rule.pattern || rule.answers.join(", ") || "last number"}: tokens ${start} to ${stop - 1}`,
    fill: ({ rule, budget }) => {
      refs.outcomeKind.value = rule.kind;
      refs.outcomeText.value = rule.pattern || rule.answers.join(", ");
      if (budget) refs.budget.value = budget;
    },
    start: (end) =>
      lacksPin()
        ? app.notice.show("click a token first, or choose the whole reply")
        : actions.ask("find_decisive", { study: study(end) }),
  });

  const estimate = latest(async () => {
    const end = drawer.turn?.last;
    if (end?.kind !== "token" || activity.busy || activity.analysing || lacksPin()) return;
    // The cost hardly depends on the rule, so it can be told before there is one.
    const wanted = { ...study(end), rule: { kind: "number" } };
    if (estimated === JSON.stringify(wanted)) return;
    estimated = JSON.stringify(wanted);
    const cost = await connection
      .ask("estimate_decisive", { study: wanted })
      .catch((error) => error);
    const time = cost.seconds
      ? `Takes up to about ${duration(cost.seconds)}`
      : "The model is too busy to time";
    setText(
      refs.estimate,
      cost instanceof Error
        ? sentence(cost.message)
        : `${time}, for ${count(cost.positions, "doubtful token")}.`,
    );
  }, 200);

  function rolloutButton({ index, ids, text, outcome, seed }, { result, tokens }) {
    const open = () => actions.grow("open_rollout", { token: tokens[index].id, ids }, { seed });
    const element = button("", open, {
      class: "ow-rollout",
      title: "Open this rollout as a branch",
    });
    element.append(h("bdi", {}, oneLine(text)), h("b", {}, result.outcomes[outcome].name));
    return element;
  }

  function list(analysis) {
    const { result, tokens } = analysis;
    const pinned = tokens.indexOf(view.pinned);
    const findings = result.findings.map((finding) =>
      button(findingWords(finding), () => view.goTo(tokens[finding.index]), {
        class: "ow-finding",
        "aria-current": finding.index === pinned && "true",
      }),
    );
    const at =
      result.positions.find(({ index }) => index === pinned) ??
      result.positions.find(({ index }) => index === result.findings[0]?.index);
    const examples = result.examples.filter(({ index }) => index === at?.index);
    const heading =
      at &&
      aboutToken(
        "In place of ",
        at.label,
        `: ${count(at.rollouts, "rollout")}, covering ${percent(at.covered)} of the probability`,
      );
    refs.findings.replaceChildren(
      ...findings,
      h("small", {}, heading ?? "Click a token, or the chart, to see the rollouts from there."),
      ...examples.slice(0, ROLLOUTS_LISTED).map((each) => rolloutButton(each, analysis)),
    );
  }

  async function draw() {
    const analysis = panel.update();
    const kind = refs.outcomeKind.value;
    Object.assign(refs.outcomeText, { hidden: kind === "number", placeholder: HINTS[kind] ?? "" });
    refs.range.hidden = refs.rangeKind.value !== "range";
    refs.estimate.hidden = Boolean(analysis) && (analysis.running || !editing);
    estimate();
    if (!analysis) return;
    const { id, result, tokens } = analysis;
    panel.say(result.error ? `${sentence(result.error)} ${result.summary}` : result.summary, {
      problem: Boolean(result.error),
    });
    if (listed?.result !== result || listed.pinned !== view.pinned) list(analysis);
    listed = { result, pinned: view.pinned };
    if (charted === result) return;
    await chart.draw(await connection.ask("outcome_chart", { analysis: id }), tokens);
    charted = result;
    // Drawing takes the same cores as the rollouts.
    if (analysis.running) await new Promise((done) => setTimeout(done, 800));
  }

  // Selecting some of the reply's text is a way to give the range.
  refs.turns.addEventListener("pointerup", () => {
    const { anchorNode, focusNode, isCollapsed } = getSelection();
    if (isCollapsed || refs.decisivePanel.hidden) return;
    const ends = [anchorNode, focusNode].map((each) => conversation.nodeAt(each.parentElement));
    const { node: reply } = drawer.turn;
    if (!ends.every((node) => node?.reply === reply.id)) return;
    const places = ends.map((node) => node.depth - reply.depth - 1).sort((a, b) => a - b);
    [refs.rangeFrom.value, refs.rangeTo.value, refs.rangeKind.value] = [...places, "range"];
    drawer.refresh();
  });
  // Beside a result, the estimate shows only while the form is being filled in again.
  for (const name of ["change", "focusin", "submit"]) {
    refs.decisiveForm.addEventListener(name, ({ target }) => {
      editing = name !== "submit" && (editing || target.tagName !== "BUTTON");
      drawer.refresh();
    });
  }
  drawer.add("Decisive tokens", refs.decisivePanel, draw);
}
