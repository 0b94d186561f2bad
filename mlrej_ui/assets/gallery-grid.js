// The items that a search found. Only those in view are in the document, however many there are.

import { THUMBNAIL_SIZE } from "./api.js";
import { fill, h } from "./dom.js";
import { labelChips, statusLine } from "./gallery-tile.js";
import { glance } from "./item.js";
import { Pictures } from "./pictures.js";
import { nameOf } from "./wording.js";

/** @import { Gallery } from "./gallery.js" */

const PAGE = 60;
const PAGES_KEPT = 50;
const MAX_FETCHING = 2;
const PHOTO_WIDTH = 160;
const PHOTO_HEIGHT = 190;
const TEXT_HEIGHT = 74;
// In a list narrower than this, the labels go under the text.
const NARROW = 560;
const NARROW_TEXT_HEIGHT = 112;
const LINES_AHEAD = 2;
// Browsers cut an element off at some millions of pixels. A longer list scrolls in proportion.
const MAX_HEIGHT = 8_000_000;

export class Grid {
  total = 0;
  /** How many items are selected. */
  selected = 0;
  /** The place that the keys act on. */
  cursor = 0;
  #token = "";
  #anchor = 0;
  #columns = 1;
  #chosen = new Uint8Array();
  /** @type {Map<number, Browse.Tile[]>} */
  #pages = new Map();
  /** @type {Set<number>} */
  #fetching = new Set();
  /** @type {Set<number>} Pages that are shown until fresh ones arrive. */
  #stale = new Set();
  /** @type {Map<number, { element: HTMLElement, tile?: Browse.Tile }>} By place. */
  #cells = new Map();

