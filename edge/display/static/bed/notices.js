// Things that must be seen from any view, but are not alarms.

import { html, setText } from "../lib/dom.js";
import { stopwatch } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { cuffAdvice } from "../forms/cuff.js";

export function modeBadge(mode) {
  return mode && mode !== "live" && html("span.mode", mode);
}

export function notices(bed, home) {
  const dismiss = () => {
    bed.chestPain = false;
    update();
  };
  const help = html("div.notice.emergency", { role: "alert" }, icon("phone"),
    html("span", html("b", "Chest pain now: call the emergency number."),
      " Do not wait, whatever this monitor or its assessment shows."),
    html("button", { onclick: dismiss }, "Help is called"));
  const [exercise, cuff] = ["exercise", "cuff"].map((name) =>
    html("a.notice", { href: `${home}/${name}` }, icon(name), html("span")));

  function say(notice, text) {
    notice.hidden = !text || location.hash === notice.hash;
    setText(notice.lastChild, text || "");
  }

  function update() {
    const bedside = bed.vitals?.bedside;
    help.hidden = !bed.chestPain;
    say(exercise, bedside?.exercise && `Exercise test running, ${stopwatch(bedside.exercise.seconds)}`);
    say(cuff, bedside?.cuff_guidance && `Cuff: ${cuffAdvice(bedside.cuff_guidance)}`);
  }

  return { element: html("div", help, exercise, cuff), update };
}
