// "Show why": marks the words behind the suggestions, and shows similar labelled items.

import { fetchExplanation, pictureAddress, THUMBNAIL_SIZE } from "./api.js";
import { fill, h } from "./dom.js";
import { glance } from "./item.js";
import { labelList } from "./wording.js";

/**
 * @import { Card } from "./draft.js"
 * @import { ItemView } from "./item.js"
 */

/**
 * The card to explain, the view that shows it, and the card whose explanation is fetched ahead.
 * @typedef {{ card: Card, view: ItemView, next: Card | undefined }} Subject
 */

// No explanation is fetched for an item that the user leaves sooner than this.
const FETCH_DELAY_MS = 150;
const HIDE_SETTING = "mlrej-hide-why";
/** @type {Protocol.Explanation} */
const NO_EXPLANATION = { words: [], similar: [] };

export class Why {
  /** @type {Subject | undefined} */
  #subject;
  /** @type {string | null} */
  #pointedLabel = null;
  #fetching = false;
  /** @type {number | undefined} */
  #timer;

  /** @param {string} address */
  constructor(address) {
    this.address = address;
    this.box = h("input", { type: "checkbox", onchange: () => this.#onSwitch() });
    this.box.checked = !localStorage.getItem(HIDE_SETTING);
    this.caption = h("span", { class: "muted" });
    this.similar = h("ul", { "aria-label": "Similar labelled items" });
    const head = h("div", {}, h("label", {}, this.box, "Show why"), this.caption);
    this.element = h("div", { class: "why" }, head, this.similar);
  }

  /** @param {Subject} subject */
  show(subject) {
    this.#subject = subject;
    this.#pointedLabel = null;
    this.element.hidden = !subject.card.model || !subject.card.suggestions.length;
    this.#draw();
    this.#fetchSoon();
  }

  toggle() {
    this.box.click();
  }

  /**
   * Mark the words of this label alone, or with null those of the ticked labels.
   * @param {string | null} name
   */
  point(name) {
    if (name === this.#pointedLabel) return;
    this.#pointedLabel = name;
    this.markWords();
  }

  markWords() {
    if (!this.#subject) return;
    const { card, view } = this.#subject;
    const marked = this.#labelsToMark(card);
    view.highlight(marked.flatMap(([, words]) => words));
    const sentences = [];
    if (this.box.checked && card.why === "failed") {
      sentences.push("No explanation could be fetched for this item.");
    }
    if (marked.length) {
      sentences.push(`Marked: the words behind ${labelList(marked.map(([name]) => name))}.`);
    }
    fill(this.caption, captionOf(sentences, this.#explanation.similar.length));
  }

  /** @returns {Protocol.Explanation} Empty while it is switched off or has not arrived. */
  get #explanation() {
    const why = this.#subject?.card.why;
    return this.box.checked && why && why !== "failed" ? why : NO_EXPLANATION;
  }

  /**
   * The label that is pointed at, or else the ticked ones, or else the best, with their words.
   * @param {Card} card
   */
  #labelsToMark(card) {
    const withWords = this.#explanation.words.filter(([, words]) => words.length);
    const pointed = withWords.filter(([name]) => name === this.#pointedLabel);
    if (pointed.length) return pointed;
    const ticked = withWords.filter(([name]) => card.draft?.ticked.has(name));
    return ticked.length ? ticked : withWords.slice(0, 1);
  }

  #onSwitch() {
    localStorage.setItem(HIDE_SETTING, this.box.checked ? "" : "yes");
    if (this.#subject) this.show(this.#subject);
  }

  #draw() {
    this.similar.hidden = !this.box.checked;
    const items = this.#explanation.similar.map((tile) => similarItem(this.address, tile));
    fill(this.similar, items);
    this.markWords();
  }

  #fetchSoon() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#fetchMissing(), FETCH_DELAY_MS);
  }

  async #fetchMissing() {
    const cards = [this.#subject?.card, this.#subject?.next];
    const card = cards.find((each) => each?.model && each.suggestions.length && !each.why);
    if (!card || this.#fetching || !this.box.checked || !this.element.isConnected) return;
    this.#fetching = true;
    card.why = await fetchExplanation(this.address, card.row).catch(() => "failed");
    this.#fetching = false;
    if (card === this.#subject?.card) this.#draw();
    this.#fetchSoon();
  }
}

/**
 * The words about similar items have an element of their own, since a phone leaves those out.
 * @param {(string | false)[]} sentences
 * @param {number} similar How many similar items follow.
 */
export function captionOf(sentences, similar) {
  const lead = h("span", { class: "similar" }, " Similar items, as people labelled them:");
  return [sentences.filter(Boolean).join(" "), similar > 0 && lead];
}

/**
 * @param {string} address
 * @param {Protocol.Explanation["similar"][number]} tile
 */
export function similarItem(address, tile) {
  const src = pictureAddress(address, tile.row, THUMBNAIL_SIZE);
  const image = tile.kind === "image" ? h("img", { src, alt: "A similar picture" }) : undefined;
  const labels = labelList(tile.labels);
  return h(
    "li",
    { title: [labels, tile.title, tile.text].join("\n") },
    glance(tile, image),
    h("span", { class: "labels", dir: "auto" }, labels),
  );
}
