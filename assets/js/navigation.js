/** Which exploration is open, and in which mode. The address names it, so a reload keeps it. */
export function mountNavigation(app) {
  const { refs, tree, activity, actions, connection, controls, notice } = app;
  let reported;

  function setMode(mode) {
    tree.about.mode = mode;
    for (const each of refs.modes.children) each.ariaPressed = String(each.dataset.mode === mode);
    refs.fresh.textContent = mode === "chat" ? "New chat" : "New text";
    tree.emit("mode");
  }

  async function startAfresh(mode) {
    notice.clear();
    if (!tree.empty && !(await actions.ask("visit"))) return;
    setMode(mode);
    refs.message.focus({ preventScroll: true });
  }

  async function visit(exploration) {
    const { mode } = tree.about;
    const answer = await actions.ask("visit", { exploration });
    if (!answer) return;
    if (exploration && !answer.found) notice.show("that exploration is no longer here");
    setMode(tree.empty ? mode : tree.about.mode);
    const reply = tree.path.findLast((node) => node.kind === "reply");
    if (reply && mode === "chat")
      controls.set({ system: reply.system, template: reply.template ?? "" });
  }

  function remember() {
    const hash = tree.empty ? "" : `#${tree.about.id}`;
    if (hash !== location.hash) history.replaceState(null, "", hash || location.href.split("#")[0]);
    const shown = `${tree.about.id} ${tree.leaf.id} ${activity.growing.size}`;
    const settled = !activity.growing.size || !reported?.endsWith(` ${activity.growing.size}`);
    if (tree.empty || shown === reported || !settled) return;
    reported = shown;
    connection.ask("show", { node: tree.leaf.id }).catch(() => {});
  }

  const named = () => location.hash.slice(1) || null;
  connection.on("open", () => {
    notice.clear();
    visit(named());
  });
  connection.on("close", (message) => notice.show(message));
  addEventListener("hashchange", () => visit(named()));
  tree.on("path", () => tree.about.id && remember());
  activity.on("host", (before) => {
    const { model } = activity.host;
    const changed = model && model.name !== before?.model?.name;
    if (changed && tree.empty)
      setMode(model.template || controls.setup.template ? "chat" : "complete");
  });
  refs.modes.addEventListener("click", ({ target }) => {
    if (target.dataset.mode && target.dataset.mode !== tree.about.mode)
      startAfresh(target.dataset.mode);
  });
  refs.fresh.addEventListener("click", () => startAfresh(tree.about.mode));
  setMode("chat");
}
