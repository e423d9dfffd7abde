export default (name) =>
  new Promise((resolve) => {
    // Press a reply's button, and time the tokens that it draws, from the first group to the last.
    const conversation = document.querySelector("[data-conversation]");
    const groups = [];
    const observer = new MutationObserver((changes) => {
      const tokens = new Set();
      for (const node of changes.flatMap(({ addedNodes }) => [...addedNodes])) {
        if (node.dataset?.tokenId) tokens.add(node);
      }
      if (tokens.size) groups.push({ at: performance.now(), tokens: tokens.size });
      if (conversation.ariaBusy === "true") return;
      observer.disconnect();
      const total = groups.reduce((sum, group) => sum + group.tokens, 0);
      const seconds = (groups.at(-1).at - groups[0].at) / 1000;
      const result = { tokens: total, timedTokens: total - groups[0].tokens, seconds };
      requestAnimationFrame(() => setTimeout(() => resolve(result)));
    });
    observer.observe(conversation, {
      childList: true,
      subtree: true,
      attributeFilter: ["aria-busy"],
    });
    const buttons = conversation.lastChild.querySelectorAll(".ow-buttons button");
    [...buttons].find((each) => each.textContent === name).click();
  });
