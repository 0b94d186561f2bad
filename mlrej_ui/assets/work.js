// The cards that this browser holds, so that the next one appears without asking the server.

import { outbox } from "./outbox.js";

/**
 * @typedef {object} HeldCard
 * @property {Protocol.Key} [key]
 * @property {Protocol.Suggestion[]} [suggestions]
 * @property {[string, boolean][]} [answers]
 * @property {string} [purpose]
 * @property {unknown} [why]
 * @property {{ touched: boolean }} [draft] `touched` once the user has begun editing.
 */

/**
 * What a lease did to the card on the screen: it has other suggestions now ("changed"), it is no
 * longer leased and has gone ("withdrawn"), or it is no longer leased but stays ("orphaned").
 * @typedef {"changed" | "withdrawn" | "orphaned" | null} CardChange
 */

/** @template {HeldCard} Card */
export class Work {
  /** @type {Card[]} The first is on the screen. */
  cards = [];
  /** @type {Protocol.Lease<Card> | undefined} The server's latest answer. */
  lease;
  /** @type {Card[]} The server does not send these again. */
  #heldAtRequest = [];

  /**
   * @param {string} address
   * @param {Protocol.WorkKind} kind
   * @param {(lease: Protocol.Lease, change: CardChange) => void} onLease
   */
  constructor(address, kind, onLease) {
    this.address = address;
    this.kind = kind;
    this.onLease = onLease;
  }

  /**
   * Send an operation that finishes the first card, and return its id.
   * @param {Protocol.Operation} operation
   * @param {string} about The operation in words, for messages.
   * @param {number} advance What it adds to the progress.
   */
  finish(operation, about, advance) {
    return this.send(operation, about, this.cards.shift(), advance);
  }

  /**
   * Send an operation that makes a card the first again.
   * @param {Protocol.Operation} operation
   * @param {string} about
   * @param {Card} card
   * @param {number} advance What finishing the card had added to the progress.
   */
  reopen(operation, about, card, advance) {
    this.cards = [card, ...this.cards.filter((each) => keyOf(each) !== keyOf(card))];
    this.send(operation, about, card, -advance);
  }

  /**
   * Returns the operation's id.
   * @param {Protocol.Operation} operation
   * @param {string} about
   * @param {Card} [card] The card that it finishes or reopens.
   */
  send(operation, about, card, advance = 0) {
    const details = { about, advance, want: this.kind, key: card && keyOf(card) };
    return outbox.add(this.address, operation, details);
  }

  /** Progress that the server does not know of yet. */
  get unsent() {
    const records = outbox.waiting(this.address).filter((record) => record.want === this.kind);
    return records.reduce((sum, record) => sum + record.advance, 0);
  }

  /** Whether the server has said that nothing is left, and nothing has happened since. */
  get exhausted() {
    const noneLeased = this.lease?.leased.length === 0;
    return noneLeased && !this.cards.length && !outbox.waiting(this.address).length;
  }

  /** @returns {Protocol.LeaseRequest} */
  request() {
    this.#heldAtRequest = [...this.cards];
    return { want: this.kind, held: this.cards.map((card) => card.key), stamp: this.lease?.stamp };
  }

  /** @param {Protocol.Lease<Card>} lease */
  receive(lease) {
    const shown = this.cards.at(0);
    const known = [...this.#heldAtRequest, ...lease.cards];
    const byKey = new Map(known.map((card) => [keyOf(card), card]));
    // The lease knows nothing of cards finished or reopened while the request was under way.
    const unsentKeys = new Set(outbox.waiting(this.address).map((record) => record.key));
    const reopened = this.#unfinished(this.cards.filter((card) => unsentKeys.has(keyOf(card))));
    const leased = lease.leased
      .map((key) => JSON.stringify(key))
      .filter((key) => !unsentKeys.has(key))
      .flatMap((key) => byKey.get(key) ?? []);
    this.cards = [...reopened, ...leased];
    this.#updateSuggestions(new Map(lease.newer));
    this.lease = lease;
    this.onLease(lease, shown ? this.#keepFirst(shown) : null);
  }

  /**
   * A card that has been shown keeps its suggestions, unless it had none and is untouched.
   * @param {Map<Protocol.Key | undefined, Protocol.Suggestion[]>} newer
   */
  #updateSuggestions(newer) {
    for (const card of this.cards) {
      const suggestions = newer.get(card.key);
      const wasRead = card.draft && (card.draft.touched || card.suggestions?.length);
      if (!suggestions?.length || wasRead) continue;
      card.suggestions = suggestions;
      delete card.draft;
      delete card.why;
    }
  }

  /** Whether the item on the screen may get its first suggestions at any moment. */
  get awaitsSuggestions() {
    const card = this.cards.at(0);
    return card?.purpose === "first" && !card.suggestions?.length;
  }

  /** Drop the cards that another tab has finished, without waiting for the server. */
  dropFinished() {
    const shown = this.cards.at(0);
    if (!shown || !this.lease) return;
    this.cards = this.#unfinished(this.cards);
    this.onLease(this.lease, this.#keepFirst(shown));
  }

  /**
   * Leave out the cards that an unsent operation finishes.
   * @param {Card[]} cards
   */
  #unfinished(cards) {
    const latest = new Map(outbox.waiting(this.address).map((each) => [each.key, each.advance]));
    return cards.filter((card) => (latest.get(keyOf(card)) ?? 0) <= 0);
  }

  /**
   * Keep the card on the screen first. The server's version replaces it only if that differs and
   * the user has not begun editing.
   * @param {Card} shown
   * @returns {CardChange}
   */
  #keepFirst(shown) {
    const fresh = this.cards.find((card) => keyOf(card) === keyOf(shown));
    this.cards = this.cards.filter((card) => card !== fresh);
    if (shown.draft?.touched || (fresh && sameSuggestions(fresh, shown))) {
      this.cards.unshift(shown);
      return fresh ? null : "orphaned";
    }
    if (!fresh) return "withdrawn";
    this.cards.unshift(fresh);
    return "changed";
  }
}

/** @param {HeldCard} card */
function keyOf(card) {
  return JSON.stringify(card.key);
}

/**
 * @param {HeldCard} a
 * @param {HeldCard} b
 */
function sameSuggestions(a, b) {
  const [one, other] = [a, b].map((card) => [card.purpose, card.suggestions, card.answers]);
  return JSON.stringify(one) === JSON.stringify(other);
}
