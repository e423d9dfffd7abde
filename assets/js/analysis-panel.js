import { h, onSubmit, setText } from "./dom.js";

/**
 * What the two analyses' views share: a form that starts one, its progress and its stop, and the
 * choice among the results that the exploration holds. Its elements' refs start with `kind`.
 */
export class AnalysisPanel {
  #chosen;
  #filledFor;

  constructor(app, kind, { describe, start, fill }) {
    Object.assign(this, { app, kind, describe, fill });
    const { actions, drawer, notice } = app;
    onSubmit(this.#ref("Form"), async () => {
      notice.clear();
      const end = drawer.turn.last;
      if (end.kind !== "token") return notice.show("this reply has no tokens yet");
      const started = await start(end);
      if (started) this.#chosen = this.#filledFor = started;
      drawer.refresh();
    });
    this.#ref("Stop").addEventListener("click", () => actions.ask("stop_analysis"));
    this.#ref("History").addEventListener("change", ({ target }) => {
      this.#chosen = Number(target.value);
      drawer.refresh();
    });
    app.tree.on("reset", () => {
      this.#chosen = this.#filledFor = undefined;
    });
  }

  /** Draw the shared parts, and give the analysis to show, with its reply's tokens. */
  update() {
    const { tree, activity } = this.app;
    const all = [...tree.analyses.values()].filter(
      (each) => each.kind === this.kind && tree.nodes.has(each.end),
    );
    const analysis = all.find(({ id }) => id === this.#chosen) ?? all.at(-1);
    const running = Boolean(analysis) && analysis.id === activity.analysing;
    // The form says how a result from earlier was made.
    if (analysis && !running && analysis.id !== this.#filledFor) this.fill(analysis.result);
    this.#filledFor = analysis?.id;
    const history = this.#ref("History");
    history.hidden = all.length < 2;
    const listed = all.map(({ id }) => id).join();
    if (history.dataset.listed !== listed) {
      history.dataset.listed = listed;
      history.replaceChildren(
        ...all.map(({ id, result }) => h("option", { value: id }, this.describe(result))),
      );
    }
    history.value = analysis?.id;
    this.#ref("Stop").hidden = !running;
    this.#ref("Start").hidden = running;
    Object.assign(this.#ref("Progress"), {
      hidden: !running,
      value: analysis?.result.progress ?? 0,
    });
    this.#ref("Result").hidden = !analysis;
    this.#ref("Intro").hidden = Boolean(analysis);
    this.#ref("Panel").ariaBusy = String(running);
    return (
      analysis && { ...analysis, running, tokens: tree.tokensUntil(tree.nodes.get(analysis.end)) }
    );
  }

  say(text, { problem = false } = {}) {
    setText(this.#ref("Summary"), text);
    this.#ref("Summary").classList.toggle("ow-problem", problem);
  }

  #ref(name) {
    return this.app.refs[this.kind + name];
  }
}
