// A guided reading with a hand pump, and the sensor's check against the pump's dial.

import { tile } from "../bed/tile.js";
import { card, html, setData, setText } from "../lib/dom.js";
import { DASHES } from "../lib/format.js";
import { setup } from "../lib/server.js";
import { reasonText } from "../lib/units.js";
import { form, labelled, numberBox } from "./form.js";

const FULL_SCALE_MMHG = 300;
const ADVICE = {
  pump: "Keep pumping",
  release: "Let it down slowly, and keep still",
  slower: "Too fast: close the valve a little",
  faster: "Too slow: open the valve a little",
  open: "Open the valve fully",
};

export const cuffAdvice = (guidance) => ADVICE[guidance] ?? guidance;

function instruction(bedside) {
  if (!bedside) return "No data";
  if (bedside.cuff_guidance) return cuffAdvice(bedside.cuff_guidance);
  if (bedside.cuff_mmhg === null) return "No cuff sensor is working";
  if (bedside.cuff_declined) return `No reading: ${reasonText(bedside.cuff_declined).toLowerCase()}`;
  return bedside.cuff_needs_check ? "First check the sensor, below" : "Close the valve and pump";
}

function dialCheck(bed) {
  const { lowest, tolerance } = setup.cuff_check;
  const dial = numberBox("dial_mmhg", "mmHg", { required: true });
  async function check() {
    const pressure = Number(dial.text());
    if (!Number.isFinite(pressure)) throw new Error("The dial's pressure must be a number.");
    await bed.command("check_cuff", { dial_mmhg: pressure });
    return `The sensor agrees with the dial, and is trusted up to ${pressure} mmHg. Open the valve.`;
  }
  return html("details.card", html("summary", "Check the sensor against the pump's dial"),
    html("p.hint", `A BMP180 gives no reading until it agrees with the dial within ${tolerance} mmHg.`,
      " Wrap the cuff round a bottle, not an arm. Pump above the highest pressure that you expect",
      ` to read, and at least to ${lowest}. Hold it there.`),
    form(html("div.fields", labelled("The dial shows", dial.element)), "Check", check));
}

export function cuffView(bed, { home }) {
  const [pressure, advice] = [html("span.number"), html("p.advice", { role: "status" })];
  const gauge = html("progress", { max: FULL_SCALE_MMHG, value: 0, "aria-label": "Cuff pressure" });
  const result = tile("systolic");
  const check = dialCheck(bed);
  const element = html("div",
    html("div.columns",
      card("In the cuff", html("div.gauge", pressure, html("span.unit", "mmHg")), gauge, advice),
      card(null, result.element,
        html("p.hint", "Rest for five minutes first. Put the cuff on the bare upper arm without the",
          " finger probe, level with the heart. Let it down 2 to 3 mmHg a second. ",
          html("a", { href: `${home}/readings` }, "Or enter a reading by hand.")))),
    check);

  function update() {
    const bedside = bed.vitals?.bedside;
    const now = bedside?.cuff_mmhg ?? null;
    setText(pressure, now === null ? DASHES : String(Math.max(0, Math.round(now))));
    gauge.value = now ?? 0;
    setText(advice, instruction(bedside));
    setData(advice, "guidance", bedside?.cuff_guidance);
    result.update(bed, !bedside);
    if (bedside?.cuff_needs_check) check.open = true;
  }
  return { element, update };
}
