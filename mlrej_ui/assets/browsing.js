// Browsing: one yes-or-no question, asked of a screenful of items.

import { fetchItem, THUMBNAIL_SIZE } from "./api.js";
import { button, fill, h } from "./dom.js";
import { historyList } from "./history-list.js";
import { History } from "./history.js";
import { glance, ItemView } from "./item.js";
import { Pictures } from "./pictures.js";
import { Progress } from "./progress.js";
import { usingTouch } from "./screen.js";
import { Stopwatch } from "./stopwatch.js";
import { count, nameOf, UNSAVED_CHANGE } from "./wording.js";

/**
 * @import { Frame } from "./review.js"
 * @import { Work } from "./work.js"
 */

/**
 * The user's answers on one screen so far. `untimed` is set by an undo.
 * @typedef {{ ticked: boolean[], touched: boolean, untimed: boolean, stopwatch: Stopwatch }} Draft
 * @typedef {Protocol.ScreenCard & { draft?: Draft }} Screen
 * @typedef {Protocol.PastScreen<Screen>} Entry
 */

const SCREENS_AHEAD = 4;

export class Browsing {
  /** @type {Screen | undefined} The screen that is shown. */
  card;
  /** There is no text field here, so every key is a shortcut. */
  typing = false;
  #draft = newDraft([]);
  /** @type {HTMLInputElement[]} */
  #boxes = [];
  /** The position of the box that takes the focus. */
  #cursor = 0;
  /** @type {Entry | undefined} The earlier screen that the user has gone back to. */
  #revisited;
  /** @type {(() => void)[]} What takes back each step of this visit. */
  #undoable = [];

