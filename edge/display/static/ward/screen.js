// Every device on one page, the gravest first.

import { rank } from "../alarms/priority.js";
import { html, setText, table } from "../lib/dom.js";
import { Link } from "../lib/link.js";
import { markCurrent, tab } from "../shell.js";
import { acknowledged, alarmsOf, wardAlarms } from "./alarms.js";
import { bedCard } from "./card.js";
import { deviceLine, HEADINGS } from "./health.js";
import { forget, missingRows } from "./roster.js";

const byName = new Intl.Collator(undefined, { numeric: true }).compare;

/** A row as it stands after this many seconds with no news of it. */
function unheard(row, seconds) {
  const age = row.last_seen_s === null ? null : Math.round(row.last_seen_s + seconds);
  return { ...row, silent: true, vitals: {}, sound: null, last_seen_s: age };
}

export class WardScreen {
  device = null;
  #beat = { rows: [], at: 0 };
  #rows = [];
  #drawn = null;
  #items = new Map();
  #count = html("small");
  #search = html("input", { type: "search", placeholder: "Find a device or person",
    "aria-label": "Find a device or person", oninput: () => this.#draw() });
  #acknowledge = html("button", { onclick: () => this.#acknowledgeSilent() });
  #empty = html("p.empty", "No monitor has been heard on this broker yet.");
  #content = html("div");
  #list;
  #create;
  identity = html("div.identity", html("div.names", html("strong", "Ward"), this.#count));
  tabs = [tab("ward", "Beds", "#/ward"), tab("device", "Devices", "#/ward/devices")];
  element = html("main.ward", html("div.page",
    html("div.toolbar", this.#search, this.#acknowledge,
      html("button", { onclick: () => this.shell.testSound() }, "Test the sound")),
    this.#empty, this.#content));

  constructor(shell, heard, foundOnly) {
    Object.assign(this, { shell, heard });
    this.link = new Link("/api/socket", (_, beat, now) => {
      const rows = [...beat.rows, ...missingRows(beat)];
      [this.#beat, this.#rows] = [{ rows, at: now }, rows];
      heard();
      if (rows.length === 1) foundOnly(rows[0].device);
    });
  }

  open(view) {
    const asTable = view === "devices";
    const content = asTable ? html("div.card.wide", table(HEADINGS, [])) : html("div.beds");
    this.#content.replaceChildren(content);
    this.#list = content.querySelector("tbody") ?? content;
    this.#create = asTable ? deviceLine : bedCard;
    this.#items.clear();
    this.#drawn = null;
    markCurrent(this.tabs, this.tabs[Number(asTable)]);
  }

  refresh(now) {
    const fault = this.link.fault(now);
    if (fault) this.#rows = this.#beat.rows.map((row) => unheard(row, (now - this.#beat.at) / 1000));
    const ward = wardAlarms(this.#rows);
    if (this.#rows !== this.#drawn) this.#draw();
    this.#acknowledge.disabled = Boolean(fault);
    const lost = fault && [{ label: fault.label, detail: fault.advice, key: "lost", priority: "high" }];
    return {
      title: "Ward",
      alarms: lost || ward.alarms,
      quiet: this.#quietText(),
      href: "#/ward",
      own: lost || ward.own,
      elsewhere: ward.loudest,
    };
  }

  #quietText() {
    if (!this.#rows.length) return "Waiting for a monitor…";
    return acknowledged.size ? `No new alarms · ${acknowledged.size} silent` : "No alarms";
  }

  #draw() {
    const rows = (this.#drawn = this.#rows);
    const wanted = this.#search.value.trim().toLowerCase();
    const gravity = (row) => rank(alarmsOf(row)[0]?.priority);
    const shown = rows
      .filter((row) => `${row.device} ${row.person ?? ""}`.toLowerCase().includes(wanted))
      .sort((a, b) => gravity(b) - gravity(a) || byName(a.device, b.device));
    this.#items = new Map(shown.map((row) =>
      [row.device, this.#items.get(row.device) ?? this.#create(row.device)]));
    shown.forEach((row, index) => {
      const { element, update } = this.#items.get(row.device);
      update(row);
      const there = this.#list.children[index];
      if (there !== element) this.#list.insertBefore(element, there ?? null);
    });
    while (this.#list.children.length > shown.length) this.#list.lastChild.remove();

    const silent = rows.filter((row) => row.silent).length;
    setText(this.#count, `${rows.length} device${rows.length === 1 ? "" : "s"}${silent ? ` · ${silent} silent` : ""}`);
    setText(this.#acknowledge, `Acknowledge ${silent - acknowledged.size} silent`);
    this.#acknowledge.hidden = silent === acknowledged.size;
    this.#empty.hidden = rows.length > 0;
  }

  #acknowledgeSilent() {
    for (const row of this.#rows) {
      if (row.silent) acknowledged.add(row.device);
      if (row.missing) forget(row.device);
    }
    this.#drawn = null;
    this.heard();
  }

  close() {
    this.link.close();
  }
}
