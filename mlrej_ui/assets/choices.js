// An item's labels as a list of tick boxes. A row never moves or vanishes once it is there.

import { fill, h } from "./dom.js";
import { Stopwatch } from "./stopwatch.js";

const DIGITS = 9;
const ONE_COLUMN = 9;

/** Her work on one card so far. `ticked` defaults to the likely suggestions. */
export function newDraft(card, ticked) {
  const suggested = card.suggestions.filter(([, , likely]) => likely).map(([name]) => name);
  return {
    suggested,
    rows: [...new Set([...card.suggestions.map(([name]) => name), ...(ticked ?? [])])],
    scores: new Map(card.suggestions),
    ticked: new Set(ticked ?? suggested),
    none: ticked?.length === 0,
    touched: false,
    stopwatch: new Stopwatch(),
  };
}

export class Choices {
  /** `onChange()` follows a tick; `onPoint(name)` follows the mouse or the focus. */
  constructor(vocabulary, onChange, onPoint) {
    Object.assign(this, { vocabulary, onChange, onPoint });
    this.list = h("div", { class: "rows" });
    this.none = this.#row("No label applies", "0", () => this.toggleNone());
    this.none.classList.add("none");
    this.element = h(
      "div",
      { class: "choices", role: "group", "aria-label": "Labels" },
      this.list,
      this.none,
    );
  }

  show(draft) {
    this.draft = draft;
    this.list.classList.toggle("dense", !draft.scores.size && draft.rows.length > ONE_COLUMN);
    fill(
      this.list,
      draft.rows.map((name, n) => this.#labelRow(name, n)),
    );
    this.#tick();
  }

  has(name) {
    return this.draft.ticked.has(name);
  }

  toggle(name) {
    const { rows, ticked } = this.draft;
    if (!rows.includes(name)) this.list.append(this.#labelRow(name, rows.push(name) - 1));
    if (!ticked.delete(name)) ticked.add(name);
    this.draft.none = false;
    this.#changed();
    this.list.children[rows.indexOf(name)].scrollIntoView({ block: "nearest" });
  }

  toggleNone() {
    this.draft.none = !this.draft.none;
    this.draft.ticked.clear();
    this.#changed();
  }

  /** Returns whether the key was one of ours. */
  press({ key }) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[key];
    if (step) this.#moveFocus(step);
    else if (key === "0") this.toggleNone();
    else if (!/^[1-9]$/.test(key)) return false;
    else if (key <= this.draft.rows.length) this.toggle(this.draft.rows[key - 1]);
    return true;
  }

  #moveFocus(step) {
    const boxes = [...this.element.querySelectorAll("input")];
    const at = boxes.findIndex((box) => box.matches(":focus"));
    boxes.at(at < 0 ? Math.min(step, 0) : (at + step) % boxes.length).focus();
  }

  #changed() {
    this.draft.touched = true;
    this.#tick();
    this.onChange();
  }

  #tick() {
    const { rows, ticked, none } = this.draft;
    this.list.querySelectorAll("input").forEach((box, n) => (box.checked = ticked.has(rows[n])));
    this.none.querySelector("input").checked = none;
  }

  #labelRow(name, n) {
    const row = this.#row(name, n < DIGITS ? String(n + 1) : "", () => this.toggle(name));
    const score = this.draft.scores.get(name);
    if (score !== undefined) {
      const percent = `${Math.min(Math.round(100 * score), 99)}%`;
      row.append(h("span", { class: "score", style: `--score: ${percent}` }, percent));
    }
    row.onmouseenter = () => {
      const { broader = [], note } = this.vocabulary.labels?.get(name) ?? {};
      row.title = [name, broader.length && `Broader: ${broader.join("; ")}`, note]
        .filter(Boolean)
        .join("\n");
    };
    // Not on entering: a resting mouse enters a new row with every item.
    row.onmousemove = row.firstChild.onfocus = () => this.onPoint(name);
    row.onmouseleave = row.firstChild.onblur = () => this.onPoint(null);
    return row;
  }

  #row(name, digit, onchange) {
    return h(
      "label",
      {},
      h("input", { type: "checkbox", tabindex: digit === "0" || digit === "1" ? 0 : -1, onchange }),
      h("kbd", { "aria-hidden": "true" }, digit),
      h("span", { class: "name", dir: "auto" }, name),
    );
  }
}
