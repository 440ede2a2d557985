// Chooses the values at the bottom and top of a trace.

const FILL = 0.72; // of the height, after a change
const TOO_SMALL = 0.4;

export function extent(values) {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) {
    if (value < low) low = value;
    if (value > high) high = value;
  }
  return low <= high ? [low, high] : null;
}

/**
 * `scale` itself while it suits the signal, else a new {low, high}.
 *
 * It magnifies only when `trusted`: while the monitor finds no beats or breaths, the line stays
 * as flat as it is.
 */
export function rescaled(scale, [low, high], floor, trusted) {
  const span = Math.max((high - low) / FILL, floor);
  if (!span) return scale;
  const middle = (low + high) / 2;
  const around = (size) => ({ low: middle - size / 2, high: middle + size / 2 });
  if (!scale) return around(span);
  const current = scale.high - scale.low;
  if (trusted && span * FILL < TOO_SMALL * current) return around(span);
  return low < scale.low || high > scale.high ? around(Math.max(span, current)) : scale;
}
