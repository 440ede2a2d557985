// The monitor works in °C and mg/dL. A screen shows either system.

import { DASHES, sentence } from "./format.js";
import { preferences } from "./preferences.js";
import { setup } from "./server.js";

export const SYSTEMS = [["metric", "°C, mmol/L"], ["us", "°F, mg/dL"]];
const PREFERRED = { metric: "mmol/L", us: "°F" };
const FINE_UNITS = ["°C", "°F", "mmol/L", "mm"];

/** How this screen writes a vital or an entered value. */
export function unitOf(name) {
  const other = setup.values[name]?.other_unit;
  const own = { name: (setup.vitals[name] ?? setup.values[name])?.unit ?? "", factor: 1, zero: 0 };
  const unit = other?.name === PREFERRED[preferences.units] ? other : own;
  const decimals = FINE_UNITS.includes(unit.name) ? 1 : 0;
  const shown = (value) => value / unit.factor + unit.zero;
  return {
    name: unit.name,
    shown,
    stored: (number) => (number - unit.zero) * unit.factor,
    text: (value) => (Number.isFinite(value) ? shown(value).toFixed(decimals) : DASHES),
  };
}

/** "Male", "5.2 mmol/L" */
export function spoken(name, value) {
  const words = setup.values[name]?.categories[value];
  const unit = unitOf(name);
  return words ? sentence(words[0]) : `${unit.text(value)} ${unit.name}`;
}

export const labelOf = (name) => (setup.values[name] ?? setup.vitals[name])?.label ?? sentence(name);
export const reasonText = (reason) => setup.reasons[reason] ?? sentence(reason ?? "");

const SECONDS = { name: "s", text: String, shown: Number, stored: Number };

/** A limit's {label, unit}: "SpO2, low" */
export function limitOf(name) {
  const { vital, side } = setup.limits.find((limit) => limit.name === name) ?? {};
  if (!vital) return { label: sentence(side ?? name), unit: SECONDS };
  return { label: `${setup.vitals[vital].label}, ${side.replace("_", " ")}`, unit: unitOf(vital) };
}

/** The monitor's refusals use its own names, such as spo2_low. */
export function inPlainWords(message) {
  const isLimit = (name) => setup.limits.some((limit) => limit.name === name);
  return message.replace(/\b[a-z\d]+_\w+/g, (name) =>
    (isLimit(name) ? `“${limitOf(name).label}”` : setup.values[name]?.label ?? name));
}
