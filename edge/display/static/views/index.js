// Every view of a bed but the main one. create(bed, {home, shell, reopen}) gives {element, update?}.

import { admissionForm } from "../forms/admission.js";
import { cuffView } from "../forms/cuff.js";
import { exerciseView } from "../forms/exercise.js";
import { limitsForm } from "../forms/limits.js";
import { patientForm } from "../forms/patient.js";
import { readingsForm } from "../forms/readings.js";
import { symptomsForm } from "../forms/symptoms.js";
import { html } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { alarmsView } from "./alarms.js";
import { assessmentView } from "./assessment.js";
import { deviceView } from "./device.js";
import { handoverView } from "./handover.js";
import { screenView } from "./screen.js";
import { standbyView } from "./standby.js";
import { trendsView } from "./trends.js";

const IN_MENU = {
  standby: { title: "Standby", icon: "standby", create: standbyView },
  handover: { title: "Handover", icon: "handover", create: handoverView },
  symptoms: { title: "Symptoms and notes", icon: "symptom", create: symptomsForm },
  cuff: { title: "Blood pressure", icon: "cuff", create: cuffView },
  readings: { title: "Enter readings", icon: "pencil", create: readingsForm },
  limits: { title: "Alarm limits", icon: "limits", create: limitsForm },
  patient: { title: "Patient", icon: "person", create: patientForm },
  exercise: { title: "Exercise test", icon: "exercise", create: exerciseView },
  admission: { title: "Admit or discharge", icon: "admission", create: admissionForm },
  screen: { title: "Screen and sound", icon: "screen", create: screenView },
  device: { title: "Device", icon: "device", create: deviceView },
};

function menuView(_, { home }) {
  const links = Object.entries(IN_MENU).map(([name, view]) =>
    html("a", { href: `${home}/${name}` }, icon(view.icon), view.title));
  return { element: html("div.menu", links) };
}

export const VIEWS = {
  trends: { title: "Trends", icon: "trends", create: trendsView },
  alarms: { title: "Alarms", icon: "bell", create: alarmsView },
  assessment: { title: "Assessment", icon: "assessment", create: assessmentView },
  menu: { title: "Menu", icon: "menu", create: menuView },
  ...IN_MENU,
};
