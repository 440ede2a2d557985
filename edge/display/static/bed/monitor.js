// The main view: traces on the left, numbers on the right, spot readings below.

import { html } from "../lib/dom.js";
import { reasonText } from "../lib/units.js";
import { TRACES } from "../waves/kinds.js";
import { Trace } from "../waves/trace.js";
import { tile, whyBlank } from "./tile.js";

const MIN_FRAME_MS = 28; // 30 frames a second look smooth, and spare a Pi
// Few set-ups have these, so they take room only while they have a value.
const OPTIONAL = ["glucose", "st_level", "posture"];

function whyNoTrace(reading) {
  if (reading.derived_from) return "No airflow sensor";
  return reading.reason ? reasonText(reading.reason) : "No waveform";
}

export function monitorView(home) {
  const traces = Object.entries(TRACES).map(([name, kind]) => new Trace(name, kind));
  const large = ["heart_rate", "spo2", "breathing_rate"].map((name) => tile(name, `${home}/limits`));
  const small = Object.fromEntries(
    ["systolic", "pulse_rate", "temperature", ...OPTIONAL]
      .map((name) => [name, tile(name, name === "systolic" && `${home}/cuff`)]));
  const rows = traces.map((trace, index) => html("div.row", trace.element, large[index].element));
  const element = html("div.monitor", rows,
    html("div.spots", Object.values(small).map((each) => each.element)));

  let painted = 0;
  let frame = requestAnimationFrame(function paint() {
    frame = requestAnimationFrame(paint);
    const now = performance.now();
    if (now - painted < MIN_FRAME_MS) return;
    painted = now;
    for (const trace of traces) trace.paint(now);
  });

  function update(bed, lost) {
    const { vitals } = bed;
    for (const each of [...large, ...Object.values(small)]) each.update(bed, lost);
    traces.forEach((trace, index) => {
      const reading = vitals?.[trace.kind.vital];
      trace.trusted = reading?.value != null;
      trace.explain(reading ? whyNoTrace(reading) : whyBlank(bed.alarms, lost));
      if (reading) rows[index].classList.toggle("unfitted", reading.reason === "no_sensor");
    });
    for (const name of OPTIONAL) small[name].element.hidden = vitals?.[name].value == null;
  }

  return {
    element,
    update,
    addWave: (blocks, now) => traces.forEach((trace) => trace.add(blocks, now)),
    clear: () => traces.forEach((trace) => trace.clear()),
    close: () => cancelAnimationFrame(frame),
  };
}

/** The main numbers in one line, so that no other view hides the patient. */
export function summaryStrip() {
  const tiles = ["heart_rate", "spo2", "pulse_rate", "breathing_rate"].map((name) => tile(name));
  return {
    element: html("div.summary", tiles.map((each) => each.element)),
    update: (bed, lost) => tiles.forEach((each) => each.update(bed, lost)),
  };
}
