// What can be done to the selected items of the Browse page.

import { button, h } from "./dom.js";
import { LabelSearch } from "./label-search.js";
import { count } from "./wording.js";

/** @import { Gallery } from "./gallery.js" */

/** @param {Gallery} gallery */
export function actionButtons(gallery) {
  const items = () => count(gallery.grid.selected, "item");
  /** @type {(add: string, remove: string) => unknown} */
  const change = (add, remove) => gallery.act({ action: "change", add, remove });
  /** @type {[text: string, key: string, action: () => unknown][]} */
  const actions = [
    [
      "Add a label",
      "A",
      () => pick(gallery, `Add to ${items()}`, "add", (name) => change(name, "")),
    ],
    [
      "Remove a label",
      "D",
      () => pick(gallery, `Remove from ${items()}`, "remove", (name) => change("", name)),
    ],
    [
      "Replace a label",
      "R",
      () =>
        pick(gallery, `Replace on ${items()}`, "replace", (old) =>
          pick(gallery, `Replace “${old}” with`, "add", (name) => change(name, old)),
        ),
    ],
    ["Confirm", "C", () => gallery.act({ action: "confirm" })],
    ["Send to review", "S", () => gallery.act({ action: "review" })],
    ["Clear flags", "", () => gallery.act({ action: "unflag" })],
    ["Export", "", () => gallery.onExport?.(gallery.grid.selection)],
    ["Remove from the project", "", () => askBeforeRemoving(gallery, items())],
  ];
  return actions.map(([text, key, action]) =>
    button(text, key, action, { "data-key": key.toLowerCase() }),
  );
}

/**
 * Ask for one label. Only one that is to be added may be new.
 * @param {Gallery} gallery
 * @param {string} title
 * @param {"add" | "remove" | "replace"} verb
 * @param {(name: string) => void} then
 */
function pick(gallery, title, verb, then) {
  const choices = {
    isTicked: () => false,
    /** @param {string} name */
    toggle(name) {
      gallery.dialog.close();
      then(name);
    },
  };
  const search = new LabelSearch(gallery.vocabulary, choices, { verb, allowNew: verb === "add" });
  gallery.onLabels = () => search.refresh();
  gallery.vocabulary.update(gallery.labelsVersion);
  const content = h("div", { class: "picker" }, search.element);
  gallery.dialog.show(title, content, (event) => search.active && search.press(event));
  search.input.focus();
}

/**
 * @param {Gallery} gallery
 * @param {string} items
 */
function askBeforeRemoving(gallery, items) {
  /** @param {Event} event */
  const onsubmit = (event) => {
    event.preventDefault();
    gallery.dialog.close();
    gallery.act({ action: "remove" });
  };
  const form = h(
    "form",
    { onsubmit },
    h("p", {}, "They leave the collection, its review and its exports. You can undo this."),
    h("button", { class: "primary" }, `Remove ${items}`),
  );
  gallery.dialog.show(`Remove ${items} from the project?`, form);
}
