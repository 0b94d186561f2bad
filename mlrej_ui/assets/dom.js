// Building elements. Strings become text nodes, so users' text is never read as markup.

export function h(name, attributes = {}, ...children) {
  const element = document.createElement(name);
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element[key] = value;
    else if (value !== false && value != null)
      element.setAttribute(key, value === true ? "" : value);
  }
  fill(element, ...children);
  return element;
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat().filter(Boolean));
}

export function button(text, key, onclick, attributes = {}) {
  return h("button", { type: "button", onclick, ...attributes }, text, key && h("kbd", {}, key));
}

// A screen reader announces a status whenever it is written, even with the same words.
export function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

const numbers = new Intl.NumberFormat("en");
export const number = (n) => numbers.format(n);
export const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
export const nameOf = (card) => card.title || `Item ${card.id}`;
export const listed = (labels) => labels.join("; ") || "No label applies";

export async function getJson(address, signal) {
  const response = await fetch(address, { signal });
  if (!response.ok) throw new Error((await response.json()).error);
  return response.json();
}
