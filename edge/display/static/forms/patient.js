// What is known about the patient, for the assessment.

import { card, html, setText } from "../lib/dom.js";
import { changeTracker, form, labelled, unitSwitch, valueField, whenConnected } from "./form.js";

const QUESTIONS = [
  "Is it a tight feeling behind the breastbone, or in the neck, jaw, shoulder or arm?",
  "Does exertion or emotional stress bring it on?",
  "Is it gone within 5 minutes of rest or a nitrate?",
];
// By the number of yeses.
const KINDS = ["non-anginal", "non-anginal", "atypical", "typical"];
const GROUPS = {
  Person: ["age", "sex"],
  "Blood tests": ["cholesterol", "fasting_sugar"],
  "From a clinic": ["resting_ecg", "max_heart_rate", "exercise_angina", "st_depression",
    "spo2_scale", "diagnosis"],
};

/** Three questions that fill in the kind of chest pain. */
function chestPainQuestions(kind) {
  const answers = QUESTIONS.map((_, index) => html("select", { name: `question${index + 1}`, onchange },
    ["", "Yes", "No"].map((value) => html("option", { value }, value || "–"))));
  const verdict = html("p.hint");
  function onchange() {
    if (answers.some((answer) => !answer.value)) return;
    const word = KINDS[answers.filter((answer) => answer.value === "Yes").length];
    [...kind.options].find((option) => option.text.toLowerCase() === word).selected = true;
    setText(verdict, `These answers make it ${word}.`);
  }
  return html("div.questions", QUESTIONS.map((text, index) => labelled(text, answers[index])), verdict);
}

export function patientForm(bed, { reopen }) {
  const fields = [];
  function field(name) {
    fields.push(valueField(name));
    return fields.at(-1);
  }
  const [person, blood, clinic] = Object.entries(GROUPS).map(([title, names]) =>
    card(title, html("div.fields", names.map((name) => field(name).element))));
  const pain = field("chest_pain");
  const painCard = card("Chest pain in recent months",
    html("div.fields", pain.element),
    html("p.hint", "If there has been any, answer all three. For pain now, call for help."),
    chestPainQuestions(pain.input));
  const { follow, save } = changeTracker(fields);
  const cards = [html("div.columns", person, blood), painCard, clinic];
  const content = html("div", unitSwitch(reopen), form(cards, "Save",
    () => save((changed) => bed.command("enter", { values: changed }))));
  return whenConnected(bed, content, ({ values }) => follow(values));
}
