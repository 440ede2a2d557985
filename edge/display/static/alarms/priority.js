import { html } from "../lib/dom.js";
import { setup } from "../lib/server.js";

export const rank = (priority) => setup.ranks[priority] ?? 0;

export function gravest(priorities) {
  return priorities.reduce((worst, each) => (rank(each) > rank(worst) ? each : worst), null);
}

export const byGravity = (a, b) => rank(b.priority) - rank(a.priority);

/** One to three marks, so that a priority never rests on colour alone. */
export const marks = (priority) => "!".repeat(rank(priority));

export function badge(priority) {
  return html("span.priority", { "data-priority": priority, "aria-label": `${priority} priority` },
    marks(priority));
}
