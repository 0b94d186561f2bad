// The r_max slider. While it is dragged, it moves its figures, its bar, the items at the cut and
// the marker of the Altair chart without the server; Python gets the value on release.

import { button, fill, h, setText } from "./dom.js";
import { number } from "./wording.js";

/**
 * @typedef {object} Data
 * @property {string} label
 * @property {string} param The name of the chart's parameter.
 * @property {number} steps
 * @property {number} step
 * @property {number} stamp Changes when Python moves the slider.
 * @property {string} display A Display, as JSON.
 */

/**
 * These mirror mlrej_ui/slider.py.
 * @typedef {string[] | string} Text One for each step, or the same for all.
 * @typedef {{ label: Text, values: string[], notes: Text, tone: string }} Figure
 * @typedef {{ label: string, counts: number[], tone: string }} Part
 * @typedef {object} Display
 * @property {Figure[]} benefit
 * @property {Text} caveat
 * @property {Part[]} bar
 * @property {Figure[]} figures
 * @property {Figure[]} more
 */

/** @typedef {{ element: HTMLElement, show: (step: number) => void }} Live */

/** Tells the page's other components where the slider is, with a "move" event. */
export const position = Object.assign(new EventTarget(), { step: 0 });

/** @type {WeakMap<ShadowRoot, Slider>} */
const sliders = new WeakMap();

/**
 * Only the slider that was last drawn or moved drives the chart. While a page reruns, Streamlit
 * can show an old slider beside the one that replaces it, at another position.
 * @type {{ input: HTMLInputElement, param: string } | undefined}
 */
let driver;

// A chart that is drawn later, or drawn again, starts from where the slider is.
new MutationObserver((changes) => {
  if (changes.some(addsChartInput)) moveChart();
}).observe(document.body, { childList: true, subtree: true });

/** @param {Streamlit.Component<Data>} component */
export default function ({ parentElement, data, setStateValue }) {
  const slider = sliders.get(parentElement) ?? new Slider(parentElement);
  sliders.set(parentElement, slider);
  slider.show(data, (step) => setStateValue("moved", { step, stamp: data.stamp }));
}

class Slider {
  #label = h("label", { for: "rate" });
  #input = h("input", { id: "rate", type: "range", min: 0 });
  #output = h("output", { for: "rate", "aria-hidden": "true" });
  #benefit = h("div", { class: "benefit", id: "benefit" });
  #caveat = h("span", { class: "muted" });
  #bar = h("div", { class: "division", "aria-hidden": "true" });
  #legend = h("p", { class: "legend" });
  #tiles = h("dl");
  #more = h("dl", { class: "more", hidden: true });
  #unfold = button("All the figures", "", () => this.#toggleMore(), { "aria-expanded": "false" });
  /** @type {number | undefined} */
  #stamp;

  /** @param {ShadowRoot} parent */
  constructor(parent) {
    this.#input.setAttribute("aria-describedby", "benefit");
    parent.append(
      h(
        "div",
        { class: "slider" },
        this.#benefit,
        h("div", { class: "row" }, this.#label, this.#output, this.#caveat),
        h("div", { class: "track" }, this.#bar, this.#input),
        this.#legend,
        h("div", { class: "figures" }, this.#tiles, this.#unfold),
        this.#more,
      ),
    );
  }

  /**
   * @param {Data} data
   * @param {(step: number) => void} onRelease
   */
  show(data, onRelease) {
    const input = this.#input;
    input.max = String(data.steps);
    if (this.#stamp !== data.stamp) input.valueAsNumber = data.step;
    this.#stamp = data.stamp;
    this.#label.textContent = data.label;
    /** @type {Display} */
    const { benefit, caveat, bar, figures, more } = JSON.parse(data.display);
    const parts = [
      ...place(this.#benefit, benefit.map(headline)),
      ...place(this.#bar, bar.map(barPart)),
      ...place(this.#legend, bar.map(legendEntry)),
      ...place(this.#tiles, figures.map(tile)),
      ...place(this.#more, more.map(tile)),
    ];
    this.#more.style.setProperty("--tiles", String(more.length));
    this.#unfold.hidden = !more.length;

    const followInput = () => {
      const step = input.valueAsNumber;
      const percent = `${Number(((100 * step) / data.steps).toFixed(1))}%`;
      this.#output.value = input.ariaValueText = percent;
      this.#bar.style.setProperty("--share", percent);
      setText(this.#caveat, textAt(caveat, step));
      for (const part of parts) part.show(step);
      document.body.classList.toggle("sliding", step !== data.step);
      driver = { input, param: data.param };
      moveChart();
      position.step = step;
      position.dispatchEvent(new Event("move"));
    };
    input.oninput = followInput;
    input.onchange = () => onRelease(input.valueAsNumber);
    followInput();
  }

  #toggleMore() {
    this.#more.hidden = !this.#more.hidden;
    this.#unfold.ariaExpanded = String(!this.#more.hidden);
  }
}

/**
 * @param {HTMLElement} parent
 * @param {Live[]} parts
 */
function place(parent, parts) {
  const elements = parts.map((part) => part.element);
  fill(parent, elements);
  return parts;
}

/** @type {(text: Text, step: number) => string} */
const textAt = (text, step) => (Array.isArray(text) ? text[step] : text);

/** @type {(tone: string) => HTMLElement | null} */
const swatch = (tone) => (tone ? h("i", { class: `swatch tone-${tone}` }) : null);

/**
 * @param {HTMLElement} element
 * @param {[HTMLElement, Text][]} texts Its parts, with what each says.
 * @returns {Live}
 */
function live(element, texts) {
  return {
    element,
    show(step) {
      for (const [part, text] of texts) setText(part, textAt(text, step));
    },
  };
}

/** @param {Figure} figure */
function headline({ label, values, notes, tone }) {
  const [value, words, note] = [h("b"), h("span"), h("small")];
  return live(h("p", {}, swatch(tone), value, " ", words, " ", note), [
    [value, values],
    [words, label],
    [note, notes],
  ]);
}

/** @param {Figure} figure */
function tile({ label, values, notes }) {
  const [name, value, note] = [h("dt"), h("dd", { class: "value" }), h("dd", { class: "muted" })];
  return live(h("div", {}, name, value, note), [
    [name, label],
    [value, values],
    [note, notes],
  ]);
}

/**
 * @param {Part} part
 * @returns {Live}
 */
function barPart({ label, counts, tone }) {
  const text = h("span");
  const element = h("span", { class: `tone-${tone}` }, text);
  return {
    element,
    show(step) {
      element.style.flexGrow = String(counts[step]);
      setText(text, `${number(counts[step])} ${label}`);
    },
  };
}

/** @param {Part} part */
function legendEntry({ label, counts, tone }) {
  const text = h("span");
  const texts = counts.map((n) => `${number(n)} ${label}`);
  return live(h("span", {}, swatch(tone), text), [[text, texts]]);
}

/** Vega draws a range input for the chart's parameter. It is hidden, and the slider sets it. */
function moveChart() {
  if (!driver?.input.isConnected) return;
  const { input, param } = driver;
  for (const bound of document.querySelectorAll(`.vega-bindings input[name="${param}"]`)) {
    if (bound instanceof HTMLInputElement && bound.value !== input.value) {
      bound.value = input.value;
      bound.dispatchEvent(new Event("input"));
    }
  }
}

/**
 * New text does not count: Vega writes the value beside its input, so a move of the chart would
 * set off another.
 * @param {MutationRecord} change
 */
function addsChartInput({ addedNodes }) {
  return [...addedNodes].some((node) => node instanceof Element && node.closest(".vega-bindings"));
}
