// The search box. While it holds anything, Enter acts on the highlighted result and nothing else.

import { button, fill, h, setText } from "./dom.js";
import { fold } from "./fold.js";
import { usingTouch } from "./screen.js";

/**
 * @import { Choices } from "./choices.js"
 * @import { Vocabulary } from "./vocabulary.js"
 */

/** @typedef {{ name: string, details: string[], note: string, isNew: boolean }} Result */

export const SUBDIVIDE_KEY = ">";
const DASHES = "--";
const MAX_RESULTS = 6;
const MAX_NAME_LENGTH = 1000;

export class LabelSearch {
  /** @type {Result[]} */
  #results = [];
  #highlighted = 0;
  /** The heading whose subdivisions are being changed, which the chosen result replaces. */
  #replaced = "";

  /**
   * @param {Vocabulary} vocabulary
   * @param {Pick<Choices, "isTicked" | "toggle">} choices Where a chosen label is ticked.
   */
  constructor(vocabulary, choices, { verb = "tick", allowNew = true } = {}) {
    this.verb = verb;
    this.allowNew = allowNew;
    this.vocabulary = vocabulary;
    this.choices = choices;
    this.input = h("input", {
      type: "text",
      role: "combobox",
      placeholder: "Type to find any label",
      autocomplete: "off",
      autocapitalize: "off",
      spellcheck: "false",
      maxlength: MAX_NAME_LENGTH,
      "aria-label": "Find a label",
      "aria-controls": "results",
      "aria-expanded": "false",
      oninput: () => this.refresh(),
    });
    this.list = h("div", { id: "results", role: "listbox", "aria-label": "Labels found" });
    this.hint = h("p", { class: "muted", role: "status" });
    const close = button("Close the search", "Esc", () => this.clear(), { tabindex: -1 });
    this.panel = h("div", { class: "results", hidden: true }, this.list, this.hint, close);
    this.element = h("div", { class: "search" }, this.input, this.panel);
  }

  /** @returns {boolean} */
  get active() {
    return this.input.value !== "";
  }

  /**
   * Start a search for another subdivision of this heading.
   * @param {string | undefined} name
   */
  subdivide(name) {
    if (!name) return;
    this.#replaced = name;
    this.input.value = name + DASHES;
    this.input.focus({ preventScroll: true });
    this.refresh();
  }

  clear() {
    if (!this.active) return;
    this.input.value = "";
    // This puts away the keyboard on the screen.
    if (usingTouch()) this.input.blur();
    this.refresh();
  }

  /**
   * Returns whether the key was handled.
   * @param {KeyboardEvent} event
   */
  press({ key }) {
    if (key === "ArrowDown") this.#moveHighlight(1);
    else if (key === "ArrowUp") this.#moveHighlight(-1);
    else if (key === "Enter") this.#choose(this.#highlighted);
    else if (key === "Escape") this.clear();
    else if (key === "Backspace") return this.#dropSubdivision();
    else return false;
    return true;
  }

  /** At the dashes, Backspace takes back the whole subdivision before them. */
  #dropSubdivision() {
    const { value, selectionStart } = this.input;
    const [stem, typed] = atLastDashes(value);
    const [shorter] = atLastDashes(stem);
    if (!this.#replaced || typed || !shorter || selectionStart !== value.length) return false;
    this.input.value = shorter + DASHES;
    this.refresh();
    return true;
  }

