// The searchable list of a person's tagged items or confirmed screens.

import { button, fill, h } from "./dom.js";
import { usingTouch } from "./screen.js";

/** @import { History } from "./history.js" */

const FIRST_ENTRIES = 20;
const TYPING_PAUSE_MS = 150;

/**
 * @template {{ id?: number }} Entry
 * @param {History<Entry>} history
 * @param {string} name What the entries are, in the plural.
 * @param {(entry: Entry) => string[]} describe An entry's title and what was said.
 * @param {(entry: Entry) => void} onChoose
 */
export function historyList(history, name, describe, onChoose) {
  const placeholder = "Words, an ID or a label";
  const input = h("input", { type: "search", placeholder, autofocus: !usingTouch() });
  const list = h("div", { class: "trail" });
  const older = button("Show older", "", () => draw(history.entries.length), { hidden: true });

  /** @param {number} length */
  async function draw(length) {
    const words = input.value.trim();
    const { entries, note } = await find(history, name, words, length);
    if (words !== input.value.trim()) return;
    const rows = entries.map((entry) => entryButton(describe(entry), () => onChoose(entry)));
    fill(list, note && h("p", { class: "muted" }, note), rows);
    older.hidden = words !== "" || history.complete;
  }

  /** @type {number | undefined} */
  let timer;
  input.oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(() => draw(0), TYPING_PAUSE_MS);
  };
  draw(FIRST_ENTRIES);
  return [h("label", { class: "field" }, `Search your ${name}`, input), list, older];
}

/**
 * The entries that hold `words`; without words, more than `length` of the newest.
 * @template {{ id?: number }} Entry
 * @param {History<Entry>} history
 * @param {string} name
 * @param {string} words
 * @param {number} length
 */
async function find(history, name, words, length) {
  try {
    if (words) {
      const entries = await history.search(words);
      return { entries, note: entries.length ? "" : `None of your ${name} matches.` };
    }
    await history.extendBeyond(length);
    const { entries } = history;
    return { entries, note: entries.length ? "" : `You have no ${name} yet.` };
  } catch {
    const note = "The server cannot be reached, so this list is neither searched nor complete.";
    return { entries: history.entries, note };
  }
}

/**
 * @param {string[]} description
 * @param {() => void} onclick
 */
function entryButton([title, said], onclick) {
  return h(
    "button",
    { type: "button", onclick },
    h("span", { dir: "auto" }, title),
    h("span", { class: "muted", dir: "auto" }, said),
  );
}
