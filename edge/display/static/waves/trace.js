// One live trace: blocks in, a smoothly sweeping line out.

import { html, setText } from "../lib/dom.js";
import { Conditioner } from "./filters.js";
import { History } from "./history.js";
import { extent, rescaled } from "./scale.js";
import { Sweep } from "./sweep.js";

const SCALE_WINDOW_S = { ecg: 4, pulse: 4, breath: 15 };
const STARVED_MS = 2500;
// Blocks come in bursts. Each is played out over a little more than the usual wait for the next.
const PLAY_OUT = 1.05;
const MAX_PLAY_OUT_MS = 240;

export class Trace {
  #history = new History();
  #conditioner = null;
  #scale = null;
  #arrived = -Infinity;
  #interval = MAX_PLAY_OUT_MS;
  #from = NaN;
  #scaledAt = -Infinity;

  constructor(name, kind) {
    Object.assign(this, { name, kind, trusted: false, unit: "", drawing: false });
    this.caption = html("span.trace-caption");
    this.message = html("p.trace-message");
    this.bar = html("div.millivolt", { hidden: true }, html("span"));
    const canvas = html("canvas", { role: "img", "aria-label": `${kind.label} trace` });
    this.sweep = new Sweep(canvas, this.#history);
    this.element = html(`div.trace.${name}`, html("h2", kind.label, this.caption),
      html("div.plot", canvas, this.bar, this.message));
  }

  add(blocks, now) {
    const channel = this.kind.channels.find((name) => blocks.some((b) => b.channel === name));
    if (!channel) return;
    const head = this.#head(now);
    for (const block of blocks) if (block.channel === channel) this.#take(block);
    const { end } = this.#history;
    this.#from = head <= end ? head : end;
    this.#interval += 0.2 * (Math.min(now - this.#arrived, MAX_PLAY_OUT_MS) - this.#interval);
    this.#arrived = now;
    if (!this.#scale || Math.abs(end - this.#scaledAt) >= 1) this.#fit(end);
  }

  #take(block) {
    const band = this.kind.band();
    const same = this.#conditioner?.channel === block.channel && this.#conditioner.band[0] === band[0];
    if (!same || block.start < this.#history.end - 1) {
      this.clear(); // another signal, or a device that began its time again
      this.#conditioner = new Conditioner(block.channel, band);
      setText(this.caption, block.channel === "ecg" ? `${band.join("–")} Hz` : "");
    }
    const values = this.#conditioner.filter(block);
    this.#history.add(block.start, block.rate, values);
    this.drawing = values.some(Number.isFinite);
    this.unit = block.unit;
  }

  #fit(end) {
    const range = extent(this.#history.since(end - SCALE_WINDOW_S[this.name]));
    if (!range) return;
    this.#scaledAt = end;
    this.#scale = rescaled(this.#scale, range, this.kind.floors[this.unit] ?? 0, this.trusted);
    this.bar.hidden = this.unit !== "mV";
    if (this.bar.hidden) return;
    const span = this.#scale.high - this.#scale.low;
    this.bar.style.height = `${100 / span}%`;
    setText(this.bar.firstChild, "1 mV");
  }

  /** The time of the sample that the erase bar has reached. */
  #head(now) {
    const played = (now - this.#arrived) / Math.min(PLAY_OUT * this.#interval, MAX_PLAY_OUT_MS);
    return this.#from + Math.min(Math.max(played, 0), 1) * (this.#history.end - this.#from);
  }

  paint(now) {
    if (!this.#conditioner) return;
    if (now - this.#arrived > STARVED_MS) this.clear();
    else if (this.#scale) this.sweep.paint(this.#head(now), this.kind.mmPerS(), this.#scale);
  }

  /** Says why there is no line. A flat line is never drawn in its place: that means asystole. */
  explain(reason) {
    setText(this.message, this.drawing ? "" : reason);
  }

  clear() {
    this.#history.clear();
    this.sweep.clear();
    this.#conditioner = this.#scale = null;
    this.drawing = false;
    this.bar.hidden = true;
  }
}
