// Trends from an hour to a week, from the device's log.

import { badge } from "../alarms/priority.js";
import { boundsOf, vitalLabel } from "../bed/tile.js";
import { html, segments, setText } from "../lib/dom.js";
import { clockTime, DASHES, day, span } from "../lib/format.js";
import { unitOf } from "../lib/units.js";
import { extent } from "../waves/scale.js";
import { chart } from "./chart.js";
import { fetching } from "./fetching.js";

const HOUR = 3600;
// Seconds shown: [label, seconds between ticks].
const SPANS = new Map([
  [HOUR, ["1 h", HOUR / 4]],
  [4 * HOUR, ["4 h", HOUR]],
  [12 * HOUR, ["12 h", 3 * HOUR]],
  [24 * HOUR, ["24 h", 6 * HOUR]],
  [72 * HOUR, ["3 d", 24 * HOUR]],
  [168 * HOUR, ["1 week", 24 * HOUR]],
]);
const POINTS = 360;
const REFRESH_MS = 30000;
const SPOT_REACH = 0.02; // how near the pointer must be, as a share of the width
// Each axis covers at least this, so that a small wobble does not look like a crisis.
const LEAST_RANGE = {
  heart_rate: [50, 100],
  pulse_rate: [50, 100],
  spo2: [88, 100],
  breathing_rate: [8, 24],
  temperature: [35, 38],
  systolic: [60, 140],
  glucose: [70, 180],
};

function ticksOf({ start, end }, every) {
  const midnight = new Date(1000 * start).setHours(0, 0, 0, 0) / 1000;
  const times = [];
  for (let time = midnight; time < end; time += every) if (time > start) times.push(time);
  // A day with a clock change is not 24 hours long.
  const nearestMidnight = (time) => new Date(1000 * (time + 12 * HOUR)).setHours(0, 0, 0, 0) / 1000;
  return every < 24 * HOUR ? times : times.map(nearestMidnight);
}

function placed(element, { start, end }, time) {
  element.style.left = `${(100 * (time - start)) / (end - start)}%`;
  return element;
}

function nearest(rows, time, reach) {
  const distance = (row) => (row ? Math.abs(row[0] - time) : Infinity);
  const best = rows.reduce((a, b) => (distance(b) < distance(a) ? b : a), null);
  return distance(best) <= reach ? best[1] : null;
}

/** Null if the device has nothing of this vital. */
function trendRow(name, trends, ticks, bedside) {
  const lines = trends.vitals[name] ?? [];
  const names = name === "systolic" ? [name, "diastolic"] : [name];
  const spots = names.map((each) => trends.spots[each] ?? []);
  const range = extent([...lines, ...spots.flat()].flatMap(([, ...values]) => values));
  if (!range) return null;
  const axis = extent([...range, ...LEAST_RANGE[name]]);
  const margin = 0.1 * (axis[1] - axis[0]);
  const rules = bedside ? boundsOf(bedside, name) : [];
  const unit = unitOf(name);
  const figure = html("span.number");

  /** The value at a time, or with null the range of all. */
  function point(time) {
    const reach = SPOT_REACH * (trends.end - trends.start);
    const values = () =>
      spots.map((series) => nearest(lines, time, trends.step_s) ?? nearest(series, time, reach));
    const text = time === null ? span(...range.map(unit.text)) : values().map(unit.text).join("/");
    setText(figure, text.startsWith(DASHES) ? DASHES : text);
  }

  point(null);
  const site = bedside?.temperature_site;
  const mixed = name === "temperature" && site === "skin" && spots[0].length > 0;
  const element = html(`div.trend.${name}`,
    html("div", html("h2", mixed ? "Skin temp., • body" : vitalLabel(name, site)), figure, html("span.unit", unit.name)),
    html("div.area", chart(trends, [axis[0] - margin, axis[1] + margin], { lines, spots, rules, ticks })),
    html("div.axis", html("span", unit.text(axis[1])), html("span", unit.text(axis[0]))));
  return { element, point };
}

function render({ trends, alarms, every }, bedside) {
  const ticks = ticksOf(trends, every);
  // The pulse repeats the heart rate, unless the ECG has missed much.
  const count = (name) => trends.vitals[name]?.length ?? 0;
  const wanted = (name) => name !== "pulse_rate" || count("heart_rate") < 0.8 * count(name);
  const rows = Object.keys(LEAST_RANGE).filter(wanted)
    .map((name) => trendRow(name, trends, ticks, bedside)).filter(Boolean);
  if (!rows.length) return html("p.empty", "Nothing is recorded in this time yet. Trends grow each minute.");

  const caption = html("small", "Lowest–highest");
  const tickText = every < 24 * HOUR ? clockTime : day;
  const marks = alarms.filter((alarm) => alarm.start >= trends.start).reverse()
    .map((alarm) => placed(badge(alarm.priority), trends, alarm.start));
  const cursor = html("span.cursor", { hidden: true });
  const times = html("div.times", ticks.map((time) => placed(html("span", tickText(time)), trends, time)));
  const overlay = html("div.overlay", cursor);

  function follow(event) {
    const { left, width } = times.getBoundingClientRect();
    const share = (event.clientX - left) / width;
    const inside = share >= 0 && share <= 1 && !(event.type === "pointerleave" && event.pointerType === "mouse");
    const time = inside ? trends.start + share * (trends.end - trends.start) : null;
    cursor.hidden = !inside;
    if (inside) placed(cursor, trends, time);
    setText(caption, inside ? `${day(time)}, ${clockTime(time)}` : "Lowest–highest");
    for (const row of rows) row.point(time);
  }

  return html("div.trends", { onpointermove: follow, onpointerdown: follow, onpointerleave: follow },
    html("div.trend.scale", caption, times),
    marks.length > 0 && html("div.trend.scale", html("small", "Alarms"), html("div.times", marks)),
    rows.map((row) => row.element), overlay);
}

let chosen = HOUR;

export function trendsView(bed) {
  async function load() {
    const seconds = chosen;
    const [trends, alarms] = await Promise.all([
      bed.ask("trends", { seconds, points: POINTS }), bed.ask("alarms", { seconds })]);
    return { trends, alarms, every: SPANS.get(seconds)[1] };
  }
  const charts = fetching(load, (answer) => render(answer, bed.vitals?.bedside), REFRESH_MS);
  const spans = segments("Time shown", [...SPANS].map(([seconds, [label]]) => [seconds, label]), chosen,
    (seconds) => {
      chosen = seconds;
      charts.reload();
    });
  return { element: html("div.trends-view", spans, charts.element), update: charts.update };
}
