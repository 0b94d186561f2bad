// One item of the Browse page: its labels with their sources, its history, and the label editor.

import { Choices } from "./choices.js";
import { Dialog } from "./dialog.js";
import { button, fill, h } from "./dom.js";
import { Draft } from "./draft.js";
import { statusLine } from "./gallery-tile.js";
import { ItemView } from "./item.js";
import { LabelSearch, SUBDIVIDE_KEY } from "./label-search.js";
import { readyToType } from "./screen.js";
import { NOTHING_TICKED, SOURCES, labelList, nameOf } from "./wording.js";

/** @import { Gallery } from "./gallery.js" */

// For an item without suggestions, a vocabulary up to this size is listed in full.
const SMALL_VOCABULARY = 40;
const dates = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });

export class Editor {
  /** @type {Browse.Details | undefined} Undefined while the next item is on its way. */
  #shown;
  /** @type {ItemView | undefined} */
  #itemView;
  #requests = 0;

  /** @param {Gallery} gallery */
  constructor(gallery) {
    this.gallery = gallery;
    const { vocabulary } = gallery;
    this.choices = new Choices(
      vocabulary,
      () => gallery.say(""),
      () => {},
    );
    this.search = new LabelSearch(vocabulary, this.choices);
    this.reading = h("div");
    this.past = h("div", { class: "past", tabindex: 0, role: "group", "aria-label": "History" });
    this.caption = h("p", { class: "muted caption" });
    this.message = h("span", { class: "message", role: "status" });
    const save = button("Save and next", "Enter", () => this.#save(), { class: "primary save" });
    this.dialog = new Dialog(() => gallery.focus(), { class: "editor", "aria-label": "Item" });
    fill(
      this.dialog.element,
      h(
        "div",
        { class: "tagging" },
        h("div", { class: "main" }, this.reading, this.past),
        h("div", { class: "side" }, this.search.element, this.caption, this.choices.element, save),
      ),
      h(
        "div",
        { class: "bar foot" },
        button("Previous", "←", () => this.#step(-1)),
        button("Next", "→", () => this.#step(1)),
        button("Undo", "Ctrl Z", () => gallery.undo()),
        button("More like this", "", () => this.#showLike()),
        this.message,
        button("Close", "Esc", () => this.dialog.close()),
      ),
    );
  }

  focus() {
    readyToType(this.search.input);
  }

  /** @param {number} place */
  async open(place) {
    const { gallery } = this;
    const request = ++this.#requests;
    const wasOpen = this.dialog.open;
    this.#shown = undefined;
    gallery.grid.moveTo(place);
    gallery.onLabels = () => this.#onLabels();
    gallery.vocabulary.update(gallery.labelsVersion);
    const tile = await gallery.grid.tileAt(place);
    /** @type {Browse.Details | undefined} */
    const details = tile && (await gallery.ask({ kind: "open", row: tile.row }));
    if (request !== this.#requests || wasOpen !== this.dialog.open) return;
    if (!details) {
      this.dialog.close();
      return;
    }
    this.#show(details);
    this.dialog.showAsItIs();
    this.focus();
  }

  async reload() {
    if (this.dialog.open) await this.open(this.gallery.grid.cursor);
  }

  /**
   * Returns whether the key was handled. Any other goes to the search box.
   * @param {KeyboardEvent} event
   * @param {boolean} command
   */
  press(event, command) {
    const { key, shiftKey } = event;
    if (this.search.active) return !command && this.search.press(event);
    if (command && key.toLowerCase() === "z") this.gallery.undo();
    else if (command || key === "Escape") return false;
    else if (key === "ArrowLeft" && !shiftKey) this.#step(-1);
    else if (key === "ArrowRight" && !shiftKey) this.#step(1);
    else if (key === "Enter") this.#save();
    else if (key === SUBDIVIDE_KEY) this.search.subdivide(this.choices.current);
    else if (!this.#itemView?.press(event) && !this.choices.press(event)) {
      if (key.length === 1) this.focus();
      return false;
    }
    return true;
  }

  /** @param {Browse.Details} details */
  #show(details) {
    const { card, tile, flags, history } = details;
    this.#shown = details;
    this.#itemView = new ItemView(this.gallery.address, card);
    fill(this.reading, this.#itemView.element);
    fill(this.caption, statusLine({ ...tile, flag: null }));
    const names = tile.labels.map(([name]) => name);
    const draft = new Draft({ suggestions: card.suggestions, answers: [] }, names);
    draft.noLabelApplies &&= !["review", "unlabelled"].includes(tile.status);
    this.search.clear();
    this.choices.show(draft);
    this.#onLabels();
    const clear = () => this.#clearFlags(card.row);
    const sources = tile.labels.map(
      ([name, source]) => `${name} (${SOURCES[source].toLowerCase()})`,
    );
    fill(
      this.past,
      flags.map((flag) =>
        h("p", { class: "flag" }, `⚑ ${flag.note || "Flagged"} ${signature(flag)} `),
      ),
      flags.length > 0 && button("Clear the flag", "", clear),
      sources.length > 0 && h("p", {}, h("b", {}, "Now: "), sources.join("; ")),
      [...history].reverse().map((event) => {
        const undone = event.undone ? ", undone" : "";
        const words = `${event.deed}${signature(event)}${undone}: ${labelList(event.labels)}`;
        return h("p", { class: "muted", dir: "auto" }, words);
      }),
    );
  }

  #onLabels() {
    const { labels } = this.gallery.vocabulary;
    const { draft } = this.choices;
    if (labels && labels.size <= SMALL_VOCABULARY && draft.probabilities.size === 0) {
      draft.listAll([...labels.keys()]);
      this.choices.show(draft);
    }
    if (this.search.active) this.search.refresh();
  }

  /** @param {number} row */
  async #clearFlags(row) {
    const { draft } = this.choices;
    if (!(await this.gallery.act({ action: "unflag", row }))) return;
    await this.reload();
    if (draft.touched && this.#shown?.card.row === row) this.choices.show(draft);
  }

  /** @param {1 | -1} step */
  #step(step) {
    const { cursor, total } = this.gallery.grid;
    if (cursor + step >= 0 && cursor + step < total) this.open(cursor + step);
  }

  async #save() {
    if (!this.#shown) return;
    const { gallery } = this;
    const { tile } = this.#shown;
    const { labels, noLabelApplies, touched } = this.choices.draft;
    if (!labels.length && !noLabelApplies) {
      gallery.say(NOTHING_TICKED, { urgent: true });
      return;
    }
    const { cursor } = gallery.grid;
    const settled = !touched && ["imported", "tagged"].includes(tile.status);
    if (!settled && !(await gallery.act({ action: "set", row: tile.row, labels }))) return;
    if (!this.dialog.open || cursor !== gallery.grid.cursor) return;
    if (cursor + 1 < gallery.grid.total) this.open(cursor + 1);
    else this.dialog.close();
  }

  #showLike() {
    if (!this.#shown) return;
    const { card } = this.#shown;
    this.dialog.close();
    this.gallery.filters.showLike(card.row, nameOf(card).slice(0, 40));
  }
}

/** @param {{ at: number | null, person: string }} event */
function signature({ at, person }) {
  const parts = [person, at && dates.format(1000 * at)].filter(Boolean);
  return parts.length ? ` (${parts.join(", ")})` : "";
}
