// NEWS2, as the monitor scored it.

import { card, html, table } from "../lib/dom.js";
import { DASHES } from "../lib/format.js";
import { setup } from "../lib/server.js";
import { labelOf } from "../lib/units.js";

const RESPONSES = {
  low: ["Low", "Repeat in 4 to 6 hours."],
  "low-medium": ["Low to medium", "One sign scores 3. Repeat hourly, and get a medical review."],
  medium: ["Medium", "Repeat hourly, and get an urgent medical review."],
  high: ["High", "Get emergency help, and watch without a break."],
};
const URGENT_TOTAL = 5;

function verdict({ total, band, points }) {
  if (band === "low" && total === 0) return ["Low", "Repeat within 12 hours."];
  if (band) return RESPONSES[band];
  // What is missing can only add to the score.
  const worrying = total >= URGENT_TOTAL || Object.values(points).includes(3);
  return ["Incomplete", worrying ? "What is known already calls for a medical review."
    : "The true score may be higher."];
}

const label = (name) => (name === "temperature" ? labelOf(name) : setup.vitals[name]?.label ?? labelOf(name));

export function news2Card(news2, home) {
  if (!news2) return card("NEWS2 early warning score", html("p.score", DASHES), html("p.hint", "No data"));
  const { total, band, points, missing } = news2;
  const [level, response] = verdict(news2);
  return card("NEWS2 early warning score",
    html("p.score", { "data-band": band }, missing.length ? `≥ ${total}` : total,
      html("span", band && missing.length ? `${level}, incomplete` : level)),
    html("p", response),
    table(["Sign", "Points"], [
      ...Object.entries(points).map(([name, score]) => [label(name), String(score)]),
      ...missing.map((name) => [label(name), html("a", { href: `${home}/readings` }, "Missing or old")]),
    ]),
    html("p.hint", "Not for under-16s or in pregnancy."));
}
