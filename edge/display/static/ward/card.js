// One bed in the ward's grid.

import { marks } from "../alarms/priority.js";
import { digits } from "../bed/tile.js";
import { html, setData, setText } from "../lib/dom.js";
import { ago } from "../lib/format.js";
import { reasonText } from "../lib/units.js";
import { acknowledged, alarmsOf } from "./alarms.js";

export function lastSeen({ silent, last_seen_s: age }) {
  if (age === null) return "not yet";
  if (!silent) return "now";
  return age < 60 ? `${age} s ago` : ago(age);
}

function condition(row, alarms) {
  const [first] = alarms;
  if (row.silent) return `${first.label} · ${first.detail || `seen ${lastSeen(row)}`}`;
  const silence = { pause: "Paused", standby: "Standby" }[row.silence];
  const label = first && `${first.label}${alarms.length > 1 ? ` +${alarms.length - 1}` : ""}`;
  return [silence, label].filter(Boolean).join(" · ") || "No alarms";
}

function figure(name) {
  const [label, number] = [html("small"), html("span.number")];
  return { element: html(`div.figure.${name}`, number, label), label, number };
}

export function bedCard(device) {
  const [person, mode, mark, state] =
    [html("small"), html("span.mode"), html("span.marks"), html("span")];
  const figures = ["heart_rate", "spo2", "breathing_rate", "temperature"].map(figure);
  const bar = html("div.state", mark, state);
  const element = html("a.bed-card", { href: `#/bed/${device}` },
    html("div.who", html("strong", device), person, mode),
    html("div.figures", figures.map((each) => each.element)), bar);

  function update(row) {
    const { vitals } = row;
    const alarms = alarmsOf(row);
    const byPulse = vitals.heart_rate?.value === null && vitals.pulse_rate.value !== null;
    const shown = [
      byPulse ? ["pulse_rate", "Pulse"] : ["heart_rate", "HR"],
      ["spo2", "SpO2"],
      ["breathing_rate", "Breaths"],
      ["temperature", row.temperature_site === "skin" ? "Skin" : "Temp"],
    ];
    shown.forEach(([name, label], index) => {
      const { element, number } = figures[index];
      const reason = vitals[name]?.reason;
      setText(number, digits(vitals, name));
      setText(figures[index].label, reason ? reasonText(reason) : label);
      element.classList.toggle("absent", vitals[name]?.value == null);
    });
    setText(person, row.person ?? "");
    setText(mode, row.mode === "live" ? "" : row.mode ?? "");
    setText(mark, marks(alarms[0]?.priority));
    setText(state, condition(row, alarms));
    setData(element, "priority", alarms[0]?.priority);
    bar.classList.toggle("flashing", alarms.length > 0 && !acknowledged.has(device));
  }

  return { element, update };
}
