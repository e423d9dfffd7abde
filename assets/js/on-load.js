// Gradio runs this as a function's body for each panel, with `element` and `trigger` in scope.
// It offers Python the events that it finds named here: 'load_controls' and 'set_controls'.
import(new URL("page/assets/js/main.js", document.baseURI)).then((main) =>
  main.panelReady(element, trigger),
);
