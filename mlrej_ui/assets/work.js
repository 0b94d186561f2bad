// The cards that this browser holds, so that the next one appears without asking the server.

import { outbox } from "./outbox.js";

const keyOf = (card) => JSON.stringify(card.key);
const gist = (card) => JSON.stringify([card.suggestions, card.purpose]);

export class Work {
  /** The first is on the screen. A card's `draft.touched` says that she has begun on it. */
  cards = [];
  /** The server's latest word: `load` is { done, waiting } for this kind of work. */
  answer = null;
  #asked;

  /** `want` is "items" or "screens". `onAnswer(news)` hears what became of the first card. */
  constructor(address, want, onAnswer) {
    Object.assign(this, { address, want, onAnswer });
  }

  /** Send an operation that finishes the first card. `advance` is its part in the progress. */
  finish(operation, about, advance) {
    return this.send(operation, about, this.cards.shift(), advance);
  }

  /** Send an operation that makes a card the first again. */
  reopen(operation, about, card, advance) {
    this.cards = [card, ...this.cards.filter((each) => keyOf(each) !== keyOf(card))];
    return this.send(operation, about, card, -advance);
  }

  send(operation, about, card, advance = 0) {
    const details = { about, advance, want: this.want, key: card && keyOf(card) };
    return outbox.add(this.address, operation, details);
  }

  /** Progress that the server does not know of yet. */
  get unsent() {
    const ours = outbox.waiting(this.address).filter((record) => record.want === this.want);
    return ours.reduce((sum, record) => sum + record.advance, 0);
  }

  /** Whether the server has said that nothing is left, and nothing has happened since. */
  get exhausted() {
    return (
      !this.cards.length && this.answer?.leased.length === 0 && !outbox.waiting(this.address).length
    );
  }

  ask() {
    this.#asked = [...this.cards];
    return { want: this.want, held: this.cards.map((card) => card.key), stamp: this.answer?.stamp };
  }

  hear(answer) {
    const known = new Map([...this.#asked, ...answer.cards].map((card) => [keyOf(card), card]));
    // What she did while the request was under way is newer than the answer.
    const newer = new Set(outbox.waiting(this.address).map((record) => record.key));
    const leased = answer.leased.map((key) => JSON.stringify(key)).filter((key) => !newer.has(key));
    const [first] = this.cards;
    this.cards = [
      ...this.cards.filter((card) => newer.has(keyOf(card))),
      ...leased.map((key) => known.get(key)),
    ];
    this.answer = answer;
    this.onAnswer(first && this.#keepInFront(first));
  }

  /** Nothing that she has begun on changes under her hands. */
  #keepInFront(first) {
    const at = this.cards.findIndex((card) => keyOf(card) === keyOf(first));
    const [now] = at < 0 ? [] : this.cards.splice(at, 1);
    if (first.draft?.touched || (now && gist(now) === gist(first))) {
      this.cards.unshift(first);
      return now ? null : "orphaned";
    }
    if (now) this.cards.unshift(now);
    return now ? "changed" : "withdrawn";
  }
}
