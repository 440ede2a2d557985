// The device's own health, and the motion sensor's orientation.

import { outcomeLine } from "../forms/form.js";
import { card, html, redrawing, table } from "../lib/dom.js";
import { HEALTH, healthOf } from "../ward/health.js";

function healthTables(status, offset) {
  const sensors = Object.entries(status?.sensors ?? {}).map(([name, { error, lost_samples: lost }]) =>
    [name.toUpperCase(), error ? "Failing" : "Working", lost.toLocaleString()]);
  const health = healthOf(status, offset);
  return [
    card(null, table(["Health", ""], Object.keys(HEALTH).map((name, i) => [name, health[i]]))),
    card(null, table(["Sensor", "State", "Samples lost"], sensors)),
  ];
}

export function deviceView(bed) {
  const outcome = outcomeLine();
  async function setUpright() {
    await bed.command("upright");
    return "This posture now counts as upright.";
  }
  const tables = html("div.columns");
  const show = redrawing(tables, healthTables);
  let offset = 0;
  function update() {
    if (bed.vitals) offset = 10 * Math.round((Date.parse(bed.vitals.time) - Date.now()) / 10000);
    show(bed.vitals && bed.status, offset);
  }
  const posture = card("Posture",
    html("p.hint", "With the motion sensor on, have the patient sit or stand upright and keep still."),
    html("div.actions", outcome.button("The patient is upright", setUpright), outcome.element));
  return { element: html("div", tables, posture), update };
}
