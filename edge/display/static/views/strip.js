// The waveforms around one alarm, on ECG paper: 25 mm/s, squares of 5 mm.

import { html, svg } from "../lib/dom.js";
import { Conditioner } from "../waves/filters.js";
import { TRACES } from "../waves/kinds.js";
import { extent, rescaled } from "../waves/scale.js";

const MM_PER_S = 25;
const SQUARE_MM = 5;
const HEIGHTS_MM = { ecg: 25, pulse: 10, breath: 10 };
const AXIS_MM = 5;
const MM_PER_MV = [20, 10, 5, 2.5];
const MM_PER_REM = 4;

function lane(name, block, top, x) {
  const kind = TRACES[name];
  const values = new Conditioner(block.channel, kind.band()).filter(block);
  const range = extent(values);
  const scale = range && rescaled(null, range, kind.floors[block.unit] ?? 0);
  if (!scale) return { legend: `${kind.label}: no signal` };
  const height = HEIGHTS_MM[name];
  const fitted = height / (scale.high - scale.low);
  const inMillivolts = block.unit === "mV";
  const gain = (inMillivolts && MM_PER_MV.find((each) => each <= 1.3 * fitted)) || fitted;
  const y = (value) => top + height / 2 - gain * (value - (scale.low + scale.high) / 2);
  const d = Array.from(values, (value, index) => (Number.isNaN(value) ? ""
    : `${Number.isFinite(values[index - 1]) ? "L" : "M"}${x(block.start + index / block.rate).toFixed(2)} ${y(value).toFixed(2)}`));
  return {
    legend: inMillivolts ? `${kind.label}, ${Number(gain.toPrecision(2))} mm/mV` : kind.label,
    path: svg(`path.line.${name}`, { d: d.join("") }),
  };
}

export function strip({ blocks }) {
  const chosen = Object.entries(TRACES).flatMap(([name, { channels }]) => {
    const block = channels.map((channel) => blocks.find((b) => b.channel === channel)).find(Boolean);
    return block ? [[name, block]] : [];
  });
  if (!chosen.length) return html("p.empty", "No waveform is kept for this alarm.");

  const from = Math.floor(Math.min(...chosen.map(([, block]) => block.start)));
  const to = Math.ceil(Math.max(...chosen.map(([, b]) => b.start + b.samples.length / b.rate), 0));
  const x = (seconds) => (seconds - from) * MM_PER_S;
  let height = AXIS_MM;
  const lanes = chosen.map(([name, block]) => {
    height += HEIGHTS_MM[name];
    return { name, ...lane(name, block, height - HEIGHTS_MM[name], x) };
  });
  const steps = (length, step) => Array.from({ length: length / step + 1 }, (_, index) => index * step);
  const grid = [...steps(x(to), SQUARE_MM).map((at) => `M${at} ${AXIS_MM}V${height}`),
    ...steps(height, SQUARE_MM).slice(1).map((at) => `M0 ${at}H${x(to)}`)];
  const paper = svg("svg", { viewBox: `0 0 ${x(to)} ${height}`, role: "img", "aria-label": "Alarm strip" },
    svg("path.grid", { d: grid.join("") }),
    steps(to - from, 1).map((step) => svg("text", { x: x(from + step) + 1, y: AXIS_MM - 1.2 },
      from + step ? `${from + step} s` : "Alarm")),
    svg("path.onset", { d: `M${x(0)} 0V${height}` }),
    lanes.map((each) => each.path));
  paper.style.width = `${x(to) / MM_PER_REM}rem`;

  // What led up to the alarm matters most, so it opens with the onset near the right edge.
  const roll = html("div.paper", { tabindex: 0 }, paper);
  requestAnimationFrame(() => (roll.scrollLeft = (roll.scrollWidth * x(0)) / x(to) - 0.85 * roll.clientWidth));
  return html("div.strip", roll, html("p.legend", lanes.map((each) => html(`span.${each.name}`, each.legend)),
    html("span", `${MM_PER_S} mm/s · drag sideways`)));
}
