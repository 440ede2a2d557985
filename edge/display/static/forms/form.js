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
export function valueField(name) {
  const { label, categories, low, high } = setup.values[name];
  if (Object.keys(categories).length) {
    const input = html("select", { name }, html("option", { value: "" }, "Not known"),
      Object.entries(categories).map(([value, words]) => html("option", { value }, sentence(words[0]))));
    const read = () => input.value || null;
    return { name, input, element: labelled(label, input), read, written: String };
  }
  const unit = unitOf(name);
  const { input, text, element } = numberBox(name, unit.name,
    { placeholder: `${unit.text(low)} to ${unit.text(high)}` });
  // The monitor converts the unit.
  const read = () => (text() ? `${text()} ${unit.name}` : null);
  return { name, input, element: labelled(label, element), read, written: unit.text };
}

/** Ties fields to the monitor's values, which another screen may change at any time. */
export function changeTracker(fields) {
  const states = fields.map((field) => ({ field, heard: "", saved: "" }));
  const edited = ({ field, saved }) => field.input.value !== saved;

  /** Shows each new value, unless someone is typing over it. */
  function follow(values) {
    for (const state of states) {
      const { name, input, written } = state.field;
      const text = name in values ? written(values[name]) : "";
      if (text === state.heard) continue;
      if (!edited(state)) input.value = text;
      state.heard = state.saved = text;
    }
  }

  /** Sends only what was changed, so that an old value is not stamped as new. */
  async function save(send) {
    const changed = states.filter(edited);
    if (!changed.length) return "Nothing was changed.";
    const typed = changed.map(({ field }) => field.input.value);
    await send(Object.fromEntries(changed.map(({ field }) => [field.name, field.read()])));
    changed.forEach((state, index) => (state.saved = typed[index]));
    return "Saved.";
  }
  return { follow, save };
}

export function unitSwitch(reopen) {
  return segments("Units", SYSTEMS, preferences.units, (units) => {
    prefer("units", units);
    reopen();
  });
}

/** Shows `content` once the monitor is heard, and gives `follow` its state from then on. */
export function whenConnected(bed, content, follow) {
  const element = html("div", html("p.empty", "Waiting for the monitor…"));
  function update() {
    if (!bed.vitals) return;
    follow(bed.vitals.bedside);
    if (element.firstChild !== content) element.replaceChildren(content);
  }
  return { element, update };
}
