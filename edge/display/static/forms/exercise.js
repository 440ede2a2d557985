// Start and stop for an exercise test that a clinician runs. Nothing here sets a target.

import { card, html, redrawing, table } from "../lib/dom.js";
import { DASHES, stopwatch } from "../lib/format.js";
import { labelOf, spoken, unitOf } from "../lib/units.js";
import { form, labelled, outcomeLine } from "./form.js";

const RESULTS = ["max_heart_rate", "exercise_angina", "st_depression"];
const OUTCOMES = {
  completed: "Completed",
  symptoms: "Stopped for a medical reason",
  abandoned: "Cut short for another reason",
};
const ANGINA = { "": "Not asked", false: "No", true: "Yes" };

function choice(name, options) {
  return html("select", { name },
    Object.entries(options).map(([value, text]) => html("option", { value }, text)));
}

function startCard(bed) {
  const present = html("input", { type: "checkbox", required: true });
  async function start() {
    await bed.command("exercise_start");
    present.checked = false;
  }
  return card("For a test that a clinician runs",
    html("p.hint", "The monitor only records. Do not exercise to get a result. The upper heart and",
      " breathing rate limits are raised while a test runs."),
    form(html("label.tick", present, "A clinician is here, and is running this test"),
      "Start recording", start));
}

function stopCard(bed, ended) {
  const outcome = choice("outcome", { "": "Choose…", ...OUTCOMES });
  const angina = choice("angina", ANGINA);
  outcome.required = true;
  async function stop() {
    if (angina.value === "true") bed.chestPain = true;
    await bed.command("exercise_stop",
      { outcome: outcome.value, angina: angina.value ? angina.value === "true" : null });
    const filled = outcome.value !== "abandoned";
    outcome.value = angina.value = "";
    ended.attempt(() => (filled ? "The test is recorded." : "The test was cut short, so it fills nothing."));
  }
  return card("End the test",
    form(html("div.fields", labelled("How it ended", outcome), labelled("Angina during it", angina)),
      "Stop recording", stop));
}

function progress({ seconds, peak_heart_rate: peak, st_depression: st }) {
  const figure = (text, label) => html("div.figure", html("span.number", text), html("small", label));
  return card("Recording", html("div.figures", figure(stopwatch(seconds), "Time"),
    figure(unitOf("max_heart_rate").text(peak), "Peak rate, /min"),
    figure(unitOf("st_depression").text(st), "ST depression, mm")));
}

function lastTest(values) {
  return card(null, table(["On record", ""], RESULTS.map((name, index) =>
    [labelOf(name), values[index] === undefined ? DASHES : spoken(name, values[index])])));
}

export function exerciseView(bed) {
  const ended = outcomeLine();
  const [start, stop, state] = [startCard(bed), stopCard(bed, ended), html("div")];
  const showState = redrawing(state, (test, values) => (test ? progress(test) : lastTest(values)));
  function update() {
    const { exercise, values } = bed.vitals?.bedside ?? {};
    [start.hidden, stop.hidden] = [Boolean(exercise), !exercise];
    showState(exercise, RESULTS.map((name) => values?.[name]));
  }
  return { element: html("div.columns", html("div", start, stop), html("div", state, ended.element)), update };
}
