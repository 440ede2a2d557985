// This screen's own choices, and the sound test.

import { outcomeLine, unitSwitch } from "../forms/form.js";
import { card, html, segments } from "../lib/dom.js";
import { prefer, preferences } from "../lib/preferences.js";
import { request, setup } from "../lib/server.js";
import { ECG_HIGH_HZ } from "../waves/filters.js";

const SWEEPS = [12.5, 25, 50].map((speed) => [speed, `${speed} mm/s`]);
const FILTERS = [[0.5, "Rhythm"], [0.05, "ST"]].map(([hz, use]) => [hz, `${use}, ${hz}–${ECG_HIGH_HZ} Hz`]);

const row = (label, control) => html("div.setting", html("span", label), control);

function preference(label, name, options) {
  return row(label, segments(label, options, preferences[name], (value) => prefer(name, value)));
}

async function logOut() {
  await request("/logout", {});
  location.replace("/login");
}

export function screenView(bed, { shell, reopen }) {
  const outcome = outcomeLine();
  async function testSound() {
    await bed.command("sound_test");
    return "The buzzer and this bed's screens should sound now.";
  }
  const test = setup.read_only ? html("button", { onclick: () => shell.testSound() }, "Test the sound")
    : outcome.button("Test the sound", testSound);
  const fullScreen = () => document.documentElement.requestFullscreen();
  return {
    element: card(null,
      row("Units", unitSwitch(reopen)),
      preference("Sweep", "sweepMmPerS", SWEEPS),
      preference("ECG filter", "ecgLowHz", FILTERS),
      html("div.actions", test,
        document.fullscreenEnabled && html("button", { onclick: fullScreen }, "Full screen"),
        setup.login && html("button", { onclick: () => outcome.attempt(logOut) }, "Log out"),
        outcome.element)),
  };
}
