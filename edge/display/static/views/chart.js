// One trend: the mean as a line inside its range, with gaps left as gaps.

import { svg } from "../lib/dom.js";

const SIZE = 1000; // of the drawing, which is stretched to fit

/** Splits rows wherever a step of time has none. */
export function runs(rows, step) {
  const result = [];
  rows.forEach((row, index) => {
    if (!index || row[0] - rows[index - 1][0] > 1.5 * step) result.push([]);
    result.at(-1).push(row);
  });
  return result;
}

/**
 * `lines` are rows of [time, mean, low, high]; `spots` are series of [time, value].
 * `rules` are values to dash across; `ticks` are times to mark.
 */
export function chart({ start, end, step_s: step }, [low, high], { lines, spots, rules, ticks }) {
  const x = (time) => ((SIZE * (time - start)) / (end - start)).toFixed(1);
  const y = (value) => ((SIZE * (high - value)) / (high - low)).toFixed(1);
  const through = (rows, column) => rows.map((row) => `${x(row[0])} ${y(row[column])}`).join("L");
  const path = (name, parts) => svg(`path.${name}`, { d: parts.join("") });
  const pieces = runs(lines, step);
  return svg("svg.chart", { viewBox: `0 0 ${SIZE} ${SIZE}`, preserveAspectRatio: "none" },
    path("grid", ticks.map((time) => `M${x(time)} 0V${SIZE}`)),
    path("rule", rules.filter((v) => v > low && v < high).map((value) => `M0 ${y(value)}H${SIZE}`)),
    path("range", pieces.map((rows) => `M${through(rows, 2)}L${through([...rows].reverse(), 3)}Z`)),
    path("mean", pieces.map((rows) => `M${through(rows, 1)}h0`)),
    path("dots", spots.flat().map((spot) => `M${through([spot], 1)}h0`)));
}
