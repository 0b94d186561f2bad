// The Tag page: a frame around tagging and browsing, with progress, dialogs and the next step.

import { Browsing } from "./browsing.js";
import { Dialog } from "./dialog.js";
import { button, fill, h, setText } from "./dom.js";
import { ignoreDoubleClicks } from "./double-click.js";
import { keyHelp } from "./key-help.js";
import { captureKeys } from "./keyboard.js";
import { outbox } from "./outbox.js";
import { fillWindow } from "./screen.js";
import { Tagging } from "./tagging.js";
import { number } from "./wording.js";
import { Work } from "./work.js";

/** @import { CardChange } from "./work.js" */

/**
 * @typedef {object} Data
 * @property {string} address The project's.
 * @property {string} person
 * @property {Protocol.WorkKind} want The kind of work to start with.
 * @property {Record<Protocol.WorkKind, number>} pace Expected seconds for an item or an answer.
 * @property {Record<string, { reason: string, label: string }>} steps By page.
 */

/**
 * What is shown in place of a card.
 * @typedef {{ title: string, text: string, done?: boolean, next?: { label: string, go: () => void } }} Notice
 */

// When the screen changes by itself, an Enter this soon was meant for what was there before.
const REACTION_MS = 700;
/** @type {Protocol.WorkKind[]} */
const KINDS = ["items", "screens"];
const KIND_NAMES = { items: "Whole items", screens: "Yes-or-no questions" };
const CARD_CHANGES = {
  changed: "A new model, trade-off or answer has changed the suggestions.",
  withdrawn: "What was here no longer waits for you. This is the next.",
  orphaned: "This no longer waits for you, but you may still save it.",
};

/** @type {WeakMap<ShadowRoot, Frame>} */
const frames = new WeakMap();

/** @param {Streamlit.Component<Data>} component */
export default function ({ parentElement, data, setTriggerValue }) {
  outbox.start(data.person);
  const frame = frames.get(parentElement) ?? new Frame(parentElement, data);
  frames.set(parentElement, frame);
  frame.goToPage = (page) => setTriggerValue("go", page);
  return () => {
    frame.stop();
    frames.delete(parentElement);
  };
}

export class Frame {
  /** @type {((page: string) => void) | undefined} */
  goToPage;
  /** @type {Map<Protocol.WorkKind, Tagging | Browsing>} */
  #views = new Map();
  /** @type {{ items?: Protocol.Counts, screens?: Protocol.Counts }} The server's latest. */
  #counts = {};
  #ignoreEnterUntil = 0;
  #shownNotice = "";
  #listening = new AbortController();

  /**
   * @param {ShadowRoot} parent
   * @param {Data} data
   */
  constructor(parent, data) {
    this.data = data;
    this.tabs = KINDS.map((kind) => button("", "", () => this.#switchTo(kind)));
    this.switcher = h("div", { class: "switcher", hidden: true }, this.tabs);
    this.meter = h("div", { class: "meter" });
    this.saved = h("span", { class: "muted saved" });
    this.stage = h("div", { class: "stage" });
    this.notice = h("div", { class: "idle" });
    this.actions = h("div", { class: "actions" });
    this.message = h("span", { class: "message", role: "status" });
    this.dialog = new Dialog(() => {
      this.#ignoreEnterUntil = 0;
      this.focus();
    });
    const help = button("Keys", "?", () => this.#showHelp(), { class: "keys-button" });
    this.element = h(
      "div",
      { class: "review" },
      h("div", { class: "bar head" }, this.switcher, this.meter, this.saved),
      this.stage,
      h("div", { class: "bar foot" }, this.actions, this.message, help),
      this.dialog.element,
    );
    parent.append(this.element);
    const { signal } = this.#listening;
    captureKeys(this, signal);
    fillWindow(this.element, signal);
    ignoreDoubleClicks(this.element);
    outbox.addEventListener("adopt", () => this.view.work.dropFinished(), { signal });
    outbox.addEventListener("change", () => this.#drawSaved(), { signal });
    this.view = this.#viewOf(data.want);
    this.#startView();
  }

  stop() {
    this.#listening.abort();
    for (const view of this.#views.values()) view.pictures.keep([]);
    this.element.remove();
    if (outbox.work === this.view.work) outbox.setWork(null);
  }

  focus() {
    if (!this.dialog.open) this.view.focus();
  }

  /** @param {string} text */
  say(text, { urgent = false } = {}) {
    setText(this.message, text);
    this.message.title = text;
    this.message.classList.toggle("urgent", urgent);
  }

  /**
   * Returns whether the key was handled.
   * @param {KeyboardEvent} event
   * @param {boolean} command Whether Ctrl, Alt or Cmd is down.
   */
  press(event, command) {
    const { view } = this;
    const { key } = event;
    if (this.dialog.open) return this.dialog.press(event, command);
    if (command && key !== "Enter") {
      const undo = key.toLowerCase() === "z" && !event.altKey && !event.shiftKey && !view.typing;
      if (undo) view.undo();
      return undo;
    }
    const tooSoon = performance.now() < this.#ignoreEnterUntil;
    if (key === "Enter" && tooSoon && !view.typing) return true;

    if (key === "?" && !view.typing) this.#showHelp();
    else if (key === "Enter" && !view.card) this.notice.querySelector("button")?.click();
    else if (!view.press(event)) {
      // With the focus in the search box, the browser types the key there.
      if (key.length === 1 || ["Dead", "Process", "Backspace"].includes(key)) view.focus();
      return false;
    }
    return true;
  }

  draw() {
    const { view } = this;
    view.draw();
    if (!view.card) this.#drawNotice();
    const shown = view.card ? view.element : this.notice;
    if (shown !== this.stage.firstChild) {
      fill(this.stage, shown);
      this.focus();
    }
    const counts = this.#counts[view.work.kind];
    if (counts) view.progress.show(counts, view.work.unsent);
    this.#drawTabs();
    this.#drawSaved();
  }

  /**
   * A view is kept once it is made, with its cards and what can be undone.
   * @param {Protocol.WorkKind} kind
   * @returns {Tagging | Browsing}
   */
  #viewOf(kind) {
    const { address, pace } = this.data;
    const onLease = this.#onLease.bind(this);
    const view =
      this.#views.get(kind) ??
      (kind === "items"
        ? new Tagging(this, new Work(address, kind, onLease), pace.items)
        : new Browsing(this, new Work(address, kind, onLease), pace.screens));
    this.#views.set(kind, view);
    return view;
  }

  /** @param {Protocol.WorkKind} kind */
  #switchTo(kind) {
    this.view.pause();
    this.view = this.#viewOf(kind);
    this.#startView();
  }

  #startView() {
    fill(this.meter, this.view.progress.element);
    fill(this.actions, this.view.buttons);
    this.say("");
    outbox.setWork(this.view.work);
    this.draw();
  }

  /**
   * @param {Protocol.Lease} lease
   * @param {CardChange} change
   */
  #onLease(lease, change) {
    this.#counts = { items: lease.items, screens: lease.questions ?? this.#counts.screens };
    const before = this.view.card;
    this.draw();
    const replaced = before && before !== this.view.card;
    if (replaced) {
      this.#ignoreEnterUntil = performance.now() + REACTION_MS;
      this.focus();
    }
    if (change && (replaced || change === "orphaned")) {
      this.say(CARD_CHANGES[change], { urgent: true });
    }
  }

  /** @param {Protocol.WorkKind} kind */
  #countsOf(kind) {
    return this.#counts[kind] ?? { done: 0, waiting: 0 };
  }

