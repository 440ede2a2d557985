// The pause and reset buttons. A monitor holds the pause of its own alarms, for all screens.
// An alarm about a lost link cannot be paused there, so this screen holds that pause itself.

import { html, setData, setText } from "../lib/dom.js";
import { stopwatch } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { setup } from "../lib/server.js";
import { gravest } from "./priority.js";

export class PauseControl {
  #label = html("span");
  #hint = html("small", "Tap to resume");
  #button = html("button.pause", { onclick: () => this.#press() }, icon("paused"),
    html("span", this.#label, this.#hint));
  #reset = html("button.reset", { onclick: () => this.#state.act("reset") },
    icon("reset"), html("span", "Reset"));
  #hush = { until: 0, keys: new Set() };
  #state;
  #press;
  element = html("div.controls", this.#button, this.#reset);

  constructor(refresh) {
    this.refresh = refresh;
  }

  /**
   * Returns the priority to sound.
   *
   * `monitor` is the device's alarms message, if it can be commanded through `act(action)`.
   * `own` are this screen's alarms, each with a `key`. `elsewhere` is the other bed that sounds
   * loudest, whose alarm is paused only from its own screen.
   */
  show(state) {
    const { monitor, own, elsewhere } = (this.#state = state);
    const now = performance.now();
    const keys = new Set(own.map((alarm) => alarm.key));
    // A pause covers only what it was pressed for, and only until that is over.
    for (const key of this.#hush.keys) {
      if (now > this.#hush.until || !keys.has(key)) this.#hush.keys.delete(key);
    }
    const ownSound = gravest(own.filter(({ key }) => !this.#hush.keys.has(key)).map((a) => a.priority));
    const mayCommand = Boolean(monitor) && !setup.read_only;

    if (ownSound || monitor?.sound) {
      this.#offer("Pause alarm", "sounding", Boolean(ownSound) || mayCommand, () => {
        this.#hush = { until: performance.now() + 1000 * setup.pause_s, keys };
        if (mayCommand && monitor.sound) state.act("pause");
      });
    } else if (elsewhere) {
      this.#offer("Go to alarm", "sounding", true, () => (location.hash = `#/bed/${elsewhere.device}`));
    } else if (monitor?.silence) {
      const word = monitor.silence === "pause" ? "Paused" : "Standby";
      this.#offer(`${word} ${stopwatch(monitor.silence_left_s)}`, "paused", mayCommand,
        () => state.act("resume"));
    } else if (this.#hush.keys.size) {
      this.#offer(`Paused ${stopwatch((this.#hush.until - now) / 1000)}`, "paused", true,
        () => this.#hush.keys.clear());
    } else {
      this.#offer("Pause alarm", null, mayCommand, () => state.act("pause"));
    }
    this.#reset.disabled = !(mayCommand && monitor.active.some((alarm) => alarm.latched));
    return gravest([ownSound, monitor?.sound, monitor?.sound_test && "medium", elsewhere?.sound]);
  }

  #offer(label, look, enabled, action) {
    setText(this.#label, label);
    setData(this.#button, "look", look);
    this.#hint.hidden = !(enabled && look === "paused");
    this.#button.disabled = !enabled;
    this.#press = () => {
      action();
      this.refresh();
    };
  }
}
