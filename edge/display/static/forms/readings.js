// Readings taken by hand or with another device, just now.

import { card, html } from "../lib/dom.js";
import { labelOf, spoken } from "../lib/units.js";
import { form, unitSwitch, valueField } from "./form.js";

const GROUPS = {
  "Pressure, temperature and glucose":
    ["resting_bp", "diastolic_bp", "temperature", "glucose", "fasting_glucose"],
  "For NEWS2": ["consciousness", "on_oxygen", "heart_rate", "breathing_rate", "spo2"],
};

export function readingsForm(bed, { reopen }) {
  const groups = Object.entries(GROUPS).map(([title, names]) => [title, names.map(valueField)]);
  const fields = groups.flatMap(([, each]) => each);

  async function record() {
    const filled = fields.filter((field) => field.read() !== null);
    if (!filled.length) throw new Error("Fill in at least one reading.");
    const values = Object.fromEntries(filled.map((field) => [field.name, field.read()]));
    // Alone, it would be shown beside the systolic of an older reading.
    if (values.diastolic_bp && !values.resting_bp) throw new Error("Give the systolic pressure too.");
    await bed.command("enter", { values });
    const said = filled.map(({ name, input }) =>
      `${labelOf(name)}: ${input.options ? spoken(name, input.value) : values[name]}`);
    for (const { input } of fields) input.value = "";
    return `Recorded. ${said.join("; ")}.`;
  }

  const cards = groups.map(([title, each]) => card(title, html("div.fields", each.map((f) => f.element))));
  return { element: html("div", unitSwitch(reopen), form(html("div.columns", cards), "Record as of now", record)) };
}
