// How numbers, times, items and labels are written for people.

export const UNSAVED_CHANGE = "You have changed this. Save the change, or drop it with Undo.";
export const NOTHING_TICKED = "Nothing is ticked. Tick a label, or “No label applies”.";

const numbers = new Intl.NumberFormat("en");

/** @param {number} n */
export function number(n) {
  return numbers.format(n);
}

/**
 * @param {number} n
 * @param {string} noun
 */
export function count(n, noun) {
  return `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
}

/** @param {number} probability Never shown as certain. */
export function percent(probability) {
  return `${Math.min(Math.round(100 * probability), 99)}%`;
}

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds < 60) return "under a minute";
  const minutes = Math.round(seconds / 60);
  if (minutes < 60) return `about ${minutes} min`;
  const hours = seconds / 3600;
  return `about ${number(Number(hours.toFixed(hours < 10 ? 1 : 0)))} h`;
}

/** @param {Protocol.Tile} item */
export function nameOf(item) {
  return item.title || `Item ${item.id}`;
}

/** @param {string[]} labels */
export function labelList(labels) {
  return labels.join("; ") || "No label applies";
}

/** @type {Record<string, string>} */
export const STATUSES = {
  imported: "Labelled in its file",
  automatic: "Automatic",
  tagged: "Tagged",
  review: "For review",
  unlabelled: "Not labelled yet",
  removed: "No longer in the project",
};

/** @type {Record<string, string>} */
export const SOURCES = {
  imported: "From its file",
  automatic: "Automatic",
  confirmed: "Confirmed by a person",
  added: "Added by a person",
  suggested: "Only suggested",
};
