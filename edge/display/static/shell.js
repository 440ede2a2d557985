// What every screen has: the alarm banner and sound, notices, the pause button and night view.

import { Banner } from "./alarms/banner.js";
import { PauseControl } from "./alarms/pause.js";
import { gravest } from "./alarms/priority.js";
import { Speaker } from "./alarms/tones.js";
import { html, replace, setData, setText } from "./lib/dom.js";
import { clockTime } from "./lib/format.js";
import { icon } from "./lib/icons.js";
import { prefer, preferences } from "./lib/preferences.js";

const TOAST_MS = 8000;
const SOUND_TEST_MS = 3000;
const AWAKE_AFTER_TOUCH_MS = 15000;

export class Shell {
  #banner = new Banner();
  #clock = html("time.clock");
  #toast = html("p.toast", { role: "alert" });
  #blocked = html("button.notice.blocked", { hidden: true }, icon("muted"),
    html("span", html("b", "The browser is blocking alarm sounds."), " Tap here to allow them."));
  #night = html("button.tab", { onclick: () => this.#toggleNight() },
    icon("night"), html("span", "Night"));
  #touched = -Infinity;
  #testedAt = -Infinity;
  #toastTimer;

  constructor(refresh) {
    this.refresh = refresh;
    this.speaker = new Speaker(refresh);
    this.pause = new PauseControl(refresh);
    addEventListener("pointerdown", () => {
      this.#touched = performance.now();
      refresh();
    });
    document.addEventListener("visibilitychange", stayOn);
    stayOn();
  }

  mount(screen) {
    replace(document.body,
      html("header", screen.identity, this.#banner.element, this.#clock),
      html("div.notices", this.#blocked, screen.notices),
      screen.element,
      this.#toast,
      html("footer", this.pause.element, html("nav", screen.tabs, this.#night)));
  }

  /** `state` is a screen's {title, alarms, quiet, href, wake} and what PauseControl takes. */
  show(state) {
    const testing = performance.now() - this.#testedAt < SOUND_TEST_MS;
    const sound = gravest([this.pause.show(state), testing && "medium"]);
    this.speaker.sound(sound);
    this.#blocked.hidden = !this.speaker.blocked;
    this.#banner.show(state);
    setText(this.#clock, clockTime(Date.now() / 1000));
    setData(document.body, "sound", sound);
    const touched = performance.now() - this.#touched < AWAKE_AFTER_TOUCH_MS;
    const awake = state.alarms.length || state.wake || touched;
    document.body.classList.toggle("dim", preferences.night && !awake);
    this.#night.ariaPressed = String(preferences.night);
    const title = `${state.alarms[0]?.label ?? state.title} · cardioedge`;
    if (document.title !== title) document.title = title;
  }

  /** Sounds this screen alone, for one that has no monitor to ask. */
  testSound() {
    this.#testedAt = performance.now();
    this.refresh();
  }

  /** Shows why something was refused. */
  complain(error) {
    setText(this.#toast, error.message);
    clearTimeout(this.#toastTimer);
    this.#toastTimer = setTimeout(() => setText(this.#toast, ""), TOAST_MS);
  }

  #toggleNight() {
    prefer("night", !preferences.night);
    this.#touched = -Infinity;
    this.refresh();
  }
}

/** A tablet that falls asleep sounds nothing. Not every browser grants this. */
function stayOn() {
  if (!document.hidden) navigator.wakeLock?.request("screen").catch(() => {});
}

export function tab(name, label, href) {
  return html("a.tab", { href }, icon(name), html("span", label));
}

export function markCurrent(tabs, current) {
  for (const each of tabs) each.ariaCurrent = each === current ? "page" : null;
}
