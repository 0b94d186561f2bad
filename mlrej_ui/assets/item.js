// One item, to read or look at.

import { button, fill, getJson, h, nameOf } from "./dom.js";
import { pictureAddress } from "./pictures.js";
import { Zoom } from "./zoom.js";

export const PICTURE_SIZE = 1280;
const DETAILED_SIZE = 4096;
const LONG_TEXT = 900;
const MOST_MARKED = 100_000;
// A line that a PDF or a wire service broke in mid-sentence.
const WRAPPED = /\n(?<=[^\n]{30}[^\n.!?:"”]\n)(?=\S)/g;
const LETTER = /[\p{L}\p{N}]/u;
const UNSPACED =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/u;

export class ItemView {
  /** `image` is the picture's element, if it has been fetched ahead. */
  constructor(address, card, image) {
    Object.assign(this, { address, card });
    if (card.kind === "image") {
      image ??= h("img", {
        src: pictureAddress(address, card.row, PICTURE_SIZE),
        alt: "The item's picture",
      });
      this.zoom = new Zoom(image, pictureAddress(address, card.row, DETAILED_SIZE));
    }
    this.title = h("h2", { dir: "auto" }, nameOf(card));
    this.text = h("p", { dir: "auto", class: card.text.length > LONG_TEXT ? "text long" : "text" });
    this.#mark();
    const empty = card.kind === "text" && !card.text && !card.title;
    const columns = card.title ? [["ID", card.id], ...card.columns] : card.columns;
    this.element = h(
      "article",
      { class: `item ${card.kind}-item`, "data-row": card.row, tabindex: 0, "aria-label": "Item" },
      this.title,
      this.zoom?.element,
      card.text && this.text,
      empty && h("p", { class: "muted" }, "This item has no text."),
      card.shortened &&
        button("Show the whole text", "End", () => this.#lengthen(), { class: "more" }),
      columns.length > 0 &&
        h(
          "dl",
          {},
          columns.map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value))),
        ),
    );
  }

  /** Returns whether the key was one of ours. */
  press(event) {
    const pages = { PageDown: 1, PageUp: -1 }[event.key];
    if (pages) this.element.scrollBy(0, 0.85 * pages * this.element.clientHeight);
    else if (event.key === "End" && this.card.shortened) this.#lengthen();
    else return Boolean(this.zoom?.press(event));
    return true;
  }

  /** Mark these words wherever they stand, in any case. */
  highlight(words) {
    if (!words.length && !this.pattern) return;
    const longestFirst = [...new Set(words)].sort((a, b) => b.length - a.length);
    const literals = longestFirst.map((word) => word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&"));
    this.pattern = words.length ? new RegExp(literals.join("|"), "giu") : null;
    this.#mark();
  }

  #mark() {
    const marked = (text) => (this.pattern ? [...withMarks(text, this.pattern)] : text);
    if (this.card.title) fill(this.title, marked(this.card.title));
    const text = this.card.text.replace(WRAPPED, " ");
    fill(this.text, marked(text.slice(0, MOST_MARKED)), text.slice(MOST_MARKED));
  }

  async #lengthen() {
    const more = this.element.querySelector(".more");
    try {
      this.card = await getJson(`${this.address}/items/${this.card.row}`);
    } catch {
      return fill(more, "The text could not be fetched. Try again");
    }
    more.remove();
    this.#mark();
  }
}

// Word ends are checked here: written into each item's pattern, they take 12 ms to compile.
function* withMarks(text, pattern) {
  let done = 0;
  for (const { 0: word, index } of text.matchAll(pattern)) {
    const end = index + word.length;
    if (LETTER.test(text.charAt(index - 1) + text.charAt(end)) && !UNSPACED.test(word)) continue;
    yield text.slice(done, index);
    yield h("mark", {}, word);
    done = end;
  }
  yield text.slice(done);
}

/** An item at a glance: its thumbnail, or its title and opening words. */
export function glance(tile, image) {
  if (tile.kind === "image") return [image];
  const title = tile.title || (tile.kind === "features" || !tile.text ? nameOf(tile) : "");
  return [
    h("span", { class: "snippet", dir: "auto" }, title && h("b", {}, `${title} `), tile.text),
  ];
}
