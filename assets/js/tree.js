import { Emitter } from "./emitter.js";

export const ROOT = 0;

/**
 * The page's copy of an exploration, and the path through it that is on show.
 *
 * Emits "path" with the depth from which the path is new, "fork" with a node on the path that
 * has gained a sibling, and "reset" when it holds another exploration.
 */
export class Tree extends Emitter {
  constructor() {
    super();
    this.reset({ mode: "chat", runs: [], nodes: [], shown: ROOT });
  }

  reset({ runs, nodes, shown, ...about }) {
    this.about = about;
    this.root = { id: ROOT, kind: "root", depth: 0, children: [] };
    this.nodes = new Map([[ROOT, this.root]]);
    this.runs = new Map();
    this.path = [this.root];
    this.emit("reset");
    this.update({ runs, nodes }, shown);
  }

  get empty() {
    return this.root.children.length === 0;
  }

  get leaf() {
    return this.path.at(-1);
  }

  shows(node) {
    return this.path[node.depth] === node;
  }

  parentOf(node) {
    return this.nodes.get(node.parent);
  }

  /** The reply that a token is in. */
  replyOf(node) {
    return this.nodes.get(node.kind === "token" ? node.reply : node.id);
  }

  /** Take in new and changed nodes, and then show the path through `target`, if given. */
  update({ runs = [], nodes = [] }, target) {
    for (const run of runs) this.runs.set(run.id, run);
    const forks = new Set();
    for (const node of nodes) {
      const known = this.nodes.get(node.id);
      if (known) {
        known.ending = node.ending;
        continue;
      }
      const parent = this.parentOf(node);
      Object.assign(node, { depth: parent.depth + 1, children: [] });
      if (node.kind === "token") node.reply = parent.reply ?? parent.id;
      this.nodes.set(node.id, node);
      if (parent.children.push(node) > 1) forks.add(parent);
    }
    this.reveal(this.nodes.get(target) ?? this.leaf);
    for (const parent of forks) {
      if (this.shows(parent)) this.emit("fork", this.path[parent.depth + 1]);
    }
  }

  /** Show the path through a node. Below it, each fork keeps the branch that it last showed. */
  reveal(node) {
    let joint = node;
    while (!this.shows(joint)) {
      this.parentOf(joint).chosen = joint;
      joint = this.parentOf(joint);
    }
    const from = joint === node ? this.path.length : joint.depth + 1;
    this.path.length = from;
    while (this.leaf.children.length) this.path.push(this.leaf.chosen ?? this.leaf.children[0]);
    this.emit("path", from);
  }

  /** The branch `step` places after a node's own at its fork, wrapping round. */
  sibling(node, step) {
    const siblings = this.parentOf(node).children;
    return siblings.at((siblings.indexOf(node) + step) % siblings.length);
  }

  /** The nearest token on the path, before (-1) or after (1) a depth. */
  tokenBeside(depth, step) {
    for (let at = depth + step; at > 0 && at < this.path.length; at += step) {
      if (this.path[at].kind === "token") return this.path[at];
    }
    return undefined;
  }
}
