// A modal dialog that hands back the focus the moment that it closes.

import { button, fill, h } from "./dom.js";

export class Dialog {
  /** @type {((event: KeyboardEvent) => boolean) | undefined} */
  #press;
  #onClosed;
  #shown = false;

  /**
   * @param {() => void} onClosed
   * @param {Record<string, string>} attributes
   */
  constructor(onClosed, attributes = { "aria-labelledby": "dialog-title" }) {
    this.#onClosed = onClosed;
    this.element = h("dialog", attributes);
    // The close event comes late, perhaps after the next key, so it is only the last resort.
    this.element.oncancel = () => this.close();
    this.element.onclose = () => this.open || this.close();
  }

  get open() {
    return this.element.open;
  }

  /**
   * @param {string} title
   * @param {Node | Node[]} content
   * @param {(event: KeyboardEvent) => boolean} [press] Returns whether it handled a key.
   */
  show(title, content, press) {
    const close = button("Close", "Esc", () => this.close());
    fill(this.element, h("header", {}, h("h2", { id: "dialog-title" }, title), close), content);
    this.#press = press;
    this.showAsItIs();
  }

  showAsItIs() {
    this.#shown = true;
    if (!this.open) this.element.showModal();
  }

  close() {
    if (!this.#shown) return;
    this.#shown = false;
    this.element.close();
    // Closed by mouse, a dialog hands back the focus without the caret, so no key would type.
    const focused = this.element.parentElement?.querySelector(":focus");
    if (focused instanceof HTMLElement) focused.blur();
    this.#onClosed();
  }

  /**
   * Returns whether the key was handled.
   * @param {KeyboardEvent} event
   * @param {boolean} command Whether Ctrl, Alt or Cmd is down.
   */
  press(event, command) {
    return !command && Boolean(this.#press?.(event));
  }
}
