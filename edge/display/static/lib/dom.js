// Builds elements. Strings always become text, never markup.

const SVG = "http://www.w3.org/2000/svg";

function fill(element, classes, attributes, children) {
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  element.append(...shown(children));
  return element;
}

const shown = (children) => children.flat(Infinity).filter((child) => child || child === 0);

function builder(create) {
  return (selector, ...rest) => {
    const [tag, ...classes] = selector.split(".");
    const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
    return fill(create(tag), classes, attributes, rest);
  };
}

/** html("button.primary", { onclick }, "Save") */
export const html = builder((tag) => document.createElement(tag));
export const svg = builder((tag) => document.createElementNS(SVG, tag));

export function replace(parent, ...children) {
  parent.replaceChildren(...shown(children));
}

/** Leaves an unchanged text alone, which spares the browser a layout. */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export function setData(element, name, value) {
  if (!value) delete element.dataset[name];
  else if (element.dataset[name] !== value) element.dataset[name] = value;
}

/** A function that redraws `parent` only when its arguments differ from the last call's. */
export function redrawing(parent, render) {
  let last;
  return (...facts) => {
    const key = JSON.stringify(facts);
    if (key !== last) replace(parent, render(...facts));
    last = key;
  };
}

export function card(title, ...children) {
  return html("section.card", title && html("h2", title), children);
}

export function table(headings, rows) {
  return html(
    "table",
    html("thead", html("tr", headings.map((text) => html("th", text)))),
    html("tbody", rows.map((cells) => html("tr", cells.map((cell) => html("td", cell))))),
  );
}

/** A row of buttons of which one is down. `options` is [[value, label], …]. */
export function segments(label, options, chosen, choose) {
  const buttons = options.map(([value, text]) =>
    html("button", { type: "button", "aria-pressed": String(value === chosen), onclick }, text),
  );
  function onclick({ currentTarget }) {
    for (const button of buttons) button.ariaPressed = String(button === currentTarget);
    choose(options[buttons.indexOf(currentTarget)][0]);
  }
  return html("div.segments", { role: "group", "aria-label": label }, buttons);
}
