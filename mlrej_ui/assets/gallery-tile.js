// An item's labels and status, as the Browse page shows them.

import { h } from "./dom.js";
import { percent, SOURCES, STATUSES } from "./wording.js";

/** @param {Browse.Tile} tile */
export function labelChips({ labels, status }) {
  const chips = labels.map(([name, source]) =>
    h("span", { class: `chip ${source}`, title: SOURCES[source], dir: "auto" }, name),
  );
  const noneApplies = !labels.length && ["imported", "automatic", "tagged"].includes(status);
  return h("span", { class: "chips" }, chips, noneApplies && h("i", {}, "No label applies"));
}

/** @param {Browse.Tile} tile */
export function statusLine({ status, reliability, probability, flag }) {
  const parts = [STATUSES[status]];
  if (typeof probability === "number") parts.push(`probability ${percent(probability)}`);
  else if (typeof reliability === "number") parts.push(`surer than ${percent(reliability)}`);
  const note = `⚑ ${flag || "Flagged"}`;
  return h(
    "span",
    { class: "standing" },
    typeof flag === "string" && h("span", { class: "flag", title: note, dir: "auto" }, note),
    h("span", {}, parts.join(" · ")),
  );
}