  /**
   * @param {Gallery} gallery
   * @param {Protocol.Tile["kind"]} kind
   */
  constructor(gallery, kind) {
    this.gallery = gallery;
    this.photos = kind === "image";
    this.lineHeight = this.photos ? PHOTO_HEIGHT : TEXT_HEIGHT;
    this.pictures = new Pictures(gallery.address, THUMBNAIL_SIZE);
    this.sheet = h("div", { class: "sheet" });
    this.element = h(
      "div",
      {
        class: `found ${this.photos ? "photos" : "texts"}`,
        role: "listbox",
        tabindex: 0,
        "aria-label": "Items",
        "aria-multiselectable": "true",
        onscroll: () => this.#draw(),
      },
      this.sheet,
    );
    this.resizing = new ResizeObserver(() => this.#draw());
    this.resizing.observe(this.element);
  }

  /** @returns {Browse.Selection} */
  get selection() {
    /** @type {[number, number][]} */
    const ranges = [];
    for (let start = this.#chosen.indexOf(1); start >= 0;) {
      const gap = this.#chosen.indexOf(0, start);
      const end = gap < 0 ? this.total : gap;
      ranges.push([start, end]);
      start = this.#chosen.indexOf(1, end);
    }
    return { token: this.#token, ranges };
  }

  stop() {
    this.resizing.disconnect();
    this.pictures.keep([]);
  }

  focus() {
    this.element.focus({ preventScroll: true });
  }

  /**
   * @param {Browse.Found} found
   * @param {boolean} keepPlace
   */
  show({ token, total, tiles }, keepPlace) {
    this.#token = token ?? "";
    this.total = total;
    this.#chosen = new Uint8Array(total);
    this.#pages = new Map([[0, tiles]]);
    this.#stale.clear();
    this.cursor = this.#anchor = keepPlace ? Math.min(this.cursor, Math.max(total - 1, 0)) : 0;
    if (!keepPlace) this.element.scrollTop = 0;
    this.#selectionChanged();
  }

  /** Fetch the same items again, after a change. */
  reload() {
    this.#stale = new Set([...this.#pages.keys(), ...this.#fetching]);
    this.#draw();
  }

  /** @param {number} place */
  async tileAt(place) {
    if (!this.#tile(place)) await this.#fetch(Math.floor(place / PAGE));
    return this.#tile(place);
  }

  /** @param {boolean} on */
  selectAll(on) {
    this.#chosen.fill(Number(on));
    this.#selectionChanged();
  }

  /** @param {number} place */
  moveTo(place) {
    this.cursor = Math.max(0, Math.min(place, this.total - 1));
    const { scrollTop, clientHeight } = this.element;
    const top = Math.floor(this.cursor / this.#columns) * this.lineHeight;
    const scale = this.#scale();
    const offset = Math.min(top, Math.max(scrollTop * scale, top + this.lineHeight - clientHeight));
    this.element.scrollTop = offset / scale;
    this.#draw();
  }

  /**
   * Returns whether the key was handled.
   * @param {KeyboardEvent} event
   */
  press({ key, shiftKey }) {
    const page = Math.floor(this.element.clientHeight / this.lineHeight) * this.#columns;
    /** @type {Record<string, number | undefined>} */
    const steps = {
      ArrowRight: 1,
      ArrowLeft: -1,
      ArrowDown: this.#columns,
      ArrowUp: -this.#columns,
      PageDown: page,
      PageUp: -page,
      End: this.total,
      Home: -this.total,
    };
    const step = steps[key];
    if (!this.total) return false;
    if (step !== undefined) {
      this.focus();
      this.moveTo(this.cursor + step);
      if (shiftKey) this.#select(this.cursor, true);
      else this.#anchor = this.cursor;
    } else if (key === " ") this.#select(this.cursor, false);
    else if (key === "Enter") this.gallery.editor.open(this.cursor);
    else if (key === "Escape") this.selectAll(false);
    else return false;
    return true;
  }

  /**
   * @param {number} place
   * @param {boolean} fromAnchor Select all from the item that was last chosen.
   */
  #select(place, fromAnchor) {
    const [first, last] = [Math.min(place, this.#anchor), Math.max(place, this.#anchor)];
    if (fromAnchor) this.#chosen.fill(1, first, last + 1);
    else {
      this.#chosen[place] ^= 1;
      this.#anchor = place;
    }
    this.cursor = place;
    this.#selectionChanged();
  }

  #selectionChanged() {
    this.selected = this.selection.ranges.reduce((sum, [start, end]) => sum + end - start, 0);
    this.gallery.drawSelection();
    this.#draw();
  }

  /** @param {number} place */
  #tile(place) {
    return this.#pages.get(Math.floor(place / PAGE))?.[place % PAGE];
  }

  #fullHeight() {
    return Math.ceil(this.total / this.#columns) * this.lineHeight;
  }

  /** Pixels of the list for each pixel of scrolling. */
  #scale() {
    const { clientHeight } = this.element;
    return Math.max(1, (this.#fullHeight() - clientHeight) / (MAX_HEIGHT - clientHeight));
  }

  #draw() {
    const { clientWidth, clientHeight } = this.element;
    const narrow = clientWidth < NARROW;
    this.element.classList.toggle("narrow", narrow);
    if (!this.photos) this.lineHeight = narrow ? NARROW_TEXT_HEIGHT : TEXT_HEIGHT;
    const columns = this.photos ? Math.max(1, Math.floor(clientWidth / PHOTO_WIDTH)) : 1;
    this.#columns = columns;
    const height = Math.min(this.#fullHeight(), MAX_HEIGHT);
    this.sheet.style.cssText = `height: ${height}px; --columns: ${columns}; --line-height: ${this.lineHeight}px`;
    const { scrollTop } = this.element;
    const offset = scrollTop * this.#scale();
    const top = Math.floor(offset / this.lineHeight);
    const bottom = Math.ceil((offset + clientHeight) / this.lineHeight);
    const first = Math.max(0, top - LINES_AHEAD) * columns;
    const end = Math.min((bottom + LINES_AHEAD) * columns, this.total);
    for (const [place, { element }] of this.#cells) {
      if (place >= first && place < end) continue;
      element.remove();
      this.#cells.delete(place);
    }
    const places = Array.from({ length: Math.max(end - first, 0) }, (_, n) => first + n);
    const inViewFirst = [...places.slice(top * columns - first), ...places];
    this.pictures.keep(inViewFirst.flatMap((place) => this.#tile(place) ?? []));
    for (const place of places) {
      const element = this.#cell(place);
      const y = Math.floor(place / columns) * this.lineHeight - offset + scrollTop;
      element.style.transform = `translate(${100 * (place % columns)}%, ${y}px)`;
      element.ariaSelected = String(this.#chosen[place] === 1);
      element.classList.toggle("cursor", place === this.cursor);
    }
    this.element.setAttribute(
      "aria-activedescendant",
      this.#cells.has(this.cursor) ? `place-${this.cursor}` : "",
    );
    this.element.classList.toggle("empty", this.total === 0 && this.#token !== "");
    this.#fetchMissing(first, Math.min(end + PAGE / 2, this.total));
  }

  /** @param {number} place */
  #cell(place) {
    let cell = this.#cells.get(place);
    if (!cell) {
      cell = { element: h("div", { class: "entry", role: "option", id: `place-${place}` }) };
      cell.element.onclick = (event) => this.#click(place, event);
      this.#cells.set(place, cell);
      this.sheet.append(cell.element);
    }
    const tile = this.#tile(place);
    if (tile !== cell.tile) {
      cell.tile = tile;
      cell.element.dataset.row = String(tile?.row ?? "");
      cell.element.title = tile && this.photos ? nameOf(tile) : "";
      fill(
        cell.element,
        tile && [
          h("span", { class: "tick", title: "Select", "aria-hidden": "true" }),
          glance(tile, this.pictures.get(tile)),
          labelChips(tile),
          statusLine(tile),
        ],
      );
    }
    return cell.element;
  }

  /**
   * @param {number} place
   * @param {MouseEvent} event
   */
  #click(place, { target, shiftKey, ctrlKey, metaKey }) {
    const onTick = target instanceof Element && target.matches(".tick");
    if (onTick || shiftKey || ctrlKey || metaKey || this.selected) this.#select(place, shiftKey);
    else this.gallery.editor.open(place);
  }

  /**
   * @param {number} first
   * @param {number} end
   */
  #fetchMissing(first, end) {
    for (let page = Math.floor(first / PAGE); page * PAGE < end; page++) {
      const wanted = !this.#pages.has(page) || this.#stale.has(page);
      const free = this.#fetching.size < MAX_FETCHING && !this.#fetching.has(page);
      if (wanted && free) this.#fetch(page);
    }
  }

  /** @param {number} page */
  async #fetch(page) {
    const token = this.#token;
    this.#fetching.add(page);
    this.#stale.delete(page);
    const tiles = await this.gallery.ask({ kind: "tiles", token, start: page * PAGE });
    this.#fetching.delete(page);
    if (!tiles) return;
    if (token === this.#token) this.#pages.set(page, tiles);
    const [oldest] = this.#pages.keys();
    if (this.#pages.size > PAGES_KEPT) this.#pages.delete(oldest);
    this.#draw();
  }
}
