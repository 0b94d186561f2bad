// The search box. While it holds anything, Enter acts on the highlighted result and nothing else.

import { fill, h, write } from "./dom.js";

const RESULTS = 6;
const LONGEST_NAME = 1000;

export class LabelSearch {
  #names = [];
  #at = 0;

  /** `choices` says what is ticked, and is told what to toggle. */
  constructor(vocabulary, choices) {
    Object.assign(this, { vocabulary, choices });
    this.input = h("input", {
      type: "text",
      role: "combobox",
      placeholder: "Type to find any label",
      autocomplete: "off",
      spellcheck: "false",
      maxlength: LONGEST_NAME,
      "aria-label": "Find a label",
      "aria-controls": "results",
      "aria-expanded": "false",
      oninput: () => this.refresh(),
    });
    this.list = h("div", { id: "results", role: "listbox", "aria-label": "Labels found" });
    this.hint = h("p", { class: "muted", role: "status" });
    this.panel = h("div", { class: "results", hidden: true }, this.list, this.hint);
    this.element = h("div", { class: "search" }, this.input, this.panel);
  }

  get active() {
    return this.input.value !== "";
  }

  clear() {
    if (!this.active) return;
    this.input.value = "";
    this.refresh();
  }

  /** Returns whether the key was one of ours. */
  press({ key }) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[key];
    if (step) this.#point((this.#at + step + this.#names.length) % this.#names.length);
    else if (key === "Enter") this.#choose(this.#at);
    else if (key === "Escape") this.clear();
    else return false;
    return true;
  }

  refresh() {
    const query = this.input.value.trim().replace(/\s+/g, " ");
    const { labels, closed } = this.vocabulary;
    const found = query && labels ? this.vocabulary.search(query, RESULTS) : [];
    const options = found.map(({ label, spelling }) => ({
      name: label.name,
      details: [
        spelling !== label.name && `for “${spelling}”`,
        label.broader.length && `broader: ${label.broader.join("; ")}`,
      ].filter(Boolean),
      note: label.note,
    }));
    if (query && labels && !closed && !found[0]?.exact) {
      options.push({ name: query, details: ["Add this as a new label"], isNew: true });
    }
    this.#names = options.map((option) => option.name);
    fill(
      this.list,
      options.map((option, n) => this.#option(option, n)),
    );
    this.list.hidden = !options.length;
    this.panel.hidden = !this.active;
    this.input.ariaExpanded = options.length > 0;
    const nothing = labels
      ? "No label matches, and the vocabulary is closed."
      : "Loading the labels…";
    write(
      this.hint,
      `${options.length ? "" : query ? nothing : "Go on typing."} Esc closes the search.`,
    );
    this.#point(0);
  }

  #option({ name, details, note, isNew }, n) {
    const action = this.choices.has(name) ? "untick" : isNew ? "add" : "tick";
    return h(
      "div",
      { role: "option", id: `result-${n}`, onclick: () => this.#choose(n) },
      h("span", { class: "name", dir: "auto" }, name),
      h("span", { class: "action" }, action, h("kbd", {}, "Enter")),
      details.length > 0 && h("span", { class: "muted" }, details.join(" · ")),
      note && h("span", { class: "muted note" }, note),
    );
  }

  #point(at) {
    this.#at = at;
    [...this.list.children].forEach((option, n) => (option.ariaSelected = n === at));
    const option = this.list.children[at];
    if (option) this.input.setAttribute("aria-activedescendant", option.id);
    else this.input.removeAttribute("aria-activedescendant");
    if (at) option?.scrollIntoView({ block: "nearest" });
  }

  #choose(at) {
    const name = this.#names[at];
    if (name === undefined) return;
    this.clear();
    this.choices.toggle(name);
  }
}
