// Choices that belong to this screen, not to the patient.

const KEY = "cardioedge";
const DEFAULTS = { units: "metric", sweepMmPerS: 25, ecgLowHz: 0.5, night: false, roster: [] };

export const preferences = { ...DEFAULTS, ...stored() };

function stored() {
  try {
    return JSON.parse(localStorage.getItem(KEY));
  } catch {
    return {}; // a browser that forbids storage must still show the patient
  }
}

export function prefer(name, value) {
  preferences[name] = value;
  try {
    localStorage.setItem(KEY, JSON.stringify(preferences));
  } catch {
    // The choice then lasts until a reload.
  }
}
