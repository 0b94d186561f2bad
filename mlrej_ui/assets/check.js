// The Check page: items whose labels are in doubt, each with a change to accept or dismiss.

import { fetchDoubts, fetchEvidence, sendDecision } from "./api.js";
import { button, fill, h, setText } from "./dom.js";
import { ignoreDoubleClicks } from "./double-click.js";
import { ItemView } from "./item.js";
import { captureKeys } from "./keyboard.js";
import { fillWindow } from "./screen.js";
import { captionOf, similarItem } from "./why.js";
import { count, labelList, nameOf, number, percent } from "./wording.js";

/**
 * A doubt with what the browser keeps beside it. `change` is its entry in the history.
 * @typedef {Protocol.Doubt & { outcome?: string, change?: number }} Doubt
 */

const EVIDENCE_DELAY_MS = 150;

/** @type {WeakMap<ShadowRoot, Checking>} */
const views = new WeakMap();

/** @param {Streamlit.Component<{ address: string }>} component */
export default function ({ parentElement, data }) {
  const view = views.get(parentElement) ?? new Checking(parentElement, data.address);
  views.set(parentElement, view);
  return () => {
    view.listening.abort();
    views.delete(parentElement);
  };
}

class Checking {
  listening = new AbortController();
  /** @type {Protocol.Check & { doubts: Doubt[] }} */
  #check = { doubts: [], total: 0, checked: 0, unseen: 0 };
  /** @type {Doubt | undefined} */
  #shown;
  /** @type {ItemView | undefined} */
  #view;
  /** @type {Doubt[]} This visit's decisions, oldest first. */
  #decided = [];
  #busy = false;