  /** @returns {Protocol.WorkKind} */
  get #otherKind() {
    return this.view.work.kind === "items" ? "screens" : "items";
  }

  #drawSaved() {
    const { address } = this.data;
    const refused = outbox.refused.filter((record) => record.address === address).length;
    if (refused) setText(this.saved, `${number(refused)} not saved`);
    else setText(this.saved, outbox.waiting(address).length ? "Saving…" : "All saved");
  }

  #drawTabs() {
    const other = this.#countsOf(this.#otherKind);
    this.switcher.hidden = other.done + other.waiting === 0;
    for (const [n, kind] of KINDS.entries()) {
      setText(this.tabs[n], `${KIND_NAMES[kind]} (${number(this.#countsOf(kind).waiting)})`);
      this.tabs[n].ariaPressed = String(kind === this.view.work.kind);
    }
  }

  #drawNotice() {
    const { title, text, done, next } = this.#chooseNotice();
    if (this.#shownNotice === title + text) return;
    this.#shownNotice = title + text;
    this.#ignoreEnterUntil = next ? performance.now() + REACTION_MS : 0;
    fill(
      this.notice,
      done && h("span", { class: "done-mark", "aria-hidden": "true" }, "✓"),
      title && h("h2", {}, title),
      h("p", {}, text),
      next && button(next.label, "Enter", next.go, { class: "primary" }),
    );
  }

  /** @returns {Notice} */
  #chooseNotice() {
    const { exhausted, lease, kind } = this.view.work;
    if (!lease || !exhausted) return { title: "", text: "Fetching the next items…" };
    if (lease.problem) return { title: "The items cannot be shown", text: lease.problem };
    const otherKind = this.#otherKind;
    const own = this.#countsOf(kind);
    const other = this.#countsOf(otherKind);
    if (other.waiting) {
      const otherName = KIND_NAMES[otherKind].toLowerCase();
      return {
        title: `${KIND_NAMES[kind]}: none left for you`,
        text: `There are still ${otherName}.`,
        next: { label: `Go on to the ${otherName}`, go: () => this.#switchTo(otherKind) },
      };
    }
    if (own.waiting) {
      return {
        title: "Nothing is left for you",
        text: "Other people have the rest. What they hand back appears here.",
      };
    }
    const anyDone = own.done + other.done > 0;
    const title = anyDone ? "Everything is tagged and saved" : "Nothing is waiting for review";
    const page = lease.next;
    const step = page && this.data.steps[page];
    if (!step) return { title, done: anyDone, text: "New work appears here by itself." };
    const go = () => this.goToPage?.(page);
    return { title, done: anyDone, text: step.reason, next: { label: step.label, go } };
  }

  #showHelp() {
    this.dialog.show("Keys", keyHelp(this.view.work.kind));
  }
}
