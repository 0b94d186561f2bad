// The project's labels, searched in the browser.

import { getJson } from "./dom.js";

// Labels prepared between two chances for the browser to take a key.
const CHUNK = 2000;
const PLAIN = { ß: "ss", ς: "σ", ø: "o", ł: "l", đ: "d", ı: "i", æ: "ae", œ: "oe", "’": "'" };

/** Drop case and accents. */
export function fold(text) {
  return text
    .normalize("NFKD")
    .toLowerCase()
    .replace(/(?=\p{Diacritic})\p{M}/gu, "")
    .replace(/[ßςøłđıæœ’]/g, (letter) => PLAIN[letter])
    .replace(/\s+/g, " ")
    .trim();
}

function entry([name, notation = "", synonyms = [], broader = [], note = ""]) {
  const spellings = [name, ...synonyms, ...(notation ? [notation] : [])];
  return { name, broader, note, spellings, folded: spellings.map(fold) };
}

export class Vocabulary {
  /** By name, in alphabetical order. Null until it has arrived. */
  labels = null;
  closed = true;
  #version;

  constructor(address, onChange) {
    Object.assign(this, { address, onChange });
  }

  async update(version) {
    if (version === this.#version) return;
    this.#version = version;
    const fetched = await getJson(`${this.address}/vocabulary`).catch(() => null);
    const labels = new Map();
    for (const row of fetched?.labels ?? []) {
      labels.set(row[0], entry(row));
      if (labels.size % CHUNK === 0) await new Promise((resume) => setTimeout(resume));
    }
    if (version !== this.#version) return;
    // After a failure, the next answer from the server starts another attempt.
    if (!fetched) this.#version = null;
    else {
      Object.assign(this, { labels, closed: fetched.closed });
      this.onChange();
    }
  }

  /** Know of a new label before the server does. */
  learn(name) {
    if (this.labels && !this.labels.has(name)) this.labels.set(name, entry([name]));
  }

  /** The best matches of all the words, in any order: { label, spelling, exact }. */
  search(query, limit) {
    const phrase = fold(query);
    const words = phrase.split(" ");
    const best = [];
    for (const label of this.labels.values()) {
      let cost = Infinity;
      let at = 0;
      for (let n = 0; n < label.folded.length; n++) {
        // At the same closeness a name beats a synonym, and the shorter wins.
        const folded = label.folded[n];
        const each = distance(folded, phrase, words) * 1e4 + (n ? 5e3 : 0) + folded.length;
        if (each < cost) [cost, at] = [each, n];
      }
      if (label.name === query) cost = -1;
      if (cost >= (best[limit - 1]?.cost ?? Infinity)) continue;
      best.push({ label, cost, spelling: label.spellings[at], exact: label.folded[0] === phrase });
      best.sort((a, b) => a.cost - b.cost).splice(limit);
    }
    return best;
  }
}

function distance(folded, phrase, words) {
  let inside = false;
  for (const word of words) {
    const at = folded.indexOf(word);
    if (at < 0) return Infinity;
    inside ||= at > 0 && !" -(/".includes(folded[at - 1]) && !folded.includes(` ${word}`);
  }
  if (folded.startsWith(phrase)) return folded === phrase ? 0 : 1;
  return inside ? 3 : 2;
}
