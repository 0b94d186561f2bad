// Browsing: one yes-or-no question, asked of a screenful of items.

import { button, count, fill, getJson, h, nameOf } from "./dom.js";
import { glance, ItemView } from "./item.js";
import { Pictures } from "./pictures.js";
import { Progress } from "./progress.js";
import { Stopwatch } from "./stopwatch.js";

const THUMBNAIL = 320;
const SCREENS_AHEAD = 4;

export class Browsing {
  #undoable = [];
  #at = 0;

  constructor(frame, work, pace) {
    Object.assign(this, { frame, work, progress: new Progress("answer", pace) });
    this.pictures = new Pictures(work.address, THUMBNAIL);
    this.question = h("h2", { id: "question" });
    this.note = h("span", { class: "muted" });
    this.grid = h("div", { role: "group", "aria-labelledby": "question" });
    this.confirmButton = button(h("span"), "Enter", () => this.#confirm(), { class: "primary" });
    const head = h("div", { class: "question" }, this.question, this.note, this.confirmButton);
    this.element = h("div", { class: "browsing" }, head, this.grid);
    this.onCard = [
      button("Tick all", "A", () => this.#tickAll(true)),
      button("Tick none", "N", () => this.#tickAll(false)),
      button("Open item", "O", () => this.#open(this.#at)),
    ];
    this.buttons = [...this.onCard, button("Undo", "Ctrl Z", () => this.undo())];
  }

  focus() {
    this.boxes?.[this.#at]?.focus();
  }

  draw() {
    const { cards } = this.work;
    const [card] = cards;
    this.pictures.want(cards.slice(0, SCREENS_AHEAD).flatMap((each) => each.tiles));
    this.onCard.forEach((each) => (each.disabled = !card));
    if (card === this.card) return;
    this.pause();
    this.card = card;
    if (!card) return fill(this.grid);
    card.draft ??= { ticked: card.tiles.map((tile) => tile.likely), stopwatch: new Stopwatch() };
    card.draft.stopwatch.start();
    // A new element flashes, so that a change of question is not missed.
    if (this.label?.textContent !== card.label) {
      this.label = h("em", { dir: "auto" }, card.label);
      fill(this.question, "Which of these are ", this.label, "?");
    }
    fill(this.note, card.note);
    this.note.title = card.note;
    this.boxes = card.tiles.map((tile, n) =>
      h("input", {
        type: "checkbox",
        "aria-label": tile.title || tile.text || nameOf(tile),
        onchange: () => this.#toggle(n),
        onfocus: () => this.#point(n),
      }),
    );
    this.grid.className = `grid ${card.tiles[0].kind}-grid`;
    fill(
      this.grid,
      card.tiles.map((tile, n) => this.#cell(tile, n)),
    );
    this.#point(0);
    this.#tick();
  }

  pause() {
    this.card?.draft.stopwatch.stop();
    this.card = null;
  }

  /** Returns whether the key was used up. */
  press({ key }) {
    if (!this.card) return false;
    const actions = {
      enter: () => this.#confirm(),
      " ": () => this.#toggle(this.#at),
      a: () => this.#tickAll(true),
      n: () => this.#tickAll(false),
      o: () => this.#open(this.#at),
      arrowleft: () => this.#move(-1),
      arrowright: () => this.#move(1),
      arrowup: () => this.#move(-this.#columns()),
      arrowdown: () => this.#move(this.#columns()),
    };
    actions[key.toLowerCase()]?.();
    return key.toLowerCase() in actions;
  }

  undo() {
    const last = this.#undoable.pop();
    if (!last) return this.frame.say("Nothing to undo in this visit.");
    const { undoes, card } = last;
    Object.assign(card.draft, { touched: true, untimed: true });
    const about = `undoing the answers about “${card.label}”`;
    this.work.reopen({ kind: "undo answers", undoes }, about, card, card.tiles.length);
    this.#next("Undone. These questions are waiting again.");
  }

  #cell(tile, n) {
    const open = button("⤢", "", () => this.#open(n), {
      "aria-label": `Open ${nameOf(tile)}`,
      tabindex: -1,
    });
    const label = h("label", {}, this.boxes[n], glance(tile, this.pictures.get(tile)));
    return h("div", { class: "cell", "data-tile": tile.row }, label, open);
  }

  #columns() {
    return getComputedStyle(this.grid).gridTemplateColumns.split(" ").length;
  }

  #move(step) {
    (this.boxes[this.#at + step] ?? this.boxes[this.#at]).focus();
  }

  #point(at) {
    this.#at = at;
    this.boxes.forEach((box, n) => (box.tabIndex = n === at ? 0 : -1));
  }

  #toggle(n) {
    const { draft } = this.card;
    draft.ticked[n] = !draft.ticked[n];
    draft.touched = true;
    this.#point(n);
    this.#tick();
  }

  #tickAll(yes) {
    this.card.draft.ticked.fill(yes);
    this.card.draft.touched = true;
    this.#tick();
  }

  #tick() {
    const { ticked } = this.card.draft;
    this.boxes.forEach((box, n) => (box.checked = ticked[n]));
    const yes = ticked.filter(Boolean).length;
    fill(this.confirmButton.firstChild, `Confirm ${yes} yes, ${ticked.length - yes} no`);
  }

  #confirm() {
    const { card } = this;
    const { label, model, tiles, draft } = card;
    const answers = tiles.map((tile, n) => [tile.row, draft.ticked[n], tile.likely]);
    const seconds = draft.untimed ? null : draft.stopwatch.stop();
    const about = `${count(tiles.length, "answer")} about “${label}”`;
    const undoes = this.work.finish(
      { kind: "answers", label, answers, model, seconds },
      about,
      tiles.length,
    );
    this.#undoable.push({ undoes, card });
    if (seconds) this.progress.timed(seconds / tiles.length);
    this.#next(`Last: ${about}`);
  }

  #next(message) {
    this.frame.draw();
    this.frame.say(message);
    this.focus();
  }

  /** Show an item in full. It can be ticked there too. */
  async #open(n) {
    const { card } = this;
    const { address } = this.work;
    const tile = card.tiles[n];
    card.draft.touched = true;
    const item = await getJson(`${address}/items/${tile.row}`).catch(() => ({
      ...tile,
      columns: [],
    }));
    if (card !== this.card) return;
    this.#point(n);
    const view = new ItemView(address, item);
    const box = h("input", { type: "checkbox", autofocus: true, onchange: () => this.#toggle(n) });
    box.checked = card.draft.ticked[n];
    const tick = h(
      "label",
      { class: "answer" },
      box,
      "Yes",
      h("kbd", { "aria-hidden": "true" }, "Space"),
    );
    const press = (event) => {
      if (!["o", "O", "Enter"].includes(event.key)) return view.press(event);
      this.frame.close();
      return true;
    };
    this.frame.open(`Is this “${card.label}”?`, [view.element, tick], press);
  }
}
