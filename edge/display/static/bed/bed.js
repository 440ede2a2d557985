// One device as this page knows it. `vitals` and `alarms` are null once they are stale.

import { STALE_MS } from "../lib/link.js";
import { request } from "../lib/server.js";
import { inPlainWords } from "../lib/units.js";

export class Bed {
  vitals = null;
  alarms = null;
  status = null;
  prediction = null;
  /** These outlast a silence: who was here, and what was alarming. */
  person = null;
  mode = null;
  lastAlarms = [];
  /** What is alarming now, with this page's own alarm for a lost link. */
  active = [];
  chestPain = false;
  #heard = { vitals: performance.now(), alarms: performance.now() };

  constructor(device) {
    this.device = device;
    this.path = `/api/devices/${encodeURIComponent(device)}`;
  }

  hear(topic, data, now) {
    this[topic] = data;
    this.mode = data.mode;
    if (topic in this.#heard) this.#heard[topic] = now;
    if (topic === "alarms") this.lastAlarms = data.active;
    if (topic === "vitals") this.person = data.bedside.person;
    if (this.prediction?.person !== this.person) this.prediction = null;
    if (topic === "status" && data.state === "offline") this.vitals = this.alarms = null;
  }

  /** Forgets what is stale. Returns for how many seconds the device has been silent, or null. */
  expire(now) {
    for (const [topic, heard] of Object.entries(this.#heard)) {
      if (now - heard > STALE_MS) this[topic] = null;
    }
    if (!this.vitals) this.prediction = null;
    const silence = now - Math.min(...Object.values(this.#heard));
    const offline = this.status?.state === "offline" && !this.vitals;
    return silence > STALE_MS || offline ? silence / 1000 : null;
  }

  /** Throws the monitor's reason if it refuses. */
  async command(action, fields = {}) {
    const latest = this.alarms ?? this.vitals;
    if (!latest) throw new Error("Not sent: there is no link to the monitor.");
    // The device refuses an old tick, so a request held up on the way changes nothing.
    const { boot, tick } = latest;
    try {
      await request(`${this.path}/command`, { boot, tick, command: { action, ...fields } });
    } catch (error) {
      throw new Error(inPlainWords(error.message));
    }
  }

  async ask(question, fields = {}) {
    const reply = await request(`${this.path}/history`, { query: { ask: question, ...fields } });
    // The log learns of an admission a moment after the live topics do.
    if (this.vitals && reply.person !== this.person) throw new Error("Asking the monitor…");
    return reply[question];
  }
}
