// Times the work on one card, leaving out the time that the tab was hidden.

let hiddenFor = 0;
let hiddenSince = document.hidden ? performance.now() : null;

document.addEventListener("visibilitychange", () => {
  if (hiddenSince !== null) hiddenFor += performance.now() - hiddenSince;
  hiddenSince = document.hidden ? performance.now() : null;
});

const now = () => ((hiddenSince ?? performance.now()) - hiddenFor) / 1000;

export class Stopwatch {
  #seconds = 0;
  #since = null;

  start() {
    this.#since ??= now();
  }

  /** Returns the seconds so far. */
  stop() {
    this.#seconds += now() - (this.#since ?? now());
    this.#since = null;
    return this.#seconds;
  }
}
