// The items on either side of the cut, and the surest ones. They follow the slider.

import { THUMBNAIL_SIZE } from "./api.js";
import { fill, h } from "./dom.js";
import { glance } from "./item.js";
import { Pictures } from "./pictures.js";
import { position } from "./slider.js";
import { labelList, nameOf } from "./wording.js";

/**
 * These mirror mlrej_ui/views/cut_items.py.
 * @typedef {Protocol.Tile & { labels: string[] | null }} Tile
 * @typedef {{ title: string, tone: string, none: string, rows: number[][] }} Group By step.
 * @typedef {{ address: string, kind: string, tiles: Tile[], groups: Group[] }} Data
 */

// Pictures are fetched ahead for this many steps on either side of the slider.
const STEPS_AHEAD = 12;

/** @type {WeakMap<ShadowRoot, () => void>} */
const stops = new WeakMap();

/** @param {Streamlit.Component<Data>} component */
export default function ({ parentElement, data }) {
  stops.get(parentElement)?.();
  const tiles = new Map(data.tiles.map((tile) => [tile.row, tile]));
  const pictures = new Pictures(data.address, THUMBNAIL_SIZE);
  const lists = data.groups.map(() => h("ul"));
  const sections = data.groups.map(({ title, tone }, n) =>
    h("div", {}, h("h2", {}, h("i", { class: `swatch tone-${tone}` }), title), lists[n]),
  );
  const attributes = { class: `cut ${data.kind}-cut`, "aria-label": "Items at the cut" };
  const element = h("section", attributes, sections);

  /** @type {(group: Group, step: number) => Tile[]} */
  const tilesAt = (group, step) => (group.rows[step] ?? []).flatMap((row) => tiles.get(row) ?? []);
  const draw = () => {
    const { step } = position;
    const near = Array.from({ length: STEPS_AHEAD }, (_, n) => [step + n, step - n]).flat();
    pictures.keep(near.flatMap((each) => data.groups.flatMap((group) => tilesAt(group, each))));
    for (const [n, group] of data.groups.entries()) {
      const entries = tilesAt(group, step).map((tile) => entry(tile, pictures.get(tile)));
      fill(lists[n], entries.length ? entries : h("li", { class: "muted none" }, group.none));
    }
  };
  const stop = () => {
    position.removeEventListener("move", draw);
    pictures.keep([]);
    element.remove();
  };
  position.addEventListener("move", draw);
  stops.set(parentElement, stop);
  parentElement.append(element);
  draw();
  return stop;
}

/**
 * @param {Tile} tile
 * @param {HTMLImageElement} [thumbnail]
 */
function entry(tile, thumbnail) {
  let labels = "Hidden until it has been tagged";
  if (tile.labels) labels = tile.labels.length ? labelList(tile.labels) : "No label suggested";
  return h(
    "li",
    { "data-item": tile.row, title: `${nameOf(tile)}\n${labels}` },
    glance(tile, thumbnail),
    h("span", { class: "labels", dir: "auto" }, labels),
  );
}
