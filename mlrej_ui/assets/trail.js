// The items that this person has tagged, newest first: this visit's, then those on the server.

import { button, fill, getJson, h, listed, nameOf } from "./dom.js";

export class Trail {
  /** Each is { card, labels, suggested }. */
  entries = [];
  complete = false;
  #before = null;
  // Rows whose tag changed in this visit, so that the server's word on them may be old.
  #ours = new Set();

  constructor(address) {
    this.address = address;
  }

  add(entry) {
    this.remove(entry.card);
    this.entries.unshift(entry);
  }

  remove({ row }) {
    this.#ours.add(row);
    this.entries = this.entries.filter((entry) => entry.card.row !== row);
  }

  /** Fetch older entries until there are more than `length`, or no more. */
  async extend(length = this.entries.length) {
    while (!this.complete && this.entries.length <= length) {
      const page = await this.#page(this.#before && { before: this.#before });
      const known = new Set([...this.#ours, ...this.entries.map((entry) => entry.card.row)]);
      this.entries.push(...page.filter((entry) => !known.has(entry.card.row)));
      this.#before = page.at(-1)?.tag;
      this.complete ||= !page.length;
    }
  }

  async search(words) {
    const known = new Map(this.entries.map((entry) => [entry.card.row, entry]));
    return (await this.#page({ words })).map((entry) => known.get(entry.card.row) ?? entry);
  }

  #page(query) {
    return getJson(`${this.address}/history?${new URLSearchParams(query ?? {})}`);
  }
}

/** A searchable list of the trail. `open(entry)` hears the choice. */
export function trailList(trail, open) {
  const input = h("input", {
    type: "search",
    placeholder: "Words, an ID or a label",
    autofocus: true,
  });
  const list = h("div", { class: "trail" });
  const older = button("Show older", "", () => draw(trail.entries.length), { hidden: true });
  const row = (entry) =>
    h(
      "button",
      { type: "button", onclick: () => open(entry) },
      h(
        "span",
        { dir: "auto" },
        entry.card.title || entry.card.text.slice(0, 200) || nameOf(entry.card),
      ),
      h("span", { class: "muted", dir: "auto" }, listed(entry.labels)),
    );

  async function draw(length) {
    const words = input.value.trim();
    let [entries, note] = [trail.entries, ""];
    try {
      entries = words
        ? await trail.search(words)
        : await trail.extend(length).then(() => trail.entries);
      if (!entries.length)
        note = words ? "None of your tagged items matches." : "You have tagged nothing yet.";
    } catch {
      note = "The server cannot be reached, so this list is neither searched nor complete.";
    }
    if (words !== input.value.trim()) return;
    fill(list, note && h("p", { class: "muted" }, note), entries.map(row));
    older.hidden = Boolean(words) || trail.complete;
  }

  let timer;
  input.oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(draw, 150, 0);
  };
  draw(20);
  return [h("label", { class: "field" }, "Search your tagged items", input), list, older];
}
