// One large number with its label, alarm limits and, if it is absent, the reason.

import { marks } from "../alarms/priority.js";
import { html, setData, setText } from "../lib/dom.js";
import { ago, DASHES, sentence } from "../lib/format.js";
import { setup } from "../lib/server.js";
import { reasonText, unitOf } from "../lib/units.js";

const DOUBTFUL_QUALITY = 0.5;
const SIGNALS = { heart_rate: "ecg", pulse_rate: "pulse", spo2: "pulse", breathing_rate: "breath" };
const DERIVED = { ecg: "From the ECG", pulse: "From the pulse" };

export function vitalLabel(name, temperatureSite) {
  if (name === "temperature" && temperatureSite) return `${sentence(temperatureSite)} temp.`;
  return name === "systolic" ? "Blood pressure" : setup.vitals[name].label;
}

/** The digits of a vital, from a mapping that holds it. */
export function digits(vitals, name) {
  const value = vitals?.[name]?.value;
  if (typeof value === "string") return sentence(value);
  const text = unitOf(name).text(value);
  if (name !== "systolic" || text === DASHES) return text;
  return `${text}/${unitOf("diastolic").text(vitals.diastolic.value)}`;
}

function remark(vitals, name) {
  const { value, reason, age_s: age, derived_from: source } = vitals[name];
  if (value === null) return reasonText(reason);
  const mean = name === "systolic" && vitals.mean_pressure.value;
  return [mean && `Mean ${Math.round(mean)}`, age != null && ago(age), DERIVED[source]]
    .filter(Boolean).join(" · ");
}

/** A vital's [low, high] alarm limits, undefined where it has none. */
export function boundsOf({ limits, temperature_site: site }, name) {
  const bound = (side) => limits[setup.limits.find((l) => l.vital === name && l.side === side)?.name];
  const skin = name === "temperature" && site === "skin"; // which has no low alarm
  return [skin ? undefined : bound("low"), bound("high")];
}

function limitsText(bedside, name) {
  const [low, high] = boundsOf(bedside, name);
  const { text } = unitOf(name);
  if (low === undefined) return high === undefined ? "" : `≤ ${text(high)}`;
  return high === undefined ? `≥ ${text(low)}` : `${text(low)}–${text(high)}`;
}

export function tile(name, href) {
  const [label, unit, limits] = [html("h2"), html("span.unit"), html("span.limits")];
  const [number, doubt, mark, note] =
    [html("span.number"), html("span.doubt"), html("span.marks"), html("p.remark")];
  const element = html(`${href ? "a" : "div"}.tile.${name}`, { href },
    html("div.label", label, unit, limits), html("div.reading", number, doubt, mark), note);

  function update({ vitals, alarms }, lost) {
    const absent = (vitals?.[name].value ?? null) === null;
    const alarm = alarms?.active.find(({ kind, latched }) =>
      !latched && setup.alarms[kind]?.vital === name);
    setText(label, vitalLabel(name, vitals?.bedside.temperature_site));
    setText(unit, unitOf(name).name);
    setText(limits, vitals && vitals[name].reason !== "no_sensor" ? limitsText(vitals.bedside, name) : "");
    setText(number, digits(vitals, name));
    const quality = vitals?.[name].derived_from ? 1 : vitals?.bedside.quality[SIGNALS[name]];
    setText(doubt, !absent && quality < DOUBTFUL_QUALITY ? "?" : "");
    setText(note, vitals ? remark(vitals, name) : whyBlank(alarms, lost));
    setText(mark, marks(alarm?.priority));
    setData(element, "priority", alarm?.priority);
    element.classList.toggle("absent", absent);
  }

  return { element, update };
}

export function whyBlank(alarms, lost) {
  if (lost) return "No data";
  return alarms?.active.length ? reasonText("stalled") : "Connecting";
}
