// The model's probability in plain words, with what it rests on. NEWS2 stands beside it.

import { outcomeLine } from "../forms/form.js";
import { chestPainButton } from "../forms/symptoms.js";
import { card, html, redrawing, table } from "../lib/dom.js";
import { ago, DASHES, percent } from "../lib/format.js";
import { labelOf, reasonText, spoken } from "../lib/units.js";
import { news2Card } from "./news2.js";

const RETRY_MS = 5000;
const SOURCES = {
  entered: "Entered",
  cuff: "Cuff",
  ecg: "ECG",
  exercise_test: "Exercise test",
  libre: "Libre import",
  oximeter: "Oximeter",
  thermometer: "Thermometer",
};

function effectText({ value, used, effect }, { model, probability }) {
  if (!used && model) return html("small", "Not used by this model");
  if (value === null || probability === null) return "";
  if (effect === null) return html("small", "Required");
  const points = Math.round(100 * effect);
  if (!points) return "Under 1 point";
  return `${points > 0 ? "▲ +" : "▼ −"}${Math.abs(points)} point${Math.abs(points) > 1 ? "s" : ""}`;
}

function inputRow([name, input], prediction) {
  const { value, source, age_s: age, reason } = input;
  const known = value !== null;
  const origin = known ? [SOURCES[source], age === null ? "age unknown" : ago(age)].join(", ")
    : reasonText(reason);
  return [[labelOf(name), html("small.origin", origin)], known ? spoken(name, value) : DASHES,
    effectText(input, prediction)];
}

function estimate({ probability, range, needs, reason, meaning, population }, home) {
  if (probability === null) {
    const missing = needs.map((name) => labelOf(name).toLowerCase()).join(", ");
    return [html("p.score", DASHES, html("span", "No estimate")),
      html("p", missing ? `Still needed: ${missing}.` : reason),
      missing && html("a.button", { href: `${home}/patient` }, "Enter the patient's details")];
  }
  const [low, high] = (range ?? [probability, probability]).map(percent);
  const inHundred = (share) => Math.round(100 * share);
  const [fewest, most] = (range ?? [probability, probability]).map(inHundred);
  const count = fewest === most ? `about ${most}` : `${fewest} to ${most}`;
  return [
    html("p.score", low === high ? low : `${low.replace("%", "")}–${high}`,
      low !== high && html("span", `${percent(probability)} on what is known`)),
    html("p", meaning),
    html("p", `Of 100 people with this record, that is ${most ? count : "fewer than 1"}.`,
      low !== high && " The range allows for risk factors that are not known."),
    html("p.hint", population),
  ];
}

export function assessmentView(bed, { home }) {
  const [model, score, inputs] = [html("div"), html("div"), html("div")];
  const showModel = redrawing(model, (prediction, why) =>
    (prediction ? estimate(prediction, home) : [html("p.score", DASHES), html("p", why)]));
  const showInputs = redrawing(inputs, (prediction) => prediction && card(null,
    table(["Input, source and age", "Value", "Effect"],
      Object.entries(prediction.inputs).map((input) => inputRow(input, prediction)))));
  const showScore = redrawing(score, (news2) => news2Card(news2, home));
  const outcome = outcomeLine();

  // Predictions are published on a change and each minute, so a new view asks for the latest.
  let [due, refusal] = [0, null];
  async function ask() {
    due = performance.now() + RETRY_MS;
    try {
      const prediction = await bed.ask("prediction");
      if (prediction && !bed.prediction) bed.hear("prediction", prediction);
      refusal = prediction ? null : "The monitor has made no estimate yet.";
    } catch (error) {
      refusal = error.message;
    }
    update();
  }

  function update() {
    if (bed.vitals && !bed.prediction && performance.now() >= due) ask();
    showModel(bed.prediction, bed.vitals ? refusal ?? "Asking the monitor…" : "No data");
    showInputs(bed.prediction);
    showScore(bed.vitals?.bedside.news2);
  }

  const element = html("div.assessment",
    card("Coronary artery disease", model,
      html("p.hint", "It does not foresee a heart attack, and never raises or silences an alarm.",
        " With chest pain now, call for help whatever it says."),
      html("div.actions", chestPainButton(bed, outcome), outcome.element)),
    score, inputs);
  return { element, update };
}
