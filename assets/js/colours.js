import { h } from "./dom.js";
import { bits, probabilityOf, sentence } from "./labels.js";

/** Each measure's six levels, from sure to doubtful: how to find a record's, and their names. */
const MEASURES = {
  probability: {
    value: (record) => -probabilityOf(record),
    limits: [-0.9, -0.6, -0.3, -0.1, -0.01],
    names: ["≥90%", "≥60%", "≥30%", "≥10%", "≥1%", "<1%"],
    meaning: "The model's own chance for each token.",
  },
  entropy: {
    value: (record) => bits(record.entropy),
    limits: [0.5, 1, 2, 4, 6],
    names: ["≤0.5", "≤1", "≤2", "≤4", "≤6", ">6 bits"],
    meaning: "How unsure the model was at each token, whichever it chose.",
  },
  rank: {
    value: (record) => record.rank ?? Number.NaN,
    limits: [1, 2, 5, 10, 100],
    names: ["1st", "2nd", "≤5", "≤10", "≤100", ">100"],
    meaning: "Each token's place among all that could have stood there.",
  },
};

/** From 0 to 5, or "none" if the record lacks this figure. */
export function levelOf(record, measure) {
  const { value, limits } = MEASURES[measure];
  const figure = value(record);
  return Number.isNaN(figure) ? "none" : limits.filter((limit) => figure > limit).length;
}

export function mountLegend({ refs, view, activity }) {
  function draw() {
    const { names, meaning } = MEASURES[view.measure];
    const reason = activity?.lacks(view.measure);
    const levels = names.map((name, at) => h("span", { "data-level": at }, name));
    refs.scale.replaceChildren(...(reason ? [h("span", {}, sentence(reason))] : levels));
    refs.measureMeaning.textContent = reason ? "" : meaning;
  }

  refs.measure.addEventListener("change", () => view.colourBy(refs.measure.value));
  view.on("measure", draw);
  activity?.on("host", draw);
  draw();
}
