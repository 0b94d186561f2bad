// Fetches and decodes pictures ahead of need.

import { h } from "./dom.js";

// A browser opens six connections to a server, and a save must always find one free.
const AT_ONCE = 3;
const RETRY = 2000;
let active = 0;

export const pictureAddress = (address, row, size) => `${address}/images/${row}?size=${size}`;

export class Pictures {
  #images = new Map();

  constructor(address, size) {
    Object.assign(this, { address, size });
  }

  /** Keep the pictures of these cards, fetch the missing ones in order, and forget the others. */
  want(cards) {
    const rows = cards.filter((card) => card.kind === "image").map((card) => card.row);
    this.#images = new Map(
      rows.map((row) => [row, this.#images.get(row) ?? h("img", { alt: "" })]),
    );
    this.#fetch();
  }

  /** The element of a wanted picture. It fills in by itself. */
  get(card) {
    return this.#images.get(card.row);
  }

  #fetch() {
    for (const [row, image] of this.#images) {
      if (active >= AT_ONCE) break;
      if (!image.src) this.#load(image, row);
    }
    clearTimeout(this.timer);
    const unfinished = [...this.#images.values()].some((image) => !image.naturalWidth);
    if (unfinished) this.timer = setTimeout(() => this.#fetch(), RETRY / 20);
  }

  async #load(image, row) {
    active += 1;
    image.src = pictureAddress(this.address, row, this.size);
    await image.decode().catch(() => {});
    active -= 1;
    if (image.naturalWidth) image.alt = "The item's picture";
    else {
      image.alt = "The picture could not be loaded. Trying again…";
      setTimeout(() => image.removeAttribute("src"), RETRY);
    }
    this.#fetch();
  }
}
