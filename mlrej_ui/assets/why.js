// "Show why": marks the words behind the suggestions, and shows similar labelled items.

import { fill, getJson, h, listed, write } from "./dom.js";
import { glance } from "./item.js";
import { pictureAddress } from "./pictures.js";

// An item that is passed sooner than this is never asked about.
const PAUSE = 150;
const THUMBNAIL = 320;
const SETTING = "mlrej-hide-why";

export class Why {
  #busy = false;

  constructor(address) {
    this.address = address;
    this.box = h("input", { type: "checkbox", onchange: () => this.#switched() });
    this.box.checked = !localStorage.getItem(SETTING);
    this.caption = h("span", { class: "muted" });
    this.similar = h("ul", { "aria-label": "Similar labelled items" });
    const head = h("div", {}, h("label", {}, this.box, "Show why"), this.caption);
    this.element = h("div", { class: "why" }, head, this.similar);
  }

  /** Explain `card`, which `view` shows, and then get ready for `next`. */
  show(card, view, next) {
    Object.assign(this, { card, view, next, pointed: null });
    this.element.hidden = !card.suggestions.length;
    this.#draw();
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.#fetch(), PAUSE);
  }

  toggle() {
    this.box.click();
  }

  /** Mark the words of this label alone, or with null those of the ticked labels. */
  point(name) {
    if (name === this.pointed) return;
    this.pointed = name;
    this.mark();
  }

  mark() {
    const why = this.box.checked && this.card.why;
    const all = (why?.words ?? []).filter(([, words]) => words.length);
    const ticked = all.filter(([name]) => this.card.draft.ticked.has(name));
    const pointed = all.filter(([name]) => name === this.pointed);
    const shown = [pointed, ticked, all.slice(0, 1)].find((each) => each.length) ?? [];
    this.view.highlight(shown.flatMap(([, words]) => words));
    const parts = [
      why?.error,
      shown.length && `Marked: the words behind ${listed(shown.map(([name]) => name))}.`,
      why?.similar?.length && "Similar items, as people labelled them:",
    ];
    write(this.caption, parts.filter(Boolean).join(" "));
  }

  #switched() {
    localStorage.setItem(SETTING, this.box.checked ? "" : "yes");
    this.show(this.card, this.view, this.next);
  }

  #draw() {
    this.similar.hidden = !this.box.checked;
    const tiles = (this.box.checked && this.card.why?.similar) || [];
    fill(
      this.similar,
      tiles.map((tile) => this.#tile(tile)),
    );
    this.mark();
  }

  #tile(tile) {
    const src = tile.kind === "image" && pictureAddress(this.address, tile.row, THUMBNAIL);
    const image = src && h("img", { src, alt: "A similar picture" });
    const labels = h("span", { class: "labels", dir: "auto" }, listed(tile.labels));
    return h(
      "li",
      { title: [listed(tile.labels), tile.title, tile.text].join("\n") },
      glance(tile, image),
      labels,
    );
  }

  async #fetch() {
    const card = [this.card, this.next].find((each) => each?.suggestions.length && !each.why);
    if (!card || this.#busy || !this.box.checked || !this.element.isConnected) return;
    this.#busy = true;
    const failed = { error: "No explanation could be fetched for this item." };
    card.why = await getJson(`${this.address}/items/${card.row}/why`).catch(() => failed);
    this.#busy = false;
    if (card === this.card) this.#draw();
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.#fetch(), PAUSE);
  }
}
