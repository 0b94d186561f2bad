// The Browse page: search and filters, the items that match, and what can be done to them.

import { askGallery } from "./api.js";
import { Dialog } from "./dialog.js";
import { button, h, setText } from "./dom.js";
import { ignoreDoubleClicks } from "./double-click.js";
import { actionButtons } from "./gallery-actions.js";
import { Editor } from "./gallery-editor.js";
import { Filters } from "./gallery-filters.js";
import { Grid } from "./gallery-grid.js";
import { keyHelp } from "./key-help.js";
import { captureKeys } from "./keyboard.js";
import { randomId } from "./random-id.js";
import { fillWindow, readyToType } from "./screen.js";
import { Vocabulary } from "./vocabulary.js";
import { count, number } from "./wording.js";

/** @typedef {{ address: string, kind: Protocol.Tile["kind"], query: Browse.Query }} Data */

/** @type {Partial<Record<Browse.Deed["action"], string>>} */
const WHY_UNCHANGED = {
  confirm: "Only automatic and suggested labels can be confirmed.",
  review: "Only automatic and unlabelled items can be sent.",
};

/** @type {WeakMap<ShadowRoot, Gallery>} */
const galleries = new WeakMap();

/** @param {Streamlit.Component<Data>} component */
export default function ({ parentElement, data, setTriggerValue }) {
  const gallery = galleries.get(parentElement) ?? new Gallery(parentElement, data);
  galleries.set(parentElement, gallery);
  gallery.onExport = (selection) => setTriggerValue("export", selection);
  return () => {
    gallery.stop();
    galleries.delete(parentElement);
  };
}

export class Gallery {
  /** @type {((selection: Browse.Selection) => void) | undefined} */
  onExport;
  /** @type {(() => void) | undefined} Called when the vocabulary has arrived. */
  onLabels;
  /** The version of the labels, as of the last search. */
  labelsVersion = "";
  /** @type {number[]} This visit's entries in the project's history. */
  #undoable = [];
  /** @type {{ keepPlace: boolean, countsOnly: boolean } | undefined} */
  #nextSearch;
  #searching = false;
  #preparing = false;
  #acting = false;
  #listening = new AbortController();

