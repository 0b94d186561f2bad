// Tagging whole items, one at a time.

import { Choices, newDraft } from "./choices.js";
import { button, fill, h, listed, nameOf, write } from "./dom.js";
import { ItemView, PICTURE_SIZE } from "./item.js";
import { LabelSearch } from "./label-search.js";
import { Pictures } from "./pictures.js";
import { Progress } from "./progress.js";
import { Trail, trailList } from "./trail.js";
import { Vocabulary } from "./vocabulary.js";
import { Why } from "./why.js";

const PICTURES_AHEAD = 8;
const SMALL_VOCABULARY = 40;
const CAPTIONS = {
  review: "Suggestions, with their probability",
  audit: "Audit: no suggestions, so that nothing steers you",
  first: "First batch: the model will learn from these tags",
};

export class Tagging {
  /** The entry of the trail that she has gone back to. */
  #revisit = null;
  #undoable = [];

  constructor(frame, work, pace) {
    const { address } = work;
    Object.assign(this, { frame, work, progress: new Progress("item", pace) });
    this.trail = new Trail(address);
    this.pictures = new Pictures(address, PICTURE_SIZE);
    this.vocabulary = new Vocabulary(address, () => this.#vocabularyChanged());
    this.why = new Why(address);
    this.choices = new Choices(
      this.vocabulary,
      () => this.#ticked(),
      (name) => this.why.point(name),
    );
    this.search = new LabelSearch(this.vocabulary, this.choices);
    this.reading = h("div");
    this.caption = h("p", { class: "muted caption" });
    this.saveButton = button(h("span"), "Enter", () => this.#save(), { class: "primary save" });
    const side = h(
      "div",
      { class: "side" },
      this.search.element,
      this.caption,
      this.choices.element,
      this.saveButton,
    );
    this.element = h(
      "div",
      { class: "tagging" },
      h("div", { class: "main" }, this.reading, this.why.element),
      side,
    );
    this.skipButton = button(h("span"), "→", () => this.#forward());
    this.flagButton = button("Flag", "!", () => this.#flag());
    this.buttons = [
      button("Back", "←", () => this.#back()),
      this.skipButton,
      button("Undo", "Ctrl Z", () => this.undo()),
      this.flagButton,
      button("Tagged items", "<", () => this.#list()),
    ];
  }

  focus() {
    this.search.input.focus({ preventScroll: true });
  }

  draw() {
    const { cards, answer } = this.work;
    if (answer) this.vocabulary.update(answer.vocabulary);
    const card = this.#revisit?.card ?? cards[0];
    this.pictures.want([...(card ? [card] : []), ...cards.slice(0, PICTURES_AHEAD)]);
    write(this.skipButton.firstChild, this.#revisit ? "Forward" : "Skip");
    this.skipButton.disabled = this.flagButton.disabled = !card;
    write(this.saveButton.firstChild, this.#revisit ? "Save the correction" : "Save and next");
    write(
      this.caption,
      this.#revisit ? "You have tagged this item already" : (CAPTIONS[card?.purpose] ?? ""),
    );
    if (card === this.card && card?.draft === this.choices.draft) return;
    this.pause();
    this.card = card;
    this.search.clear();
    if (!card) return fill(this.reading);
    card.draft ??= newDraft(card);
    card.draft.stopwatch.start();
    this.view = new ItemView(this.work.address, card, this.pictures.get(card));
    fill(this.reading, this.view.element);
    this.#showChoices();
    this.why.show(card, this.view, cards[card === cards[0] ? 1 : 0]);
  }

  pause() {
    this.card?.draft.stopwatch.stop();
    this.card = null;
  }

  get typing() {
    return this.search.active;
  }

  /** Returns whether the key was used up. Any other goes to the search box. */
  press(event) {
    const { key, shiftKey } = event;
    if (this.search.active) return this.search.press(event);
    if (key === "ArrowLeft" && !shiftKey) this.#back();
    else if (key === "<") this.#list();
    else if (!this.card) return false;
    else if (key === "ArrowRight" && !shiftKey) this.#forward();
    else if (key === "Enter") this.#save();
    else if (key === "Escape") this.#go(null);
    else if (key === "!") this.#flag();
    else if (key === "*") this.why.toggle();
    else return this.view.press(event) || this.choices.press(event);
    return true;
  }

  undo() {
    const last = this.#undoable.pop();
    if (!last)
      return this.frame.say("Nothing to undo in this visit. Go back to correct an earlier tag.");
    const { undoes, card, earlier, labels } = last;
    const about = `undoing the tag on “${nameOf(card)}”`;
    if (earlier) {
      this.work.send({ kind: "undo", undoes }, about);
      this.trail.add(earlier);
    } else {
      this.trail.remove(card);
      card.draft = Object.assign(newDraft(card, labels), { touched: true, untimed: true });
      this.work.reopen({ kind: "undo", undoes }, about, card, 1);
    }
    this.#go(earlier);
    this.frame.say(
      earlier ? "Undone. Your earlier tag stands again." : "Undone. This item is waiting again.",
    );
  }

  #showChoices() {
    const { draft, suggestions } = this.card;
    const { labels } = this.vocabulary;
    if (!suggestions.length && !draft.listed && labels?.size <= SMALL_VOCABULARY) {
      const all = [...labels.keys()];
      draft.rows = [
        ...new Set(
          draft.touched && draft.rows.length ? [...draft.rows, ...all] : [...all, ...draft.rows],
        ),
      ];
      draft.listed = true;
    }
    this.choices.show(draft);
  }

  #vocabularyChanged() {
    if (this.card && !this.card.suggestions.length) this.#showChoices();
    if (this.search.active) this.search.refresh();
  }

  #ticked() {
    this.why.mark();
    this.frame.say("");
  }

  #save() {
    const { card, work } = this;
    const { rows, ticked, none, stopwatch, untimed } = card.draft;
    if (!ticked.size && !none) {
      return this.frame.say("Nothing is ticked. Tick a label, or 0 if no label applies.", true);
    }
    const earlier = this.#revisit;
    const labels = rows.filter((name) => ticked.has(name));
    if (
      earlier &&
      labels.length === earlier.labels.length &&
      earlier.labels.every((name) => ticked.has(name))
    ) {
      return this.#go(null);
    }
    const { suggested } = earlier ?? card.draft;
    const seconds = earlier || untimed ? null : stopwatch.stop();
    const tag = { kind: "tag", item: card.row, labels, suggested, model: card.model, seconds };
    const about = `“${nameOf(card)}” as ${listed(labels)}`;
    const undoes = earlier ? work.send(tag, about) : work.finish(tag, about, 1);
    this.#undoable.push({ undoes, card, earlier, labels });
    this.trail.add({ card, labels, suggested });
    labels.forEach((name) => this.vocabulary.learn(name));
    if (seconds) this.progress.timed(seconds);
    this.#go(null);
    this.frame.say(`Last: ${listed(labels)}`);
  }

  /** Show an entry of the trail, or with null the queue. */
  #go(entry) {
    this.#revisit = entry;
    if (entry) entry.card.draft = newDraft(entry.card, entry.labels);
    this.frame.say("");
    this.frame.draw();
    this.focus();
  }

  async #back() {
    const from = this.#revisit;
    const at = this.trail.entries.indexOf(from) + 1;
    const shown = this.card;
    if (at >= this.trail.entries.length) await this.trail.extend(at).catch(() => {});
    if (shown !== this.card) return;
    if (this.trail.entries[at]) this.#go(this.trail.entries[at]);
    else
      this.frame.say(
        this.trail.complete ? "There is no earlier tag." : "Earlier tags cannot be fetched now.",
      );
  }

  #forward() {
    if (this.#revisit)
      return this.#go(this.trail.entries[this.trail.entries.indexOf(this.#revisit) - 1]);
    this.work.finish({ kind: "skip", item: this.card.row }, `skipping “${nameOf(this.card)}”`, 0);
    this.#go(null);
    this.frame.say("Skipped. It comes back at the end.");
  }

  #flag() {
    const { card } = this;
    const note = h("input", { type: "text", maxlength: 2000, autofocus: true });
    const onsubmit = () => {
      const about = `the flag on “${nameOf(card)}”: ${note.value}`;
      this.work.send({ kind: "flag", item: card.row, note: note.value }, about);
      this.frame.say("Flagged. You can still tag or skip it.");
    };
    const field = h("label", { class: "field" }, "Note", note);
    const submit = h("button", { class: "primary" }, "Flag the item");
    this.frame.open(
      `Flag “${nameOf(card)}”`,
      h("form", { method: "dialog", onsubmit }, field, submit),
    );
  }

  #list() {
    const open = (entry) => {
      this.frame.close();
      this.#go(entry);
    };
    this.frame.open("Tagged items", trailList(this.trail, open));
  }
}
