import { onPhone } from "./dom.js";

/** What the user can ask of the server. Each gives undefined if it is refused, and says why. */
export class Actions {
  constructor(app) {
    this.app = app;
  }

  async ask(command, values, notes) {
    try {
      return (await this.app.connection.ask(command, values, notes)) ?? true;
    } catch (error) {
      this.app.notice.show(error.message);
      return undefined;
    }
  }

  /** Run a command that leads somewhere in the tree, with the present settings. */
  async grow(command, values, changes = {}) {
    const { activity, controls, notice } = this.app;
    notice.clear();
    const settings = { ...controls.settings, ...changes };
    const outcome = await activity.during(
      this.ask(command, { ...values, settings }, { leads: true }),
    );
    if (outcome?.warning) notice.show(outcome.warning, "warning");
    return outcome;
  }

  send(text, after = this.app.tree.leaf.id, changes = {}) {
    const { tree, view, controls, conversation } = this.app;
    view.pin(undefined);
    conversation.follow();
    return this.grow(
      "send",
      { mode: tree.about.mode, after, text, setup: controls.setup },
      changes,
    );
  }

  regenerate(reply) {
    return this.grow("regenerate", { reply: reply.id, setup: this.app.controls.setup });
  }

  async branch(token, choice) {
    const outcome = await this.grow("branch", { token: token.id, choice });
    if (outcome && onPhone()) this.app.view.pin(undefined); // The inspector covers the reply there.
    return outcome;
  }

  extend(node, tokens) {
    return this.grow("extend", { node: node.id }, tokens ? { max_tokens: tokens } : {});
  }

  async sample(token) {
    if (await this.grow("sample", { token: token.id })) this.app.drawer.open("Tree");
    if (onPhone()) this.app.view.pin(undefined);
  }

  stop() {
    return this.ask("stop");
  }
}
