// How far the work has come, and how long the rest should take.

import { count, h, number, write } from "./dom.js";

const RECENT = 40;
// The project's pace weighs as much as this many steps of her own.
const PRIOR = 5;
const BREAK = 8;

export class Progress {
  #steps = [];
  #bar = h("progress", { "aria-label": "Progress" });
  #text = h("span", { class: "muted" });
  element = h("div", { class: "progress" }, this.#bar, this.#text);

  /** `pace` is the seconds that each `noun` is expected to take. */
  constructor(noun, pace) {
    Object.assign(this, { noun, pace });
  }

  timed(seconds) {
    this.#steps = [...this.#steps.slice(1 - RECENT), Math.min(seconds, BREAK * this.#pace())];
  }

  show({ done, waiting }, unsent) {
    const total = done + waiting;
    const left = Math.min(Math.max(waiting - unsent, 0), total);
    Object.assign(this.#bar, { max: total || 1, value: total - left });
    const time = left ? ` · ${duration(left * this.#pace())} left` : "";
    write(this.#text, `${number(total - left)} of ${count(total, this.noun)}${time}`);
    this.element.hidden = !total;
  }

  #pace() {
    const seconds = this.#steps.reduce((sum, each) => sum + each, PRIOR * this.pace);
    return seconds / (PRIOR + this.#steps.length);
  }
}

function duration(seconds) {
  if (seconds < 60) return "under a minute";
  if (seconds < 3570) return `about ${Math.round(seconds / 60)} min`;
  return `about ${number(+(seconds / 3600).toFixed(seconds < 36_000 ? 1 : 0))} h`;
}
