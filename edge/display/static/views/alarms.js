// The alarms now, and the week's history with each one's strip.

import { describe } from "../alarms/banner.js";
import { badge } from "../alarms/priority.js";
import { card, html, redrawing, setText } from "../lib/dom.js";
import { duration, moment } from "../lib/format.js";
import { setup } from "../lib/server.js";
import { fetching } from "./fetching.js";
import { strip } from "./strip.js";

const MOST_ALARMS = 200;
const REFRESH_MS = 5000;
const ADJUSTABLE = ["low_spo2", "bradycardia", "tachycardia", "low_breathing_rate", "high_breathing_rate"];

function line(priority, label, detail, when) {
  return [badge(priority), html("strong", label), html("span.detail", detail), when && html("time", when)];
}

function pastAlarm(bed, id) {
  const summary = html("summary.alarm-line");
  const body = html("div");
  function ontoggle() {
    const waves = element.open && fetching(() => bed.ask("strip", { alarm: id }), strip, Infinity);
    body.replaceChildren(waves ? waves.element : "");
    if (waves) waves.update().then(() => element.scrollIntoView({ block: "nearest" }));
  }
  const element = html("details", { ontoggle }, summary, body);
  const show = redrawing(summary, ({ kind, priority, start, end, detail }) =>
    line(priority, setup.alarms[kind]?.label ?? kind,
      [detail, end === null ? "not ended" : `lasted ${duration(end - start)}`].filter(Boolean).join(" · "),
      moment(start)));
  return { element, show };
}

/** Where to go if the alarm is expected: the sensors are off on purpose, or the limit does not suit. */
function remedy({ kind, latched }, home, emergency) {
  const { sensor_off: sensorOff } = setup.alarms[kind] ?? {};
  if (setup.read_only || latched) return null;
  if (sensorOff) return html("a.button", { href: `${home}/standby` }, "Standby…");
  return !emergency && ADJUSTABLE.includes(kind) && html("a.button", { href: `${home}/limits` }, "Limits…");
}

export function alarmsView(bed, { home }) {
  // Only the words change each second, so that a button is never replaced under a finger.
  const now = html("div");
  const showNow = redrawing(now, (alarms) => alarms.length > 0 && card("Now", alarms.map((alarm) =>
    html("div.alarm-line", line(alarm.priority, alarm.label, ""), remedy(alarm, home, alarms[0].priority === "high")))));

  // Rows are kept from one answer to the next, so that an open strip stays where it is.
  const list = html("div");
  const rows = new Map();
  function renderHistory(alarms) {
    if (!alarms.length) return html("p.empty", "No alarm in the last week.");
    for (const alarm of [...alarms].reverse()) {
      if (!rows.has(alarm.id)) {
        rows.set(alarm.id, pastAlarm(bed, alarm.id));
        list.prepend(rows.get(alarm.id).element);
      }
      rows.get(alarm.id).show(alarm);
    }
    return list;
  }
  const history = fetching(() => bed.ask("alarms", { limit: MOST_ALARMS }), renderHistory, REFRESH_MS);

  function update() {
    showNow(bed.active.map(({ kind, priority, label, latched }) => ({ kind, priority, label, latched })));
    now.querySelectorAll(".detail").forEach((words, index) => {
      const alarm = bed.active[index];
      setText(words, [describe(alarm), alarm.advice].filter(Boolean).join(" · "));
    });
    history.update();
  }
  const title = `The last week, up to ${MOST_ALARMS} · tap one for its strip`;
  return { element: html("div", now, card(title, history.element)), update };
}