  /**
   * @param {ShadowRoot} parent
   * @param {string} address
   */
  constructor(parent, address) {
    this.address = address;
    this.summary = h("p", { class: "summary" }, "Checking the labels…");
    this.list = h("div", { class: "doubts", role: "group", "aria-label": "Doubtful items" });
    this.reading = h("div");
    this.proposal = h("div", { class: "proposal" });
    this.evidence = h("div", { class: "why" });
    this.message = h("p", { class: "message", role: "status" });
    this.acceptButton = button("Accept", "Enter", () => this.#accept(), { class: "primary" });
    this.dismissButton = button("Dismiss for good", "D", () => this.#dismiss());
    this.moreButton = button("List more", "", () => this.#load(), { hidden: true });
    const main = h("div", { class: "main" }, this.proposal, this.reading, this.evidence);
    this.stage = h("div", { class: "checking" }, this.list, main);
    const actions = [
      this.acceptButton,
      this.dismissButton,
      button("Later", "↓", () => this.#move(1)),
      button("Undo", "Ctrl Z", () => this.#undo()),
    ];
    this.element = h(
      "div",
      { class: "review", tabindex: -1 },
      h("div", { class: "bar" }, this.summary, this.moreButton),
      h("div", { class: "stage" }, this.stage),
      h("div", { class: "bar foot" }, actions, this.message),
    );
    parent.append(this.element);
    ignoreDoubleClicks(this.element);
    captureKeys(this, this.listening.signal);
    fillWindow(this.element, this.listening.signal);
    this.#show(undefined);
    this.#load();
  }

  focus() {
    this.element.focus({ preventScroll: true });
  }

  /**
   * Returns whether the key was handled.
   * @param {KeyboardEvent} event
   * @param {boolean} command Whether Ctrl or ⌘ is held.
   */
  press(event, command) {
    const key = event.key.toLowerCase();
    if (command) {
      if (key === "z") this.#undo();
      return key === "z";
    }
    if (key === "enter") this.#accept();
    else if (key === "d" && !event.repeat) this.#dismiss();
    else if (key === "arrowdown" && !event.shiftKey) this.#move(1);
    else if (key === "arrowup" && !event.shiftKey) this.#move(-1);
    else if (key === "1" || key === "2") this.#boxes[Number(key) - 1]?.click();
    else return this.#view?.press(event) ?? false;
    return true;
  }

  get #boxes() {
    return [...this.proposal.querySelectorAll("input")];
  }

  /** @returns {Doubt[]} */
  get #doubts() {
    return this.#check.doubts;
  }

  async #load() {
    this.moreButton.hidden = true;
    try {
      this.#check = await fetchDoubts(this.address);
    } catch (error) {
      setText(this.summary, `The labels could not be checked. ${reasonFor(error)}`);
      return;
    }
    this.#decided = [];
    fill(
      this.list,
      this.#doubts.map((doubt) => button("", "", () => this.#show(doubt))),
    );
    for (const doubt of this.#doubts) this.#drawRow(doubt);
    this.#show(this.#doubts.at(0));
    this.#drawSummary();
    this.focus();
  }

  #drawSummary() {
    const { total, checked, unseen } = this.#check;
    const left = total - this.#decided.length;
    const sentences = [
      `${left ? number(left) : "None"} of ${count(checked, "labelled item")} to look at.`,
      left > 0 && "The most doubtful come first, and the model can be wrong.",
      unseen > 0 && `Train again to check ${count(unseen, "newer item")} too.`,
    ];
    setText(this.summary, sentences.filter(Boolean).join(" "));
    this.moreButton.hidden = total === this.#doubts.length;
  }

  /** @param {Doubt} doubt */
  #drawRow(doubt) {
    const { item, add, remove, outcome } = doubt;
    const change = [remove && `− ${remove.label}`, add && `+ ${add.label}`].filter(Boolean);
    const row = this.list.children[this.#doubts.indexOf(doubt)];
    row.classList.toggle("decided", Boolean(outcome));
    fill(
      row,
      h("span", { dir: "auto" }, item.title || item.text.slice(0, 100) || nameOf(item)),
      h("span", { class: "muted" }, outcome ?? percent(doubt.doubt)),
      h("span", { class: "muted change", dir: "auto" }, change.join("  ")),
    );
  }

  /** @param {Doubt | undefined} doubt */
  #show(doubt) {
    this.#shown = doubt;
    this.stage.hidden = !doubt;
    this.acceptButton.disabled = this.dismissButton.disabled = !doubt || Boolean(doubt.outcome);
    if (!doubt) return;
    const position = this.#doubts.indexOf(doubt);
    for (const [n, row] of [...this.list.querySelectorAll("button")].entries()) {
      row.ariaCurrent = String(n === position);
      row.tabIndex = n === position ? 0 : -1;
    }
    this.list.children[position].scrollIntoView({ block: "nearest" });
    this.#view = new ItemView(this.address, doubt.item);
    fill(this.reading, this.#view.element);
    const { add, remove, outcome, labels } = doubt;
    const parts = [
      remove && changeRow("remove", remove, 1, outcome),
      add && changeRow("add", add, remove ? 2 : 1, outcome),
    ];
    const heading = h("span", { class: "muted" }, outcome ? `${outcome}. It had: ` : "It has: ");
    fill(this.proposal, h("p", { dir: "auto" }, heading, labelList(labels)), parts);
    fill(this.evidence, h("div"), h("ul"));
    setTimeout(() => this.#explain(doubt), EVIDENCE_DELAY_MS);
  }

  /** @param {Doubt} doubt */
  async #explain(doubt) {
    if (doubt !== this.#shown) return;
    const labels = doubt.add ? [doubt.add.label] : [];
    const found = await fetchEvidence(this.address, doubt.item.row, labels).catch(() => null);
    if (doubt !== this.#shown) return;
    const words = found?.words.flatMap(([, some]) => some) ?? [];
    this.#view?.highlight(words);
    const sentences = [
      !found && "No explanation could be fetched for this item.",
      words.length > 0 && `Marked: the words behind ${labels[0]}.`,
    ];
    const similar = found?.similar.map((tile) => similarItem(this.address, tile)) ?? [];
    const caption = h("span", { class: "muted" }, captionOf(sentences, similar.length));
    fill(this.evidence, h("div", {}, caption), h("ul", {}, similar));
  }

  /** @param {1 | -1} step */
  #move(step) {
    const next = this.#shown && this.#doubts[this.#doubts.indexOf(this.#shown) + step];
    if (next) this.#show(next);
    this.focus();
  }

  #accept() {
    const doubt = this.#shown;
    if (!doubt || doubt.outcome) return;
    const ticked = this.#boxes.filter((box) => box.checked).map((box) => box.name);
    const add = (ticked.includes("add") && doubt.add?.label) || "";
    const remove = (ticked.includes("remove") && doubt.remove?.label) || "";
    const seen = doubt.labels;
    if (!ticked.length) this.#say("Nothing is ticked. Tick a change, or dismiss it.", true);
    else this.#decide(doubt, "Accepted", { kind: "accept", row: doubt.item.row, seen, add, remove });
  }

  #dismiss() {
    const doubt = this.#shown;
    if (!doubt || doubt.outcome) return;
    this.#decide(doubt, "Dismissed", { kind: "dismiss", row: doubt.item.row, seen: doubt.labels });
  }

  /**
   * @param {Doubt} doubt
   * @param {string} outcome
   * @param {Protocol.Decision} decision
   */
  async #decide(doubt, outcome, decision) {
    const change = await this.#send(decision);
    if (!change) return;
    Object.assign(doubt, { outcome, change });
    this.#decided.push(doubt);
    const later = this.#doubts.slice(this.#doubts.indexOf(doubt));
    const next = [...later, ...this.#doubts].find((each) => !each.outcome);
    this.#changed(doubt, next ?? doubt, `${outcome} and saved: ${nameOf(doubt.item)}`);
  }

  async #undo() {
    const doubt = this.#decided.at(-1);
    if (!doubt?.change) {
      this.#say("Nothing to undo in this list. The History page has earlier decisions.");
    } else if (await this.#send({ kind: "undo", change: doubt.change })) {
      this.#decided.pop();
      delete doubt.outcome;
      this.#changed(doubt, doubt, "Undone.");
    }
  }