  refresh() {
    if (!this.active) this.#replaced = "";
    const query = this.input.value.trim().replace(/\s+/g, " ");
    this.#results = this.#find(query);
    const options = this.#results.map((result, n) => this.#option(result, n));
    const found = options.length > 0;
    fill(this.list, options);
    this.list.hidden = !found;
    this.panel.hidden = !this.active;
    this.input.ariaExpanded = String(found);
    const replacing = this.choices.isTicked(this.#replaced) ? `Replaces “${this.#replaced}”.` : "";
    const hint = found ? replacing : this.#whyNothingFound(query);
    setText(this.hint, hint);
    this.panel.scrollTop = 0;
    this.#highlight(0);
  }

  /** @param {string} query */
  #find(query) {
    if (!query || !this.vocabulary.labels) return [];
    const matches = this.vocabulary.search(query, MAX_RESULTS);
    const results = matches.map(({ label, spelling }) => {
      const details = [];
      if (spelling !== label.name) details.push(`for “${spelling}”`);
      if (label.broader.length) details.push(`broader: ${label.broader.join("; ")}`);
      return { name: label.name, details, note: label.note, isNew: false };
    });
    if (matches.at(0)?.exact) return results;
    const [stem, typed] = atLastDashes(query);
    const mayAdd = this.allowNew && !this.vocabulary.closed;
    const others = mayAdd && stem ? this.#composed(stem, typed) : [];
    if (this.#replaced && !typed && stem !== this.#replaced) {
      const isNew = !this.vocabulary.labels.has(stem);
      const shorter = { name: stem, details: ["With no further subdivision"], note: "", isNew };
      if (stem && (mayAdd || !isNew)) others.unshift(shorter);
    }
    const exact = others.filter(({ name }) => fold(name) === fold(query));
    const all = [...new Set([...exact, ...results, ...others])];
    const isUnfinished = this.#replaced && !typed;
    if (mayAdd && !exact.length && !isUnfinished) {
      all.push({ name: query, details: ["Add this as a new label"], note: "", isNew: true });
    }
    return all;
  }

  /**
   * New headings, made of `stem` and a subdivision that other labels have.
   * @param {string} stem
   * @param {string} typed
   * @returns {Result[]}
   */
  #composed(stem, typed) {
    return this.vocabulary
      .subdivisions(typed, MAX_RESULTS)
      .filter((subdivision) => !stem.endsWith(DASHES + subdivision))
      .map((subdivision) => stem + DASHES + subdivision)
      .filter((name) => !this.vocabulary.labels?.has(name))
      .map((name) => ({ name, details: ["A new heading"], note: "", isNew: true }));
  }

  /** @param {string} query */
  #whyNothingFound(query) {
    if (!query) return "Go on typing.";
    if (!this.vocabulary.labels) return "Loading the labels…";
    return this.allowNew ? "No label matches, and the vocabulary is closed." : "No label matches.";
  }

  /**
   * @param {Result} result
   * @param {number} position
   */
  #option({ name, details, note, isNew }, position) {
    let action = isNew ? "add" : this.verb;
    if (this.choices.isTicked(name)) action = this.#replaced ? "keep" : "untick";
    return h(
      "div",
      { role: "option", id: `result-${position}`, onclick: () => this.#choose(position) },
      h("span", { class: "name", dir: "auto" }, name),
      h("span", { class: "action" }, action, h("kbd", {}, "Enter")),
      details.length > 0 && h("span", { class: "muted" }, details.join(" · ")),
      note && h("span", { class: "muted note" }, note),
    );
  }

  /** @param {1 | -1} step */
  #moveHighlight(step) {
    const total = this.#results.length;
    if (total) this.#highlight((this.#highlighted + step + total) % total);
  }

  /** @param {number} position */
  #highlight(position) {
    this.#highlighted = position;
    const options = [...this.list.children];
    for (const [n, each] of options.entries()) each.ariaSelected = String(n === position);
    const option = options.at(position);
    if (option) this.input.setAttribute("aria-activedescendant", option.id);
    else this.input.removeAttribute("aria-activedescendant");
    if (position > 0) option?.scrollIntoView({ block: "nearest" });
  }

  /** @param {number} position */
  #choose(position) {
    const result = this.#results.at(position);
    if (!result) return;
    const { choices } = this;
    const replaced = this.#replaced;
    this.clear();
    if (replaced !== result.name && choices.isTicked(replaced)) choices.toggle(replaced);
    if (!replaced || !choices.isTicked(result.name)) choices.toggle(result.name);
  }
}

/**
 * What stands before the dashes that were typed last, and what has been typed since.
 * @param {string} text
 */
function atLastDashes(text) {
  const at = text.lastIndexOf(DASHES);
  return at < 0 ? ["", text] : [text.slice(0, at).trim(), text.slice(at + DASHES.length).trim()];
}
