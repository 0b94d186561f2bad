// The Browse page's search box, order and filters. Every choice shows how many items it gives.

import { button, fill, h, setText } from "./dom.js";
import { SOURCES, STATUSES, number } from "./wording.js";

const ORDERS = {
  import: "In the order of import",
  newest: "Newest first",
  "least reliable": "Least reliable first",
  "most reliable": "Most reliable first",
};
const NOT_FILTERS = ["words", "order", "like", "probability_of", "phrase"];
const BANDS = { 0: "0–20%", 1: "20–40%", 2: "40–60%", 3: "60–80%", 4: "80–100%" };

/** @typedef {[value: string | number | boolean, name: string, count: number]} Choice */

export class Filters {
  /** @type {Browse.Query} */
  query = {};
  #likeName = "";

  /** @param {(countsOnly: boolean) => void} onChange */
  constructor(onChange) {
    this.onChange = onChange;
    /** @type {HTMLInputElement} */
    this.searchBox = h("input", {
      type: "search",
      placeholder: "Search words, IDs and labels",
      "aria-label": "Search",
      oninput: () => this.set({ words: this.searchBox.value }),
    });
    /** @type {HTMLInputElement} */
    this.phraseBox = h("input", {
      type: "search",
      class: "phrase",
      placeholder: "Describe a photo, such as “boats at dusk”",
      "aria-label": "Find photos by an English phrase",
      enterkeyhint: "search",
      onchange: () => this.#findPhrase(),
    });
    this.labelBox = h("input", {
      type: "search",
      placeholder: "Find a label",
      "aria-label": "Find a label to filter by",
      oninput: () => onChange(true),
    });
    /** @type {HTMLSelectElement} */
    this.order = h("select", { "aria-label": "Order", onchange: () => this.#chooseOrder() });
    this.groups = h("div");
    this.labels = h("div");
    const labels = h("section", {}, h("h2", {}, "Label"), this.labelBox, this.labels);
    this.element = h("nav", { class: "filters", "aria-label": "Filters" }, this.groups, labels);
    // In a narrow window the filters take the items' place while they are open.
    /** @type {HTMLButtonElement} */
    this.opener = button("Filters", "", () => this.#toggle(), { class: "opener" });
    this.#drawOpener();
    this.#drawOrders();
  }

  /** @param {Browse.Query} change */
  set(change) {
    this.query = { ...this.query, ...change };
    this.#drawOrders();
    this.onChange(false);
  }

  /**
   * List all the items, those most like this one first.
   * @param {number} row
   * @param {string} name
   */
  showLike(row, name) {
    this.#likeName = name;
    this.searchBox.value = "";
    this.query = {};
    this.set({ order: "likeness", like: row });
  }

  /** @param {Browse.Found} found */
  show({ counts, labels, names }) {
    this.#drawOpener();
    const focused = this.element.querySelector("[data-choice]:focus")?.getAttribute("data-choice");
    /** @type {(filter: string, titles: Record<string, string>, numeric?: boolean) => Choice[]} */
    const choices = (filter, titles, numeric = false) =>
      Object.entries(counts[filter]).map(([key, n]) => [
        numeric ? Number(key) : key,
        titles[key] ?? (key || "You"),
        n,
      ]);
    fill(
      this.groups,
      h(
        "section",
        {},
        h("h2", {}, "Status"),
        this.#buttons("status", choices("status", STATUSES)),
        this.#buttons("flagged", [[true, "Flagged", counts.flagged[""]]]),
        this.#buttons("changed", [[true, "Changed since import", counts.changed[""]]]),
      ),
      h(
        "section",
        { class: "menus" },
        this.#menu("source", "Source of a label", choices("source", SOURCES)),
        this.#menu("reliability", "Reliability", choices("reliability", BANDS, true)),
        this.#menu("batch", "Batch", choices("batch", names.batch, true)),
        this.#menu("import_", "Import", choices("import_", names.import_, true)),
        this.#menu("person", "Person", choices("person", {})),
      ),
    );
    const { label } = this.query;
    /** @type {Choice[]} */
    const listed = labels.map(([name, n]) => [name, name, n]);
    if (label && !labels.some(([name]) => name === label)) listed.unshift([label, label, NaN]);
    fill(this.labels, this.#buttons("label", listed));
    for (const each of this.element.querySelectorAll("[data-choice]")) {
      if (each instanceof HTMLElement && each.dataset.choice === focused) each.focus();
    }
  }

  /**
   * @param {keyof Browse.Query} filter
   * @param {Choice[]} choices
   */
  #buttons(filter, choices) {
    const offered = choices.filter(([value, , n]) => n !== 0 || this.query[filter] === value);
    return offered.map(([value, name, n]) => {
      const on = this.query[filter] === value;
      const onclick = () => this.set({ [filter]: on ? undefined : value });
      return h(
        "button",
        {
          type: "button",
          "aria-pressed": String(on),
          "data-choice": `${filter} ${value}`,
          onclick,
        },
        h("span", { dir: "auto" }, name),
        h("span", { class: "muted" }, Number.isNaN(n) ? "" : number(n)),
      );
    });
  }

  /**
   * @param {keyof Browse.Query} filter
   * @param {string} title
   * @param {Choice[]} choices
   */
  #menu(filter, title, choices) {
    const offered = choices.filter(([value, , n]) => n > 0 || this.query[filter] === value);
    if (!offered.length) return null;
    const options = offered.map(([value, name, n]) =>
      h("option", { selected: this.query[filter] === value }, `${name} (${number(n)})`),
    );
    const chosen = this.query[filter] !== undefined;
    const menu = h("select", { "aria-label": title, "data-choice": filter });
    menu.classList.toggle("chosen", chosen);
    fill(menu, h("option", {}, `${title}: any`), options);
    menu.onchange = () => this.set({ [filter]: offered[menu.selectedIndex - 1]?.[0] });
    return menu;
  }

  #toggle() {
    this.element.classList.toggle("open");
    this.#drawOpener();
  }

  #drawOpener() {
    const isOpen = this.element.classList.contains("open");
    const filters = Object.entries(this.query).filter(([name]) => !NOT_FILTERS.includes(name));
    const chosen = filters.filter(([, value]) => value !== undefined).length;
    const closedText = chosen ? `Filters (${chosen})` : "Filters";
    setText(this.opener, isOpen ? "Show items" : closedText);
    this.opener.ariaExpanded = String(isOpen);
  }

  #drawOrders() {
    const { order = "import", label, probability_of, like, phrase } = this.query;
    const options = Object.entries(ORDERS).map(([value, text]) =>
      h("option", { value, selected: value === order }, text),
    );
    for (const name of new Set([label, probability_of])) {
      if (!name) continue;
      const selected = order === "probability" && name === probability_of;
      const attributes = { value: "probability", "data-label": name, selected };
      options.push(h("option", attributes, `Likeliest “${name}” first`));
    }
    if (phrase) {
      const attributes = { value: "phrase", selected: order === "phrase" };
      options.push(h("option", attributes, `Most like “${phrase}”`));
    }
    const likeness = { value: "likeness", selected: order === "likeness" };
    fill(this.order, options, like ? h("option", likeness, `Most like “${this.#likeName}”`) : null);
  }

  #findPhrase() {
    const phrase = this.phraseBox.value.trim();
    this.set({ phrase, order: phrase ? "phrase" : "import" });
  }

  #chooseOrder() {
    const probability_of = this.order.selectedOptions[0].dataset.label ?? this.query.probability_of;
    this.set({ order: this.order.value, probability_of });
  }
}