  /**
   * @param {Frame} frame
   * @param {Work<Screen>} work
   * @param {number} pace Expected seconds for an answer.
   */
  constructor(frame, work, pace) {
    this.frame = frame;
    this.work = work;
    this.progress = new Progress("answer", pace);
    this.pictures = new Pictures(work.address, THUMBNAIL_SIZE);
    this.question = h("h2", { id: "question" });
    this.note = h("span", { class: "muted" });
    this.grid = h("div", { role: "group", "aria-labelledby": "question" });
    this.confirmText = h("span");
    const confirm = button(this.confirmText, "Enter", () => this.#confirm(), {
      class: "primary confirm",
    });
    const head = h("div", { class: "question" }, this.question, this.note);
    this.element = h("div", { class: "browsing" }, head, confirm, this.grid);
    this.cardButtons = [
      button("Tick all", "A", () => this.#tickAll(true)),
      button("Tick none", "N", () => this.#tickAll(false)),
      button("Open item", "O", () => this.#openItem(this.#cursor), { class: "keys-button" }),
    ];
    this.returnButton = button("Return", "Esc", () => this.#goTo(), { hidden: true });
    this.buttons = [
      ...this.cardButtons,
      button("Undo", "Ctrl Z", () => this.undo()),
      button("Answered screens", "<", () => this.#listHistory()),
      this.returnButton,
    ];
  }

  focus() {
    if (!usingTouch()) this.#boxes.at(this.#cursor)?.focus();
  }

  draw() {
    const { cards } = this.work;
    const card = this.#revisited?.card ?? cards.at(0);
    const ahead = cards.slice(0, SCREENS_AHEAD);
    this.pictures.keep((card ? [card, ...ahead] : ahead).flatMap((each) => each.tiles));
    this.returnButton.hidden = !this.#revisited;
    for (const each of this.cardButtons) each.disabled = !card;
    if (card && card === this.card) return;
    this.pause();
    this.card = card;
    if (card) this.#show(card);
    else fill(this.grid);
  }

  pause() {
    this.#draft.stopwatch.stop();
    this.card = undefined;
  }

  /**
   * Returns whether the key was handled.
   * @param {KeyboardEvent} event
   */
  press(event) {
    const key = event.key.toLowerCase();
    if (key === "<") this.#listHistory();
    else if (!this.card) return false;
    else if (key === "enter") this.#confirm();
    else if (key === "escape") this.#goTo();
    else if (key === " ") this.#toggle(this.#cursor);
    else if (key === "a") this.#tickAll(true);
    else if (key === "n") this.#tickAll(false);
    else if (key === "o") this.#openItem(this.#cursor);
    else if (key === "arrowleft") this.#moveFocus(-1);
    else if (key === "arrowright") this.#moveFocus(1);
    else if (key === "arrowup") this.#moveFocus(-this.#columnCount());
    else if (key === "arrowdown") this.#moveFocus(this.#columnCount());
    else return false;
    return true;
  }

  undo() {
    if (this.#corrects) this.#goTo(this.#revisited);
    else if (this.#undoable.length) this.#undoable.pop()?.();
    else this.frame.say("Nothing to undo in this visit. Correct it under Answered screens.");
  }

  /**
   * @param {string} undoes
   * @param {Screen} card
   * @param {Draft} draft As it was confirmed.
   * @param {Entry} [corrected] The screen that this one replaced.
   */
  #undoAnswers(undoes, card, draft, corrected) {
    /** @type {Protocol.Operation} */
    const operation = { kind: "undo answers", undoes };
    const about = `undoing the answers about “${card.label}”`;
    draft.touched = true;
    draft.untimed = true;
    if (corrected) this.work.send(operation, about);
    else this.work.reopen(operation, about, card, card.tiles.length);
    this.#goTo(corrected);
    const result = corrected ? "Your earlier answers stand" : "These questions are waiting";
    this.frame.say(`Undone. ${result} again.`);
  }

  /** Whether the user has gone back to a screen and changed its ticks. */
  get #corrects() {
    return Boolean(this.#revisited?.ticked.some((yes, n) => yes !== this.#draft.ticked[n]));
  }

  #listHistory() {
    if (this.#corrects) {
      this.frame.say(UNSAVED_CHANGE, { urgent: true });
      return;
    }
    /** @type {History<Entry>} */
    const history = new History(this.work.address, "screens", (entry) => entry.id);
    const list = historyList(history, "answered screens", describe, (entry) => {
      this.frame.dialog.close();
      this.#goTo(entry);
    });
    this.frame.dialog.show("Answered screens", list);
  }

  /** @param {Screen} card */
  #show(card) {
    card.draft ??= newDraft(card.tiles.map((tile) => tile.likely));
    this.#draft = card.draft;
    this.#draft.stopwatch.start();
    // A new element flashes, so that a change of question is not missed.
    if (this.question.querySelector("em")?.textContent !== card.label) {
      fill(this.question, "Which of these are ", h("em", { dir: "auto" }, card.label), "?");
    }
    fill(this.note, card.note);
    this.note.title = card.note;
    this.#boxes = card.tiles.map((tile, n) =>
      h("input", {
        type: "checkbox",
        "aria-label": tile.title || tile.text || nameOf(tile),
        onchange: () => this.#toggle(n),
        onfocus: () => this.#setCursor(n),
      }),
    );
    this.grid.className = `grid ${card.tiles[0].kind}-grid`;
    const cells = card.tiles.map((tile, n) => this.#cell(tile, n));
    fill(this.grid, cells);
    requestAnimationFrame(() => this.element.scrollTo(0, 0));
    this.#setCursor(0);
    this.#drawTicks();
  }

  /**
   * @param {Protocol.Tile} tile
   * @param {number} position
   */
  #cell(tile, position) {
    const open = button("⤢", "", () => this.#openItem(position), {
      "aria-label": `Open ${nameOf(tile)}`,
      tabindex: -1,
    });
    const title = `${tile.title} ${tile.text}`.trim();
    const label = h("label", { title }, this.#boxes[position], glance(tile, this.pictures.get(tile)));
    return h("div", { class: "cell", "data-tile": tile.row }, label, open);
  }

  #columnCount() {
    return getComputedStyle(this.grid).gridTemplateColumns.split(" ").length;
  }

  /** @param {number} step */
  #moveFocus(step) {
    const box = this.#boxes[this.#cursor + step] ?? this.#boxes[this.#cursor];
    box.focus();
  }

