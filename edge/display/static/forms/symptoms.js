import { card, html } from "../lib/dom.js";
import { clockTime, sentence } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { setup } from "../lib/server.js";
import { form, labelled, outcomeLine } from "./form.js";

const recorded = (what) => `${what} recorded at ${clockTime(Date.now() / 1000)}.`;

/** The call for help shows first, and whether or not the monitor takes the note. */
export function chestPainButton(bed, outcome) {
  function onclick() {
    bed.chestPain = true;
    outcome.attempt(async () => {
      await bed.command("note", { symptom: "chest_pain" });
      return recorded("Chest pain");
    });
  }
  return html("button.urgent", { onclick }, icon("phone"), "Chest pain now");
}

export function symptomsForm(bed) {
  const outcome = outcomeLine();
  const buttons = setup.symptoms.filter((symptom) => symptom !== "chest_pain").map((symptom) =>
    outcome.button(sentence(symptom), async () => {
      await bed.command("note", { symptom });
      return recorded(sentence(symptom));
    }));
  const text = html("textarea", { name: "note", rows: 2, maxlength: 1000, required: true });
  async function addNote() {
    await bed.command("note", { text: text.value });
    text.value = "";
    return recorded("Note");
  }
  return {
    element: html("div",
      card("Felt now", html("div.actions", chestPainButton(bed, outcome), buttons), outcome.element),
      card(null, form(labelled("Note", text), "Add the note", addNote))),
  };
}
