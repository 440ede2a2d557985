// The real devices that this browser has seen. Neither the broker nor the server keeps anything
// on disk, so after a power cut only this list knows that a device has not come back.

import { prefer, preferences } from "../lib/preferences.js";
import { setup } from "../lib/server.js";

const UNHEARD = { mode: "live", person: null, silent: true, missing: true, last_seen_s: null,
  vitals: {}, alarms: [], sound: null, status: null };

/** Keeps the [device, server that last listed it] pairs. */
function keep(roster) {
  if (JSON.stringify(roster) !== JSON.stringify(preferences.roster)) prefer("roster", roster);
}

/** Takes a beat. Returns a row for each device that an earlier server knew and this one does not. */
export function missingRows({ server, live, rows }) {
  if (setup.device) return [];
  const listed = new Set([...live, ...rows.map((row) => row.device)]);
  // One that this same server has dropped was removed on purpose.
  const missing = preferences.roster.filter(([device, by]) => by !== server && !listed.has(device));
  keep([...live.map((device) => [device, server]), ...missing]);
  return missing.map(([device]) => ({ ...UNHEARD, device }));
}

export function forget(device) {
  keep(preferences.roster.filter(([other]) => other !== device));
}