  /** @param {number} position */
  #setCursor(position) {
    this.#cursor = position;
    for (const [n, box] of this.#boxes.entries()) box.tabIndex = n === position ? 0 : -1;
  }

  /** @param {number} position */
  #toggle(position) {
    this.#draft.ticked[position] = !this.#draft.ticked[position];
    this.#draft.touched = true;
    this.#setCursor(position);
    this.#drawTicks();
  }

  /** @param {boolean} yes */
  #tickAll(yes) {
    this.#draft.ticked.fill(yes);
    this.#draft.touched = true;
    this.#drawTicks();
  }

  #drawTicks() {
    const { ticked } = this.#draft;
    for (const [n, box] of this.#boxes.entries()) box.checked = ticked[n];
    fill(this.confirmText, `${this.#revisited ? "Correct to" : "Confirm"} ${tally(ticked)}`);
  }

  #confirm() {
    const { card } = this;
    if (!card) return;
    const { label, model, tiles } = card;
    const draft = this.#draft;
    const corrected = this.#revisited;
    if (corrected && !this.#corrects) {
      this.#goTo();
      return;
    }
    const seconds = corrected || draft.untimed ? null : draft.stopwatch.stop();
    /** @type {Protocol.Operation} */
    const operation = {
      kind: "answers",
      label,
      answers: tiles.map((tile, n) => [tile.row, draft.ticked[n], tile.likely]),
      model,
      seconds,
      seen: corrected ? [corrected.operation] : [],
    };
    const about = `${count(tiles.length, "answer")} about “${label}”`;
    const { work } = this;
    const id = corrected ? work.send(operation, about) : work.finish(operation, about, tiles.length);
    this.#undoable.push(() => this.#undoAnswers(id, card, draft, corrected));
    if (seconds) this.progress.record(seconds / tiles.length);
    this.#goTo();
    this.frame.say(`Last: ${about}`);
  }

  /**
   * Show an earlier screen, or without one the first waiting screen.
   * @param {Entry} [entry]
   */
  #goTo(entry) {
    this.#revisited = entry;
    if (entry) entry.card.draft = newDraft([...entry.ticked]);
    this.pause();
    this.frame.draw();
    this.frame.say(entry ? "You have answered these already." : "");
    this.focus();
  }

  /**
   * Show an item in full. It can be ticked there too.
   * @param {number} position
   */
  async #openItem(position) {
    const { card } = this;
    if (!card) return;
    const { address } = this.work;
    const tile = card.tiles[position];
    this.#draft.touched = true;
    const nothingMore = { shortened: false, columns: [], links: [], raw: false, pages: false };
    const item = await fetchItem(address, tile.row).catch(() => ({ ...tile, ...nothingMore }));
    if (card !== this.card) return;
    this.#setCursor(position);
    const view = new ItemView(address, item);
    const onchange = () => this.#toggle(position);
    const box = h("input", { type: "checkbox", autofocus: true, onchange });
    box.checked = this.#draft.ticked[position];
    const shortcut = h("kbd", { "aria-hidden": "true" }, "Space");
    const answer = h("label", { class: "answer" }, box, "Yes", shortcut);
    this.frame.dialog.show(`Is this “${card.label}”?`, [view.element, answer], (event) => {
      if (!["o", "O", "Enter"].includes(event.key)) return view.press(event);
      this.frame.dialog.close();
      return true;
    });
  }
}

/** @param {boolean[]} ticked */
function tally(ticked) {
  const yes = ticked.filter(Boolean).length;
  return `${yes} yes, ${ticked.length - yes} no`;
}

/** @param {Entry} entry */
function describe({ card, ticked }) {
  return [`${card.label}: ${card.tiles.map(nameOf).join("; ")}`, tally(ticked)];
}

/**
 * @param {boolean[]} ticked
 * @returns {Draft}
 */
function newDraft(ticked) {
  return { ticked, touched: false, untimed: false, stopwatch: new Stopwatch() };
}
