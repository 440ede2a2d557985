// The alarms of many beds. A silent device is an alarm too.

import { byGravity, gravest, rank } from "../alarms/priority.js";

/** Silent devices that someone at this screen has dealt with. They stay on screen. */
export const acknowledged = new Set();

export function alarmsOf({ device, silent, alarms, status, last_seen_s: age }) {
  if (!silent) return alarms;
  return [{
    key: `silent ${device}`,
    // An alarm whose signal is lost keeps its priority.
    priority: gravest(["medium", alarms[0]?.priority]),
    label: status?.stopped ? "Monitor stopped" : "Monitor silent",
    detail: alarms[0] ? `Last alarm: ${alarms[0].label}` : "",
    age_s: age,
  }];
}

export function wardAlarms(rows) {
  const silent = new Set(rows.filter((row) => row.silent).map((row) => row.device));
  for (const device of acknowledged) if (!silent.has(device)) acknowledged.delete(device);
  const open = rows.filter((row) => !acknowledged.has(row.device));
  const alarms = open.flatMap((row) =>
    alarmsOf(row).map((alarm) => ({ ...alarm, label: `${row.device}: ${alarm.label}` })));
  return {
    alarms: alarms.sort(byGravity),
    own: alarms.filter((alarm) => alarm.key),
    loudest: rows.reduce((a, b) => (rank(b.sound) > rank(a?.sound) ? b : a), null),
  };
}