  /**
   * @param {ShadowRoot} parent
   * @param {Data} data
   */
  constructor(parent, { address, kind, query }) {
    this.address = address;
    this.vocabulary = new Vocabulary(address, () => this.onLabels?.());
    this.filters = new Filters((countsOnly) => this.search({ countsOnly }));
    this.filters.query = query;
    this.grid = new Grid(this, kind);
    this.editor = new Editor(this);
    this.total = h("span", { class: "total", role: "status" });
    this.progress = h("span", { class: "muted" });
    this.selectAll = button("Select all", "", () => this.grid.selectAll(!this.grid.selected));
    this.actions = actionButtons(this);
    this.message = h("span", { class: "message", role: "status" });
    this.undoButton = button("Undo", "Ctrl Z", () => this.undo(), { disabled: true });
    this.dialog = new Dialog(() => this.focus());
    const help = button("Keys", "?", () => this.#showHelp(), { class: "keys-button" });
    const { searchBox, phraseBox, order, opener } = this.filters;
    const phrase = kind === "image" ? phraseBox : null;
    const actionBar = h("div", { class: "bar actions" }, this.selectAll, this.actions);
    this.element = h(
      "div",
      { class: "review gallery" },
      h("div", { class: "bar top" }, searchBox, opener, phrase, this.total, this.progress, order),
      h("div", { class: "body" }, this.filters.element, this.grid.element),
      h("div", { class: "below" }, actionBar, h("div", { class: "bar" }, this.message, this.undoButton, help)),
      this.dialog.element,
      this.editor.dialog.element,
    );
    parent.append(this.element);
    captureKeys(this, this.#listening.signal);
    fillWindow(this.element, this.#listening.signal);
    [actionBar, this.undoButton, this.editor.dialog.element].forEach(ignoreDoubleClicks);
    this.drawSelection();
    readyToType(searchBox);
    this.search();
  }

  stop() {
    this.#listening.abort();
    this.grid.stop();
    this.element.remove();
  }

  focus() {
    if (this.dialog.open) return;
    if (this.editor.dialog.open) this.editor.focus();
    else if (!this.element.querySelector("input:focus, select:focus")) this.grid.focus();
  }

  /**
   * Returns whether the key was handled.
   * @param {KeyboardEvent} event
   * @param {boolean} command Whether Ctrl or ⌘ is held.
   */
  press(event, command) {
    const [target] = event.composedPath();
    const { key } = event;
    if (this.dialog.open) return this.dialog.press(event, command);
    if (this.editor.dialog.open) return this.editor.press(event, command);
    if (target === this.filters.searchBox && (key === "ArrowDown" || key === "Enter")) {
      this.grid.focus();
    } else if (target instanceof HTMLInputElement || target instanceof HTMLSelectElement) {
      return false;
    } else if (command && key.toLowerCase() === "z") this.undo();
    else if (command && key.toLowerCase() === "a") this.grid.selectAll(true);
    else if (command) return false;
    else if (key === "/") this.filters.searchBox.select();
    else if (key === "?") this.#showHelp();
    else {
      const action = this.actions.find((each) => each.dataset.key === key.toLowerCase());
      if (!action) return this.grid.press(event);
      action.click();
    }
    return true;
  }

  /** @param {string} text */
  say(text, { urgent = false } = {}) {
    for (const element of [this.message, this.editor.message]) {
      setText(element, text);
      element.classList.toggle("urgent", urgent);
    }
  }

  /**
   * The server's answer, or nothing once the user has been told why there is none.
   * @param {object} request
   */
  async ask(request) {
    try {
      return await askGallery(this.address, request);
    } catch (error) {
      // A failed connection is a TypeError, with a message that only a programmer would follow.
      const told = error instanceof Error && !(error instanceof TypeError);
      this.say(told ? error.message : "The server does not answer. Try again.", { urgent: true });
      return undefined;
    }
  }

  /** One search runs at a time, and of those that wait only the last is made. */
  async search({ keepPlace = false, countsOnly = false } = {}) {
    this.#nextSearch = {
      keepPlace: keepPlace && (this.#nextSearch?.keepPlace ?? true),
      countsOnly: countsOnly && (this.#nextSearch?.countsOnly ?? true),
    };
    if (this.#searching) return;
    this.#searching = true;
    this.element.ariaBusy = "true";
    while (this.#nextSearch) {
      const wanted = this.#nextSearch;
      this.#nextSearch = undefined;
      /** @type {Browse.Found | undefined} */
      const found = await this.ask({
        kind: "search",
        query: this.filters.query,
        label_words: this.filters.labelBox.value,
        counts_only: wanted.countsOnly,
      });
      if (found) this.#show(found, wanted.keepPlace);
    }
    this.#searching = false;
    this.element.ariaBusy = "false";
  }

  /**
   * Make one change, to the selection or to `what.row`. Returns whether the server took it.
   * @param {Browse.Deed} what
   */
  async act(what) {
    if (this.#acting) return false;
    this.#acting = true;
    this.say("Saving…");
    const selection = what.row ? null : this.grid.selection;
    /** @type {Browse.Done | undefined} */
    const done = await this.ask({ kind: "act", id: randomId(16), selection, ...what });
    this.#acting = false;
    if (!done) return false;
    if (done.entry) this.#undoable.push(done.entry);
    this.say(outcome(what, done));
    this.#afterChange();
    return true;
  }

  async undo() {
    const entry = this.#undoable.at(-1);
    if (this.#acting) return;
    if (!entry) {
      this.say("Nothing to undo in this visit. Earlier changes are on the History page.");
      return;
    }
    this.#acting = true;
    const done = await this.ask({ kind: "undo", entry });
    this.#acting = false;
    if (!done) return;
    this.#undoable.pop();
    this.say(`${done.summary}.`);
    this.#afterChange();
    await this.editor.reload();
  }

  drawSelection() {
    const { selected, total } = this.grid;
    setText(this.selectAll, selected ? `Unselect ${number(selected)}` : "Select all");
    this.selectAll.disabled = total === 0;
    for (const each of this.actions) each.disabled = selected === 0;
  }

  #afterChange() {
    this.undoButton.disabled = this.#undoable.length === 0;
    // While an item is open the list keeps its order, so that the next item is the expected one.
    const countsOnly = this.editor.dialog.open;
    if (countsOnly) this.grid.reload();
    this.search({ keepPlace: true, countsOnly });
  }

  /**
   * @param {Browse.Found} found
   * @param {boolean} keepPlace
   */
  #show(found, keepPlace) {
    this.labelsVersion = found.vocabulary;
    if (this.vocabulary.labels) this.vocabulary.update(found.vocabulary);
    this.filters.show(found);
    if (found.token) {
      this.grid.show(found, keepPlace);
      const isRanked = ["phrase", "likeness"].includes(this.filters.query.order ?? "");
      setText(this.total, count(found.total, "item") + (isRanked ? ", closest first" : ""));
    }
    if (found.ready < 1) this.#prepare(found.ready);
  }

  /** @param {number} ready The share of the items that the search has reached. */
  async #prepare(ready) {
    if (this.#preparing) return;
    this.#preparing = true;
    while (ready < 1 && !this.#listening.signal.aborted) {
      const fetching = !ready && this.filters.query.order === "phrase";
      const step = fetching ? "first a model is downloaded (800 MB)" : `${Math.floor(100 * ready)}%`;
      setText(this.progress, `Preparing the search: ${step}`);
      ready = (await this.ask({ kind: "prepare", query: this.filters.query })) ?? NaN;
    }
    this.#preparing = false;
    if (Number.isNaN(ready)) return;
    setText(this.progress, "");
    const { words, order } = this.filters.query;
    if (!words && order !== "likeness" && order !== "phrase") return;
    // A list that the user is working on must not change under her.
    if (this.grid.selected || this.editor.dialog.open) this.say("Search again to find more items.");
    else this.search();
  }

  #showHelp() {
    this.dialog.show("Keys", keyHelp("gallery"));
  }
}

/**
 * @param {Browse.Deed} what
 * @param {Browse.Done} done
 */
function outcome({ action }, { entry, summary, unchanged, waiting }) {
  const sentences = [entry ? `Saved: ${summary}.` : "Nothing to change."];
  if (entry && unchanged) sentences.push(`${count(unchanged, "item")} left as before.`);
  if (unchanged) sentences.push(WHY_UNCHANGED[action] ?? "");
  if (waiting) sentences.push(`Still for review, until confirmed: ${count(waiting, "item")}.`);
  return sentences.join(" ").trim();
}
