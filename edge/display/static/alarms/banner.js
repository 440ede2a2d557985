// The gravest alarms, along the top of every view.

import { html, setData, setText } from "../lib/dom.js";
import { stopwatch } from "../lib/format.js";
import { setup } from "../lib/server.js";
import { marks } from "./priority.js";

export function describe({ kind, latched, detail, age_s: age }) {
  const todo = latched ? "Check the patient, then Reset" : setup.alarms[kind]?.advice;
  return [age != null && stopwatch(age), detail, todo].filter(Boolean).join(" · ");
}

function slot(role) {
  const [mark, label, detail] = [html("span.marks"), html("strong", { role }), html("small")];
  const element = html("span.slot", mark, html("span.words", label, detail));
  function show(alarm) {
    element.hidden = !alarm;
    if (!alarm) return;
    setData(element, "priority", alarm.priority);
    element.classList.toggle("flashing", Boolean(alarm.priority));
    setText(mark, marks(alarm.priority));
    setText(label, alarm.label);
    setText(detail, describe(alarm));
  }
  return { element, show };
}

export class Banner {
  #slots = [slot("alert"), slot()];
  // A narrow screen has room for only one slot, and so a count of its own.
  #counts = [html("span.more.after-one"), html("span.more.after-two")];
  element = html("a.banner", this.#slots.map((each) => each.element), this.#counts);

  show({ alarms, quiet, href }) {
    this.element.href = href;
    const shown = alarms.length ? alarms : [{ label: quiet }];
    this.#slots.forEach((each, index) => each.show(shown[index]));
    this.#counts.forEach((count, index) => {
      const rest = alarms.length - index - 1;
      setText(count, rest > 0 ? `+${rest}` : "");
    });
  }
}
