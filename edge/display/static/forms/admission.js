import { card, html } from "../lib/dom.js";
import { form, labelled } from "./form.js";

const FRESH_START = "No reading, limit or entered value passes to the next person.";

export function admissionForm(bed) {
  const name = html("input", { name: "person", required: true, maxlength: 40, autocapitalize: "off",
    pattern: "[A-Za-z0-9][A-Za-z0-9_.\\-]*", title: "Letters, digits, _ . and -" });
  // Both end the present person's alarms, so neither may be one stray touch.
  const sure = () => html("label.tick", html("input", { type: "checkbox", required: true }),
    `${bed.person} is no longer on this monitor`);
  const admit = card("Admit", html("p.hint", `Use a pseudonym, not a name. ${FRESH_START}`),
    form([labelled("Pseudonym", name), bed.person && sure()], "Admit",
      () => bed.command("admit", { person: name.value })));
  const discharge = bed.person && card(`Discharge ${bed.person}`,
    html("p.hint", "Their record stays in the log. Their alarms end, and the limits go back to the defaults."),
    form(sure(), "Discharge", () => bed.command("discharge")));
  return { element: html("div.columns", discharge, admit) };
}
