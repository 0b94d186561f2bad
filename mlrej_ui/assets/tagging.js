// Tagging whole items, one at a time.

import { Choices, ROWS_WITH_DIGIT } from "./choices.js";
import { button, fill, h, setText } from "./dom.js";
import { Draft } from "./draft.js";
import { historyList } from "./history-list.js";
import { History } from "./history.js";
import { ItemView, PICTURE_SIZE } from "./item.js";
import { LabelSearch, SUBDIVIDE_KEY } from "./label-search.js";
import { Pictures } from "./pictures.js";
import { Progress } from "./progress.js";
import { readyToType } from "./screen.js";
import { Vocabulary } from "./vocabulary.js";
import { Why } from "./why.js";
import { labelList, nameOf, NOTHING_TICKED, UNSAVED_CHANGE } from "./wording.js";

/**
 * @import { Card } from "./draft.js"
 * @import { Frame } from "./review.js"
 * @import { Work } from "./work.js"
 */

/** @typedef {Protocol.PastTag<Card>} Entry */

const PICTURES_AHEAD = 8;
// For an item without suggestions, a vocabulary up to this size is listed in full.
const SMALL_VOCABULARY = 40;
const MAX_NOTE_LENGTH = 2000;
const SNIPPET_LENGTH = 200;
const CAPTIONS = {
  review: "Suggestions, and how likely each is",
  audit: "Audit: no suggestions, so that nothing steers you",
  picked: "Sent to review by hand: no suggestions, so that it can count in an audit",
  first: "First batch: the model will learn from these tags",
};
const NO_SUGGESTION = "No suggestion: the model knows nothing like this item";

export class Tagging {
  /** @type {Card | undefined} The card that is shown. */
  card;
  /** @type {ItemView | undefined} */
  #itemView;
  /** @type {Entry | undefined} The earlier tag that the user has gone back to. */
  #revisited;
  /** @type {(() => void)[]} What takes back each step of this visit. */
  #undoable = [];

