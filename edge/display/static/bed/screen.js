// The screen of one device: its views, and the alarms of a lost link.

import { byGravity } from "../alarms/priority.js";
import { html, redrawing, replace, setData } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { Link } from "../lib/link.js";
import { setup } from "../lib/server.js";
import { markCurrent, tab } from "../shell.js";
import { VIEWS } from "../views/index.js";
import { wardAlarms } from "../ward/alarms.js";
import { missingRows } from "../ward/roster.js";
import { Bed } from "./bed.js";
import { monitorView, summaryStrip } from "./monitor.js";
import { modeBadge, notices } from "./notices.js";

const NO_OTHERS = { alarms: [], own: [], loudest: null };

export class BedScreen {
  #ward = null;
  #view = null;
  #name = "";
  #page = html("div.page");
  #strip = summaryStrip();
  #monitor;

  constructor(device, shell, heard) {
    Object.assign(this, { device, shell, bed: new Bed(device), home: `#/bed/${device}` });
    this.#monitor = monitorView(this.home);
    this.identity = html("div.identity");
    this.showIdentity = redrawing(this.identity, identity);
    this.noticeBoard = notices(this.bed, this.home);
    this.notices = this.noticeBoard.element;
    this.tabNames = ["monitor", "trends", "alarms", "assessment", "menu"];
    this.tabs = this.tabNames.map((name) =>
      tab(VIEWS[name]?.icon ?? name, VIEWS[name]?.title ?? "Monitor", `${this.home}/${name}`));
    this.element = html("main.bed", this.#monitor.element, this.#strip.element, this.#page);
    this.link = new Link(`${this.bed.path}/socket`, (topic, data, now) => {
      if (topic === "wave") return this.#monitor.addWave(data.blocks, now);
      this.#hear(topic, data, now);
      heard();
    });
  }

  #hear(topic, data, now) {
    if (topic === "beat") {
      const missing = missingRows(data);
      const others = missing.filter((row) => row.device !== this.device);
      this.#ward = { rows: [...data.rows, ...others], devices: data.devices + missing.length };
      return;
    }
    const { bed } = this;
    const before = bed.person;
    bed.hear(topic, data, now);
    if (bed.person !== before) {
      // Nothing drawn, fetched or typed for one person may stay on screen for the next.
      this.#monitor.clear();
      if (before) bed.chestPain = false;
      this.open(this.#name);
    }
  }

  open(name) {
    const kind = Object.hasOwn(VIEWS, name) ? VIEWS[name] : null;
    this.#name = kind ? name : "monitor";
    const { home, shell } = this;
    this.#view = kind?.create(this.bed, { home, shell, reopen: () => this.open(name) });
    const isTab = this.tabNames.includes(this.#name);
    const back = html("a.back", { href: `${this.home}/menu` }, icon("back"), "Menu");
    replace(this.#page, kind && !isTab && html("div.heading", back, html("h1", kind.title)),
      this.#view?.element);
    this.#page.scrollTop = 0;
    this.#view?.update?.();
    setData(this.element, "view", this.#name);
    markCurrent(this.tabs, this.tabs[this.tabNames.indexOf(isTab ? this.#name : "menu")]);
  }

  refresh(now) {
    const { bed } = this;
    const lost = this.#lostAlarm(now);
    const others = this.#ward && !this.link.fault(now) ? wardAlarms(this.#ward.rows) : NO_OTHERS;
    const own = lost ? [lost] : [];
    bed.active = [...own, ...(bed.alarms?.active ?? [])].sort(byGravity);
    this.showIdentity(bed.device, bed.person, bed.mode, !setup.device && this.#ward?.devices > 1);
    this.#monitor.update(bed, lost);
    this.#strip.update(bed, lost);
    this.noticeBoard.update();
    this.#view?.update?.();
    return {
      title: bed.device,
      alarms: [...bed.active, ...others.alarms].sort(byGravity),
      quiet: quietText(bed.alarms),
      href: bed.active.length || !others.alarms.length ? `${this.home}/alarms` : "#/ward",
      wake: bed.chestPain,
      monitor: bed.alarms,
      own: [...own, ...others.own],
      elsewhere: others.loudest,
      act: (action) => bed.command(action).catch((error) => this.shell.complain(error)),
    };
  }

  #lostAlarm(now) {
    const { bed } = this;
    const silentFor = bed.expire(now);
    const monitorSaysSo = bed.alarms?.active.some(({ kind }) => kind === "pipeline_stalled");
    if (silentFor === null || monitorSaysSo) return null;
    const stopped = bed.status?.stopped ? "The monitor was stopped" : "No data from the monitor";
    const { label, advice } = this.link.fault(now) ?? { label: stopped, advice: "Check its power and network" };
    const last = !bed.alarms && bed.lastAlarms[0];
    return {
      key: "lost",
      priority: "high",
      label,
      detail: last ? `Last alarm: ${last.label}` : "Check the patient",
      advice,
      age_s: silentFor,
    };
  }

  close() {
    this.link.close();
    this.#monitor.close();
  }
}

function quietText(alarms) {
  if (!alarms) return "Connecting…";
  if (alarms.silence === "standby") return "Standby: only the gravest alarms are on";
  return alarms.sound_test ? "Sound test" : "No alarms";
}

function identity(device, person, mode, hasWard) {
  return [
    hasWard && html("a.to-ward", { href: "#/ward", "aria-label": "Ward" }, icon("ward")),
    html("div.names", html("strong", person ?? device),
      html("small", person ? device : "Nobody admitted", setup.read_only && " · read-only")),
    modeBadge(mode),
  ];
}
