// The three traces: where each comes from, and how it is filtered and scaled.

import { preferences } from "../lib/preferences.js";
import { ECG_HIGH_HZ } from "./filters.js";

// `channels` are in order of preference. `floors` is the least height that a trace may stand
// for, by unit, so that a sensor's noise is never blown up into a signal.
export const TRACES = {
  ecg: {
    label: "ECG",
    channels: ["ecg"],
    vital: "heart_rate",
    band: () => [preferences.ecgLowHz, ECG_HIGH_HZ],
    mmPerS: () => preferences.sweepMmPerS,
    floors: { mV: 1.5 },
  },
  pulse: {
    label: "Pulse wave",
    channels: ["pleth", "ir", "red"],
    vital: "pulse_rate",
    band: () => [0.3, 8],
    mmPerS: () => preferences.sweepMmPerS,
    floors: { counts: 0.002 }, // of the light, after filters.js
  },
  breath: {
    label: "Breathing",
    channels: ["breath"],
    vital: "breathing_rate",
    band: () => [0.03, 2],
    mmPerS: () => 6.25,
    floors: { Pa: 20 },
  },
};
