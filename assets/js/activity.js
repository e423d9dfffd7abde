import { Emitter } from "./emitter.js";

/**
 * What the server is doing for this tab. It applies each frame to the tree, and keeps the
 * stream that the user started on show. Emits "change", and "host" when the model's state changes.
 */
export class Activity extends Emitter {
  host;
  site;
  /** The id of the analysis that this tab is running. */
  analysing;
  /** The latest news of each run under way. */
  growing = new Map();
  /** Commands that will start a run, and have not been answered. */
  #starting = 0;
  #followed;

  constructor({ connection, tree, view }) {
    super();
    this.tree = tree;
    connection.on("frame", (frame) => this.#apply(frame));
    connection.on("close", () => {
      this.growing.clear();
      this.analysing = undefined;
      tree.update({});
      this.emit("change");
    });
    view.on("choose", () => {
      this.#followed = undefined;
    });
  }

  get busy() {
    return this.#starting > 0 || this.growing.size > 0;
  }

  /** Whether the loaded model has the vocabulary that a node's ids belong to. */
  canRead(node) {
    return this.tree.replyOf(node)?.vocabulary === this.host?.model?.vocabulary;
  }

  /** Why the engine cannot supply something, if it cannot. */
  lacks(capability) {
    return this.host?.model?.lacks[capability];
  }

  growsAt(node) {
    return [...this.growing.values()].some(({ tip }) => tip === node.id);
  }

  /** Count as busy from the moment of asking, not from the first token. */
  async during(answer) {
    this.#starting++;
    this.emit("change");
    try {
      return await answer;
    } finally {
      this.#starting--;
      this.emit("change");
    }
  }

  #apply(frame) {
    let target;
    if (frame.analysing) this.analysing = frame.analysing.id;
    for (const { result, leads } of frame.answers) {
      if (leads && result) [this.#followed, target] = [result.run, result.node];
    }
    for (const news of frame.growth ?? []) {
      if (news.ended) this.growing.delete(news.run);
      else this.growing.set(news.run, news);
      if (news.run === this.#followed) target = news.tip;
    }
    if (frame.snapshot) this.tree.reset(frame.snapshot);
    else if (frame.nodes || frame.removed || frame.growth || frame.analysing || target)
      this.tree.update(frame, target);
    if (frame.about && !frame.snapshot) Object.assign(this.tree.about, frame.about);
    this.site = frame.site ?? this.site;
    if (frame.host) {
      const before = this.host;
      this.host = frame.host;
      this.emit("host", before);
    }
    this.emit("change");
  }
}
