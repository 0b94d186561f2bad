// An item's labels as a list of tick boxes. A row never moves or vanishes once it is there.

import { fill, h, setText } from "./dom.js";
import { Draft } from "./draft.js";
import { usingTouch } from "./screen.js";
import { percent } from "./wording.js";

/** @import { Vocabulary } from "./vocabulary.js" */

export const ROWS_WITH_DIGIT = 9;
const ROWS_IN_ONE_COLUMN = 9;

export class Choices {
  draft = new Draft({ suggestions: [], answers: [] });

  /**
   * @param {Vocabulary} vocabulary
   * @param {() => void} onChange Called when a tick changes.
   * @param {(name: string | null) => void} onPoint Called with the label under the mouse or focus.
   */
  constructor(vocabulary, onChange, onPoint) {
    this.vocabulary = vocabulary;
    this.onChange = onChange;
    this.onPoint = onPoint;
    this.list = this.#newList();
    this.unseen = h("p", { class: "unseen", dir: "auto", hidden: true });
    const none = tickRow("No label applies", "0", () => this.#toggleNone());
    none.row.classList.add("none");
    this.noneBox = none.box;
    const group = { class: "choices", role: "group", "aria-label": "Labels" };
    this.element = h("div", group, this.list, this.unseen, none.row);
    this.element.onscroll = () => this.#drawUnseen();
  }

  /** @param {Draft} draft */
  show(draft) {
    this.draft = draft;
    // A new list starts at its top, and setting scrollTop would force a layout.
    const list = this.#newList();
    this.list.replaceWith(list);
    this.list = list;
    const dense = draft.probabilities.size === 0 && draft.rows.length > ROWS_IN_ONE_COLUMN;
    this.list.classList.toggle("dense", dense);
    const rows = draft.rows.map((name, n) => this.#labelRow(name, n));
    fill(this.list, rows);
    this.#drawTicks();
    requestAnimationFrame(() => this.element.scrollTo(0, 0));
  }

  /** @param {string} name */
  isTicked(name) {
    return this.draft.ticked.has(name);
  }

  /** The label that a key is about: the focused one, the last ticked by hand, or the first. */
  get current() {
    const { rows, ticked, touched, labels } = this.draft;
    const focused = [...this.list.children].findIndex((row) => row.matches(":focus-within"));
    return rows[focused] ?? (touched ? [...ticked].at(-1) : labels.at(0)) ?? rows.at(0);
  }

  /** @param {string} name */
  toggle(name) {
    const { rows, ticked } = this.draft;
    if (!rows.includes(name)) {
      this.list.append(this.#labelRow(name, rows.length));
      rows.push(name);
    }
    if (ticked.has(name)) ticked.delete(name);
    else ticked.add(name);
    this.draft.noLabelApplies = false;
    this.#changed();
    this.list.children[rows.indexOf(name)].scrollIntoView({ block: "nearest" });
  }

  /**
   * Returns whether the key was handled.
   * @param {KeyboardEvent} event
   */
  press({ key }) {
    if (key === "ArrowDown") this.#moveFocus(1);
    else if (key === "ArrowUp") this.#moveFocus(-1);
    else if (key === "0") this.#toggleNone();
    else if (/^[1-9]$/.test(key)) {
      const name = this.draft.rows.at(Number(key) - 1);
      if (name !== undefined) this.toggle(name);
    } else return false;
    return true;
  }

  #toggleNone() {
    this.draft.noLabelApplies = !this.draft.noLabelApplies;
    this.draft.ticked.clear();
    this.#changed();
  }

  /**
   * The focus wraps round, and enters the list at its top or its bottom.
   * @param {1 | -1} step
   */
  #moveFocus(step) {
    const boxes = [...this.element.querySelectorAll("input")];
    const focused = boxes.findIndex((box) => box.matches(":focus"));
    const entry = step > 0 ? 0 : -1;
    boxes.at(focused < 0 ? entry : (focused + step) % boxes.length)?.focus();
  }

  #changed() {
    this.draft.touched = true;
    this.#drawTicks();
    this.onChange();
  }

  #drawTicks() {
    const { rows, ticked, noLabelApplies } = this.draft;
    for (const [n, box] of this.list.querySelectorAll("input").entries()) {
      box.checked = ticked.has(rows[n]);
    }
    this.noneBox.checked = noLabelApplies;
    requestAnimationFrame(() => this.#drawUnseen());
  }

  /** @returns {HTMLDivElement} */
  #newList() {
    return h("div", { class: "rows", onscroll: () => this.#drawUnseen() });
  }

  /** Name the ticked labels that are scrolled out of sight, because Enter saves them too. */
  #drawUnseen() {
    // On a phone it is the whole group that scrolls.
    const [list, group] = [this.list, this.element].map((each) => each.getBoundingClientRect());
    const [top, bottom] = [Math.max(list.top, group.top), Math.min(list.bottom, group.bottom)];
    const unseen = this.draft.rows.filter((name, n) => {
      if (!this.isTicked(name)) return false;
      const box = this.list.children[n].children[0].getBoundingClientRect();
      return box.top < top || box.bottom > bottom;
    });
    this.unseen.hidden = !unseen.length;
    setText(this.unseen, `${unseen.length} more ticked: ${unseen.join("; ")}`);
  }

  /**
   * @param {string} name
   * @param {number} position
   */
  #labelRow(name, position) {
    const digit = position < ROWS_WITH_DIGIT ? String(position + 1) : "";
    const { row, box } = tickRow(name, digit, () => this.toggle(name));
    const probability = this.draft.probabilities.get(name);
    const answer = this.draft.answers.get(name);
    if (answer !== undefined) {
      row.append(h("span", { class: "answered" }, answer ? "answered yes" : "answered no"));
    } else if (probability !== undefined) {
      const score = percent(probability);
      row.append(h("span", { class: "score", style: `--score: ${score}` }, score));
    }
    const note = this.vocabulary.labels?.get(name)?.note;
    // A finger cannot rest on a label to see its tooltip.
    if (note && usingTouch()) row.querySelector(".name")?.append(h("small", {}, note));
    row.onmouseenter = () => {
      row.title = this.#tooltip(name);
    };
    // Not mouseenter, which also fires when a new row appears under a resting mouse.
    row.onmousemove = box.onfocus = () => this.onPoint(name);
    row.onmouseleave = box.onblur = () => this.onPoint(null);
    return row;
  }

  /** @param {string} name */
  #tooltip(name) {
    const label = this.vocabulary.labels?.get(name);
    const lines = [name];
    if (label?.broader.length) lines.push(`Broader: ${label.broader.join("; ")}`);
    if (label?.note) lines.push(label.note);
    return lines.join("\n");
  }
}

/**
 * @param {string} name
 * @param {string} digit
 * @param {() => void} onchange
 */
function tickRow(name, digit, onchange) {
  // Tab stops at the first label and at "No label applies". The arrows reach the others.
  const tabindex = digit === "0" || digit === "1" ? 0 : -1;
  const box = h("input", { type: "checkbox", tabindex, onchange });
  const shortcut = h("kbd", { "aria-hidden": "true" }, digit);
  const row = h("label", {}, box, shortcut, h("span", { class: "name", dir: "auto" }, name));
  return { row, box };
}