  /**
   * @param {Frame} frame
   * @param {Work<Card>} work
   * @param {number} pace Expected seconds for an item.
   */
  constructor(frame, work, pace) {
    const { address } = work;
    this.frame = frame;
    this.work = work;
    this.progress = new Progress("item", pace);
    /** @type {History<Entry>} */
    this.history = new History(address, "items", (entry) => entry.card.row);
    this.pictures = new Pictures(address, PICTURE_SIZE);
    this.vocabulary = new Vocabulary(address, () => this.#onVocabularyChange());
    this.why = new Why(address);
    this.choices = new Choices(
      this.vocabulary,
      () => this.#onTick(),
      (name) => this.why.point(name),
    );
    this.search = new LabelSearch(this.vocabulary, this.choices);
    this.reading = h("div");
    this.caption = h("p", { class: "muted caption" });
    this.saveText = h("span");
    const save = button(this.saveText, "Enter", () => this.#save(), { class: "primary save" });
    this.element = h(
      "div",
      { class: "tagging" },
      h("div", { class: "main" }, this.reading, this.why.element),
      h("div", { class: "side" }, this.search.element, this.caption, this.choices.element, save),
    );
    this.skipText = h("span");
    this.skipButton = button(this.skipText, "→", () => this.#forward());
    this.flagButton = button("Flag", "!", () => this.#flag());
    this.buttons = [
      button("Back", "←", () => this.#back()),
      this.skipButton,
      button("Undo", "Ctrl Z", () => this.undo()),
      this.flagButton,
      button("Tagged items", "<", () => this.#listHistory()),
    ];
  }

  /** Whether keys go to the search box. */
  get typing() {
    return this.search.active;
  }

  focus() {
    readyToType(this.search.input);
  }

  draw() {
    const { cards, lease } = this.work;
    if (lease) this.vocabulary.update(lease.vocabulary);
    // A short list of labels is shown whole from the start, or its digits would move.
    const ready = this.vocabulary.labels || (lease?.labelCount ?? 0) > SMALL_VOCABULARY;
    const card = this.#revisited?.card ?? (ready ? cards.at(0) : undefined);
    const ahead = cards.slice(0, PICTURES_AHEAD);
    this.pictures.keep(card ? [card, ...ahead] : ahead);
    this.#drawControls(card);
    if (card === this.card && card?.draft === this.choices.draft) return;
    this.pause();
    this.card = card;
    this.search.clear();
    if (card) this.#show(card);
    else fill(this.reading);
  }

  pause() {
    this.choices.draft.stopwatch.stop();
    this.card = undefined;
  }

  /**
   * Returns whether the key was handled. Any other goes to the search box.
   * @param {KeyboardEvent} event
   */
  press(event) {
    const { key, shiftKey } = event;
    if (this.search.active) return this.search.press(event);
    if (key === "ArrowLeft" && !shiftKey) this.#back();
    else if (key === "<") this.#listHistory();
    else if (!this.card) return false;
    else if (key === "ArrowRight" && !shiftKey) this.#forward();
    else if (key === "Enter") this.#save();
    else if (key === "Escape") this.#goTo();
    else if (key === "!") this.#flag();
    else if (key === SUBDIVIDE_KEY) this.search.subdivide(this.choices.current);
    else if (key === "*") this.why.toggle();
    else return this.#itemView?.press(event) || this.choices.press(event);
    return true;
  }

  undo() {
    if (this.#corrects) this.#goTo(this.#revisited);
    else if (this.#undoable.length) this.#undoable.pop()?.();
    else this.frame.say("Nothing to undo in this visit. Go back to correct an earlier tag.");
  }

  /**
   * @param {Entry} entry
   * @param {Draft} draft As it was saved.
   * @param {Entry} [corrected] The tag that this one replaced.
   */
  #undoTag(entry, draft, corrected) {
    const { card } = entry;
    /** @type {Protocol.Operation} */
    const operation = { kind: "undo", undoes: entry.operation };
    const about = `undoing the tag on “${nameOf(card)}”`;
    if (corrected) {
      this.work.send(operation, about);
      this.history.add(corrected);
      this.#goTo(corrected);
      this.frame.say("Undone. Your earlier tag stands again.");
    } else {
      this.history.remove(entry);
      card.draft = draft;
      draft.touched = true;
      draft.untimed = true;
      this.work.reopen(operation, about, card, 1);
      this.#goTo();
      this.frame.say("Undone. This item is waiting again.");
    }
  }

  /** @param {Card} card */
  #undoSkip(card) {
    const about = `undoing the skip of “${nameOf(card)}”`;
    this.work.reopen({ kind: "unskip", item: card.row }, about, card, 0);
    this.#goTo();
    this.frame.say("Undone. This is the item that you skipped.");
  }

  /** @param {Card | undefined} card */
  #drawControls(card) {
    this.skipButton.disabled = this.flagButton.disabled = !card;
    let caption = card?.purpose ? CAPTIONS[card.purpose] : "";
    if (card?.purpose === "review" && !card.suggestions.length) caption = NO_SUGGESTION;
    setText(this.caption, this.#revisited ? "You have tagged this item already" : caption);
    setText(this.skipText, this.#revisited ? "Forward" : "Skip");
    setText(this.saveText, this.#revisited ? "Save the correction" : "Save and next");
  }

  /** @param {Card} card */
  #show(card) {
    card.draft ??= new Draft(card);
    card.draft.stopwatch.start();
    this.#itemView = new ItemView(this.work.address, card, this.pictures.get(card));
    fill(this.reading, this.#itemView.element);
    this.#fillUp(card.draft);
    this.choices.show(card.draft);
    const next = this.work.cards.find((each) => each !== card);
    this.why.show({ card, view: this.#itemView, next });
  }

  /**
   * List a small vocabulary in full and in one order, so that each label keeps its digit.
   * @param {Draft} draft
   */
  #fillUp(draft) {
    const { labels } = this.vocabulary;
    const most = draft.probabilities.size ? ROWS_WITH_DIGIT : SMALL_VOCABULARY;
    if (labels && labels.size <= most) draft.listAll([...labels.keys()]);
  }

  #onVocabularyChange() {
    const { draft } = this.choices;
    const before = JSON.stringify(draft.rows);
    this.#fillUp(draft);
    if (JSON.stringify(draft.rows) !== before) this.choices.show(draft);
    if (!this.card) this.frame.draw();
    if (this.search.active) this.search.refresh();
  }

  #onTick() {
    this.why.markWords();
    this.frame.say("");
  }

  #save() {
    const { card, work } = this;
    if (!card) return;
    const { draft } = this.choices;
    const { labels } = draft;
    if (!labels.length && !draft.noLabelApplies) {
      this.frame.say(NOTHING_TICKED, { urgent: true });
      return;
    }
    const corrected = this.#revisited;
    if (corrected && sameLabels(corrected.labels, labels)) {
      this.#goTo();
      return;
    }
    const { suggested } = corrected ?? draft;
    const seconds = corrected || draft.untimed ? null : draft.stopwatch.stop();
    /** @type {Protocol.Operation} */
    const tag = {
      kind: "tag",
      item: card.row,
      labels,
      suggested,
      model: card.model,
      seconds,
      seen: corrected ? [corrected.operation] : [],
    };
    const about = `“${nameOf(card)}” as ${labelList(labels)}`;
    const operation = corrected ? work.send(tag, about) : work.finish(tag, about, 1);
    const entry = { operation, card, labels, suggested };
    this.#undoable.push(() => this.#undoTag(entry, draft, corrected));
    this.history.add(entry);
    for (const name of labels) this.vocabulary.add(name);
    if (seconds) this.progress.record(seconds);
    this.#goTo();
    this.frame.say(`Last: ${labelList(labels)}`);
  }

  /**
   * Show an earlier tag, or without one the first waiting item.
   * @param {Entry} [entry]
   */
  #goTo(entry) {
    this.#revisited = entry;
    if (entry) entry.card.draft = new Draft(entry.card, entry.labels);
    this.frame.say("");
    this.frame.draw();
    this.focus();
  }

  /** Whether the user has gone back to a tag and changed its ticks. */
  get #corrects() {
    const entry = this.#revisited;
    return Boolean(entry && !sameLabels(entry.labels, this.choices.draft.labels));
  }

  /** Returns whether the user may move on, and otherwise says why not. */
  #mayLeave() {
    if (this.#corrects) this.frame.say(UNSAVED_CHANGE, { urgent: true });
    return !this.#corrects;
  }

  async #back() {
    if (!this.#mayLeave()) return;
    const { card, history } = this;
    const position = this.#revisited ? history.entries.indexOf(this.#revisited) + 1 : 0;
    if (position >= history.entries.length) await history.extendBeyond(position).catch(() => {});
    if (card !== this.card || !this.#mayLeave()) return;
    const entry = history.entries.at(position);
    if (entry) this.#goTo(entry);
    else if (history.complete) this.frame.say("There is no earlier tag.");
    else this.frame.say("Earlier tags cannot be fetched now.");
  }

  #forward() {
    if (!this.#mayLeave()) return;
    const { card } = this;
    if (this.#revisited) {
      const position = this.history.entries.indexOf(this.#revisited);
      this.#goTo(position > 0 ? this.history.entries[position - 1] : undefined);
    } else if (card) {
      this.work.finish({ kind: "skip", item: card.row }, `skipping “${nameOf(card)}”`, 0);
      this.#undoable.push(() => this.#undoSkip(card));
      this.#goTo();
      this.frame.say("Skipped. It comes back at the end.");
    }
  }

  #flag() {
    const { card } = this;
    if (!card) return;
    const note = h("input", { type: "text", maxlength: MAX_NOTE_LENGTH, autofocus: true });
    /** @param {Event} event */
    const onsubmit = (event) => {
      event.preventDefault();
      this.frame.dialog.close();
      const about = `the flag on “${nameOf(card)}”: ${note.value}`;
      this.work.send({ kind: "flag", item: card.row, note: note.value }, about);
      this.frame.say("Flagged. You can still tag or skip it.");
    };
    const field = h("label", { class: "field" }, "Note", note);
    const submit = h("button", { class: "primary" }, "Flag the item");
    const form = h("form", { onsubmit }, field, submit);
    this.frame.dialog.show(`Flag “${nameOf(card)}”`, form);
  }

  #listHistory() {
    if (!this.#mayLeave()) return;
    const list = historyList(this.history, "tagged items", describe, (entry) => {
      this.frame.dialog.close();
      this.#goTo(entry);
    });
    this.frame.dialog.show("Tagged items", list);
  }
}

/** @param {Entry} entry */
function describe({ card, labels }) {
  return [card.title || card.text.slice(0, SNIPPET_LENGTH) || nameOf(card), labelList(labels)];
}

/**
 * @param {string[]} some
 * @param {string[]} others
 */
function sameLabels(some, others) {
  return some.length === others.length && some.every((name) => others.includes(name));
}