  /**
   * Returns the number of the change, once the server has stored it.
   * @param {Protocol.Decision} decision
   */
  async #send(decision) {
    if (this.#busy) return undefined;
    this.#busy = true;
    try {
      return (await sendDecision(this.address, decision)).change;
    } catch (error) {
      this.#say(`Not saved. ${reasonFor(error)}`, true);
      return undefined;
    } finally {
      this.#busy = false;
    }
  }

  /**
   * @param {Doubt} doubt
   * @param {Doubt} next
   * @param {string} message
   */
  #changed(doubt, next, message) {
    this.#drawRow(doubt);
    this.#drawSummary();
    this.#show(next);
    this.#say(message);
  }

  /** @param {string} text */
  #say(text, urgent = false) {
    setText(this.message, text);
    this.message.classList.toggle("urgent", urgent);
  }
}

/**
 * @param {"add" | "remove"} name
 * @param {Protocol.Proposal} proposal
 * @param {number} digit
 * @param {string | undefined} outcome
 */
function changeRow(name, { label, probability, uses }, digit, outcome) {
  const chance = probability < 0.005 ? "Under 1%" : percent(probability);
  return h(
    "label",
    { class: name },
    !outcome && h("input", { type: "checkbox", name, checked: true }),
    !outcome && h("kbd", { "aria-hidden": "true" }, String(digit)),
    h("span", {}, name === "add" ? "Add " : "Remove ", h("b", { dir: "auto" }, label)),
    h("span", { class: "muted" }, `${chance} likely to apply · used on ${count(uses, "item")}`),
  );
}

/** @param {unknown} error */
function reasonFor(error) {
  const isOurs = error instanceof Error && !(error instanceof TypeError);
  return isOurs ? error.message : "The server cannot be reached.";
}
