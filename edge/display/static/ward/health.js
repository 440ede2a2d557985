// How a device itself is doing: for the ward's table, and for one bed's menu.

import { html, redrawing } from "../lib/dom.js";
import { duration, percent } from "../lib/format.js";
import { lastSeen } from "./card.js";

const UNKNOWN = "–";
const LOW_DISK_BYTES = 500e6;
const WRONG_CLOCK_S = 60;

const warning = (text) => html("span.warning", `▲ ${text}`);

function disk({ disk_free_bytes: free, health }) {
  if (health.disk_error) return warning(`Not recording: ${health.disk_error}`);
  if (free === null) return UNKNOWN;
  const text = `${(free / 1e9).toFixed(1)} GB free`;
  return free < LOW_DISK_BYTES ? warning(text) : text;
}

function clock({ health }, offset) {
  if (Math.abs(offset) > WRONG_CLOCK_S) {
    return warning(`${duration(Math.abs(offset))} ${offset > 0 ? "ahead" : "behind"}`);
  }
  if (health.clock_synced === null) return UNKNOWN;
  return health.clock_synced ? "Synced" : warning("Not synced");
}

function faults({ sensors, health, denied, notify_error: notifyError }) {
  const found = [
    ...Object.entries(sensors).map(([name, { error }]) => error && `${name}: ${error}`),
    health.model_error && `Model: ${health.model_error}`,
    notifyError && `Phone: ${notifyError}`,
    ...denied.map((topic) => `The broker denies ${topic}`),
  ].filter(Boolean);
  return found.length ? found.map(warning) : "None";
}

/** Heading → (status, clock offset) → content. */
export const HEALTH = {
  "Valid signal": ({ valid_signal: share }) => (share === null ? UNKNOWN : percent(share)),
  Backlog: ({ log }) => log?.backlog.toLocaleString() ?? UNKNOWN,
  Disk: disk,
  Clock: clock,
  Versions: ({ versions }) =>
    html("small", Object.entries(versions).map((pair) => pair.join(" ")).join(", ") || UNKNOWN),
  Faults: faults,
};

export const HEADINGS = ["Device", "Person", "Last seen", ...Object.keys(HEALTH)];

export function healthOf(status, offset) {
  return Object.values(HEALTH).map((show) =>
    (status?.state === "online" ? show(status, offset) : UNKNOWN));
}

export function deviceLine(device) {
  const element = html("tr");
  const show = redrawing(element, (person, silent, seen, status, offset) => [
    html("a", { href: `#/bed/${device}` }, device),
    html("a", { href: `#/bed/${device}/admission` }, person ?? "Admit…"),
    silent ? warning(seen) : seen,
    ...healthOf(status, offset),
  ].map((cell) => html("td", cell)));
  return {
    element,
    // A silent device's last status would go on saying that it has no fault.
    update: (row) =>
      show(row.person, row.silent, lastSeen(row), row.silent ? null : row.status, row.clock_offset_s),
  };
}
