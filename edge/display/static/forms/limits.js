// The patient's alarm limits.

import { card, html } from "../lib/dom.js";
import { sentence } from "../lib/format.js";
import { setup } from "../lib/server.js";
import { limitOf } from "../lib/units.js";
import { changeTracker, form, labelled, numberBox, unitSwitch, whenConnected } from "./form.js";

function limitField({ name, vital, side, low, high, default: usual }) {
  const { label, unit } = limitOf(name);
  const { input, text, element } = numberBox(name, unit.name, { placeholder: unit.text(usual) });
  const range = `${unit.text(low)} to ${unit.text(high)}`;
  // JSON would turn what is not a number into null, which restores the default.
  function read() {
    if (!text()) return null;
    const level = Math.round(100 * unit.stored(Number(text()))) / 100;
    if (level >= low && level <= high) return level;
    throw new Error(`“${label}” must be a number from ${range} ${unit.name}.`);
  }
  const reset = () => (input.value = unit.text(usual));
  return { name, vital, input, read, reset, written: unit.text,
    element: labelled(sentence(side), element, range) };
}

export function limitsForm(bed, { reopen }) {
  const fields = setup.limits.map(limitField);
  const vitalOf = (field) => field.vital ?? "breathing_rate";
  const cards = [...new Set(fields.map(vitalOf))].map((vital) => card(setup.vitals[vital].label,
    html("div.fields.narrow", fields.filter((f) => vitalOf(f) === vital).map((f) => f.element))));
  const { follow, save } = changeTracker(fields);
  function fillDefaults() {
    for (const field of fields) field.reset();
    return "The defaults are filled in. Save to use them.";
  }
  const content = html("div", unitSwitch(reopen), form(html("div.columns", cards), "Save",
    () => save((changed) => bed.command("limits", { limits: changed })),
    [["Fill in the defaults", fillDefaults]]));
  return whenConnected(bed, content, ({ limits }) => follow(limits));
}
