// The parts of every form. The monitor checks what is entered, and its refusal is shown.

import { html, segments, setData, setText } from "../lib/dom.js";
import { sentence } from "../lib/format.js";
import { prefer, preferences } from "../lib/preferences.js";
import { setup } from "../lib/server.js";
import { SYSTEMS, unitOf } from "../lib/units.js";

/** A line that tells how an action went. An action returns that line, or throws. */
export function outcomeLine() {
  const element = html("p.outcome", { role: "status" });
  function say(text, tone) {
    setText(element, text);
    setData(element, "tone", tone);
  }
  async function attempt(action) {
    say("Sending…");
    try {
      say((await action()) ?? "", "good");
    } catch (error) {
      say(error.message, "bad");
    }
    element.scrollIntoView({ block: "nearest" });
  }
  function button(label, action, classes = "") {
    const onclick = () => attempt(action);
    return html(`button${classes}`, { type: "button", disabled: setup.read_only, onclick }, label);
  }
  return { element, attempt, button };
}

/** `extras` are further [label, action] buttons. */
export function form(fields, label, submit, extras = []) {
  const outcome = outcomeLine();
  function onsubmit(event) {
    event.preventDefault();
    outcome.attempt(submit);
  }
  return html("form", { onsubmit, autocomplete: "off" },
    html("fieldset", { disabled: setup.read_only }, fields,
      html("div.actions", html("button.primary", label),
        extras.map((extra) => outcome.button(...extra)),
        setup.read_only && html("p.hint", "This screen is read-only."), outcome.element)));
}

export function labelled(label, control, hint) {
  return html("label.field", html("span", label), control, hint && html("small", hint));
}

/** A text box, because a number box silently reads "5,2" as 52 in some browsers. */
export function numberBox(name, unit, attributes = {}) {
  const input = html("input", { name, inputmode: "decimal", maxlength: 12, ...attributes });
  const text = () => input.value.trim().replace(",", ".");
  return { input, text, element: html("span.with-unit", input, html("span", unit)) };
}

/** One of the monitor's named values. `read()` gives what to send: null when empty. */
export function valueField(name, current) {
  const { label, categories, low, high } = setup.values[name];
  if (Object.keys(categories).length) {
    const input = html("select", { name }, html("option", { value: "" }, "Not known"),
      Object.entries(categories).map(([value, words]) => html("option", { value }, sentence(words[0]))));
    input.value = current ?? "";
    return { name, input, element: labelled(label, input), read: () => input.value || null };
  }
  const unit = unitOf(name);
  const { input, text, element } = numberBox(name, unit.name, {
    value: current === undefined ? "" : unit.text(current),
    placeholder: `${unit.text(low)} to ${unit.text(high)}`,
  });
  // The monitor converts the unit.
  const read = () => (text() ? `${text()} ${unit.name}` : null);
  return { name, input, element: labelled(label, element), read };
}

/** Sends only what was changed, so that an old value is not stamped as new. */
export function changeTracker(fields) {
  let saved = fields.map((field) => field.read());
  return async (send) => {
    const now = fields.map((field) => field.read());
    const changes = fields.flatMap(({ name }, i) => (now[i] === saved[i] ? [] : [[name, now[i]]]));
    if (!changes.length) return "Nothing was changed.";
    await send(Object.fromEntries(changes));
    saved = now;
    return "Saved.";
  };
}

export function unitSwitch(reopen) {
  return segments("Units", SYSTEMS, preferences.units, (units) => {
    prefer("units", units);
    reopen();
  });
}

/** A view that can be built only from the monitor's current state. */
export function whenConnected(bed, build) {
  const element = html("div", html("p.empty", "Waiting for the monitor…"));
  let built = false;
  function update() {
    if (built || !bed.vitals) return;
    element.replaceChildren(build(bed.vitals.bedside));
    built = true;
  }
  return { element, update };
}
