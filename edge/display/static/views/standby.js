import { outcomeLine } from "../forms/form.js";
import { card, html } from "../lib/dom.js";
import { duration } from "../lib/format.js";

const CHOICES_S = [300, 900, 1800, 3600];

export function standbyView(bed, { home }) {
  const outcome = outcomeLine();
  const send = (action, fields) => async () => {
    await bed.command(action, fields);
    location.hash = home;
  };
  const resume = outcome.button("Resume now", send("resume"), ".primary");
  return {
    element: card("While the patient is off the sensors",
      html("p.hint", "For a wash or a trip to the toilet. Loose sensors, breathing, temperature and the",
        " ordinary heart rate limits raise nothing. A fall, a dangerous rhythm or a low SpO2 still does,",
        " on any sensor that is worn. All alarms come back 30 s after the sensors are back on,",
        " or at the latest after:"),
      html("div.actions",
        CHOICES_S.map((seconds) => outcome.button(duration(seconds), send("standby", { seconds }))), resume),
      outcome.element),
    update: () => (resume.hidden = bed.alarms?.silence !== "standby"),
  };
}
