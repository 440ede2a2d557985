// What the next carer needs to hear: the vitals, the alarms, and what was written or changed.

import { badge, byGravity, gravest } from "../alarms/priority.js";
import { vitalLabel } from "../bed/tile.js";
import { card, html, segments, table } from "../lib/dom.js";
import { clockTime, dayAndTime, longDuration, sentence, span } from "../lib/format.js";
import { setup } from "../lib/server.js";
import { limitOf, unitOf } from "../lib/units.js";
import { fetching } from "./fetching.js";

const SPANS = [8, 12, 24].map((hours) => [3600 * hours, `${hours} h`]);
const VITALS = ["heart_rate", "pulse_rate", "spo2", "breathing_rate", "temperature"];
const MOST = 500;
const REFRESH_MS = 30000;

function vitalsCard({ totals }, site) {
  const rows = VITALS.filter((name) => totals[name]).map((name) => {
    const [mean, low, high, seconds] = totals[name];
    const { text, name: unit } = unitOf(name);
    return [html(`b.${name}`, vitalLabel(name, site)), `${text(mean)} ${unit}`,
      span(text(low), text(high)), longDuration(seconds)];
  });
  return card(null, rows.length ? table(["Vital", "Mean", "Range", "Measured"], rows)
    : html("p.empty", "Nothing was measured in this time."));
}

function alarmsCard(alarms, { start, end }) {
  const kinds = [...new Set(alarms.map((alarm) => alarm.kind))].map((kind) => {
    const all = alarms.filter((alarm) => alarm.kind === kind);
    const lengths = all.map((alarm) => (alarm.end ?? end) - Math.max(alarm.start, start));
    return {
      priority: gravest(all.map((alarm) => alarm.priority)),
      cells: [all.length, longDuration(lengths.reduce((sum, each) => sum + each)),
        all[0].end === null ? "Now" : clockTime(all[0].start)],
      label: setup.alarms[kind]?.label ?? kind,
    };
  });
  const rows = kinds.sort(byGravity).map(({ priority, label, cells }) => [[badge(priority), label], ...cells]);
  return card(null, rows.length ? table(["Alarm", "Times", "In all", "Last"], rows)
    : html("p.empty", "No alarm in this time."),
  alarms.length === MOST && html("p.hint", `Only the latest ${MOST} are counted.`));
}

function limitText(name, level) {
  const { label, unit } = limitOf(name);
  return `${label}: ${level === null ? "the default" : `${unit.text(level)} ${unit.name}`}`;
}

/** Null for an entry that is not worth a line. */
function diaryText({ kind, text, symptom, name, value, mode, seconds }) {
  if (kind === "note") return [symptom && `Symptom: ${sentence(symptom).toLowerCase()}`, text].filter(Boolean).join(". ");
  if (kind === "setting") return `Limit set. ${limitText(name.replace("limit.", ""), value)}`;
  return mode === "standby" ? `Standby for up to ${longDuration(seconds)}` : null;
}

function diaryCard(diary, { spots }, home) {
  const pressures = (spots.systolic ?? []).map(([time, systolic]) => {
    const diastolic = spots.diastolic?.find(([other]) => other === time);
    const both = [systolic, diastolic?.[1]].filter(Boolean).map(Math.round).join("/");
    return [time, `Blood pressure ${both} mmHg`];
  });
  const lines = [...diary.map(({ time, entry }) => [time, diaryText(entry)]), ...pressures]
    .filter(([, text]) => text).sort(([a], [b]) => b - a);
  return html("section.card.diary",
    lines.length ? table(["When", "Notes and changes"], lines.map(([time, text]) => [dayAndTime(time), text]))
      : html("p.hint", "No note, symptom or change in this time."),
    !setup.read_only && html("a.button", { href: `${home}/symptoms` }, "Add a note"));
}

function limitsCard(limits) {
  const own = setup.limits.filter((limit) => limits[limit.name] !== limit.default);
  return own.length > 0 && card("Limits that are not the default",
    html("p", own.map(({ name }) => limitText(name, limits[name])).join(" · ")));
}

let chosen = SPANS[1][0];

export function handoverView(bed, { home }) {
  const load = () => Promise.all([
    bed.ask("trends", { seconds: chosen, points: 1 }),
    bed.ask("alarms", { seconds: chosen, limit: MOST }),
    bed.ask("diary", { seconds: chosen, limit: MOST })]);
  function render([trends, alarms, diary]) {
    const bedside = bed.vitals?.bedside;
    return html("div.handover",
      html("div.columns", vitalsCard(trends, bedside?.temperature_site), alarmsCard(alarms, trends)),
      bedside && limitsCard(bedside.limits), diaryCard(diary, trends, home));
  }
  const summary = fetching(load, render, REFRESH_MS);
  const spans = segments("Time covered", SPANS, chosen, (seconds) => {
    chosen = seconds;
    summary.reload();
  });
  return { element: html("div", spans, summary.element), update: summary.update };
}
