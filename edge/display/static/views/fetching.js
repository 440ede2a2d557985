import { html, replace } from "../lib/dom.js";

const RETRY_MS = 3000;

/**
 * An element filled from the device's history, and again every `everyMs`.
 * Call `update` often; `reload` is for when the question has changed.
 */
export function fetching(load, render, everyMs) {
  const element = html("div");
  let [due, latest] = [0, 0];

  async function update() {
    if (performance.now() < due) return;
    due = Infinity;
    const turn = ++latest;
    const [content, wait] = await load().then(
      (answer) => [render(answer), everyMs],
      (error) => [html("p.empty", error.message), RETRY_MS]);
    if (turn !== latest) return;
    if (content !== element.firstChild) replace(element, content);
    due = performance.now() + wait;
  }

  function reload() {
    due = 0;
    return update();
  }

  replace(element, html("p.empty", "Asking the monitor…"));
  return { element, update, reload };
}
