// The Tag page: a frame around tagging and browsing, with progress, dialogs and the way onward.

import { Browsing } from "./browsing.js";
import { button, fill, h, number, write } from "./dom.js";
import { keyHelp } from "./key-help.js";
import { captureKeys } from "./keyboard.js";
import { outbox } from "./outbox.js";
import { Tagging } from "./tagging.js";
import { Work } from "./work.js";

// When the screen changes by itself, an Enter this soon was meant for what was there before.
const REACTION = 700;
const KINDS = {
  items: { View: Tagging, load: "items", name: "Whole items", other: "screens" },
  screens: { View: Browsing, load: "questions", name: "Yes-or-no questions", other: "items" },
};
const NEWS = {
  changed: "A new model or cut has changed the suggestions.",
  withdrawn: "What was here no longer waits for you. This is the next.",
  orphaned: "This no longer waits for you, but you may still save it.",
};

export default function ({ parentElement, data, setTriggerValue }) {
  outbox.start(data.person);
  const frame = (parentElement.frame ??= new Frame(parentElement, data));
  frame.leave = (page) => setTriggerValue("go", page);
  return () => {
    frame.stop();
    parentElement.frame = null;
  };
}

class Frame {
  #views = {};
  #loads = {};
  #unsettledUntil = 0;
  #stopping = new AbortController();
  // Tagging goes on offline, and Streamlit's own dialog about it would take the keyboard.
  #dismissing = new MutationObserver(() => {
    const offline = document.querySelector(
      "[data-test-connection-state]:not([data-test-connection-state=CONNECTED])",
    );
    if (!offline) return;
    document.querySelector("[role=dialog] [aria-label=Close]")?.click();
    this.focus();
  });

  constructor(parent, data) {
    this.data = data;
    this.tabs = Object.keys(KINDS).map((want) => button("", "", () => this.#switch(want)));
    this.switcher = h("div", { class: "switcher", hidden: true }, this.tabs);
    this.meter = h("div", { class: "meter" });
    this.saved = h("span", { class: "muted saved" });
    this.stage = h("div", { class: "stage" });
    this.idle = h("div", { class: "idle" });
    this.actions = h("div", { class: "actions" });
    this.message = h("span", { class: "message", role: "status" });
    this.dialog = h("dialog", { "aria-labelledby": "dialog-title", onclose: () => this.focus() });
    this.element = h(
      "div",
      { class: "review" },
      h("div", { class: "bar" }, this.switcher, this.meter, this.saved),
      this.stage,
      h(
        "div",
        { class: "bar" },
        this.actions,
        this.message,
        button("Keys", "?", () => this.#help()),
      ),
      this.dialog,
    );
    parent.append(this.element);
    const { signal } = this.#stopping;
    captureKeys(this, signal);
    outbox.addEventListener("change", () => this.#drawSaved(), { signal });
    this.#dismissing.observe(document.body, { childList: true });
    this.#switch(data.want);
  }

  stop() {
    this.#stopping.abort();
    this.#dismissing.disconnect();
    Object.values(this.#views).forEach((view) => view.pictures.want([]));
    this.element.remove();
    if (outbox.work === this.view.work) outbox.serve(null);
  }

  focus() {
    if (!this.dialog.open) this.view.focus();
  }

  say(text, urgent = false) {
    write(this.message, text);
    this.message.title = text;
    this.message.classList.toggle("urgent", urgent);
  }

  /** Show a dialog. `press(event)` may take its keys. */
  open(title, content, press) {
    const head = h(
      "header",
      {},
      h("h2", { id: "dialog-title" }, title),
      button("Close", "Esc", () => this.close()),
    );
    fill(this.dialog, head, content);
    this.dialogPress = press;
    if (!this.dialog.open) this.dialog.showModal();
  }

  close() {
    this.dialog.close();
  }

  /** Returns whether the key was used up. `command` says that Ctrl, Alt or Cmd is down. */
  press(event, command) {
    const { view } = this;
    if (this.dialog.open) return !command && this.dialogPress?.(event);
    if (
      command &&
      event.key.toLowerCase() === "z" &&
      !event.altKey &&
      !event.shiftKey &&
      !view.typing
    )
      view.undo();
    else if (command && event.key !== "Enter") return false;
    else if (event.key === "?" && !view.typing) this.#help();
    else if (event.key === "Enter" && !view.typing && performance.now() < this.#unsettledUntil)
      return true;
    else if (event.key === "Enter" && !view.card) this.idle.querySelector("button")?.click();
    else if (!view.press(event)) {
      // The key's own effect then lands in the search box.
      if (event.key.length === 1 || ["Dead", "Process", "Backspace"].includes(event.key))
        view.focus();
      return false;
    }
    return true;
  }

  draw() {
    const { view } = this;
    view.draw();
    const shown = view.card ? view.element : this.#drawIdle();
    if (shown !== this.stage.firstChild) {
      fill(this.stage, shown);
      this.focus();
    }
    const load = this.#loads[KINDS[view.work.want].load];
    if (load) view.progress.show(load, view.work.unsent);
    this.#drawTabs();
    this.#drawSaved();
  }

  #switch(want) {
    this.view?.pause();
    const work = () => new Work(this.data.address, want, (news) => this.#heard(news));
    this.view = this.#views[want] ??= new KINDS[want].View(this, work(), this.data.pace[want]);
    fill(this.meter, this.view.progress.element);
    fill(this.actions, this.view.buttons);
    this.say("");
    outbox.serve(this.view.work);
    this.draw();
  }

  #heard(news) {
    const { items, questions = this.#loads.questions } = this.view.work.answer;
    this.#loads = { items, questions };
    const before = this.view.card;
    this.draw();
    const replaced = before && before !== this.view.card;
    if (replaced) {
      this.#unsettledUntil = performance.now() + REACTION;
      this.focus();
    }
    if (news && (replaced || news === "orphaned")) this.say(NEWS[news], true);
  }

  #drawSaved() {
    const waiting = outbox.waiting(this.data.address).length;
    const refused = outbox.refused.filter((record) => record.address === this.data.address).length;
    write(this.saved, refused ? `${number(refused)} not saved` : waiting ? "Saving…" : "All saved");
  }

  #drawTabs() {
    const kinds = Object.entries(KINDS).map(([want, kind]) => ({
      want,
      ...kind,
      ...this.#loads[kind.load],
    }));
    this.switcher.hidden = kinds.every(
      ({ want, done, waiting }) => want === this.view.work.want || !(done + waiting),
    );
    kinds.forEach(({ want, name, waiting = 0 }, n) => {
      write(this.tabs[n], `${name} (${number(waiting)})`);
      this.tabs[n].ariaPressed = want === this.view.work.want;
    });
  }

  #drawIdle() {
    const [title, text, label, act] = this.#onward();
    if (this.idle.dataset.says !== title + text) {
      this.idle.dataset.says = title + text;
      this.#unsettledUntil = act ? performance.now() + REACTION : 0;
      fill(
        this.idle,
        title && h("h2", {}, title),
        h("p", {}, text),
        act && button(label, "Enter", act, { class: "primary" }),
      );
    }
    return this.idle;
  }

  /** With no card to show: a title, a sentence, and perhaps a button's label and action. */
  #onward() {
    const { exhausted, answer, want } = this.view.work;
    if (!exhausted) return ["", "Fetching the next items…"];
    if (answer.problem) return ["The items cannot be shown", answer.problem];
    const { load, other, name } = KINDS[want];
    const [here, there] = [this.#loads[load], this.#loads[KINDS[other].load]];
    if (there.waiting) {
      const next = KINDS[other].name.toLowerCase();
      return [
        `${name}: none left for you`,
        `There are still ${next}.`,
        `Go on to the ${next}`,
        () => this.#switch(other),
      ];
    }
    if (here.waiting)
      return [
        "Nothing is left for you",
        "Other people have the rest. What they hand back appears here.",
      ];
    const title =
      here.done + there.done ? "Everything is tagged and saved" : "Nothing is waiting for review";
    const step = this.data.steps[answer.next];
    if (!step) return [title, "New work appears here by itself."];
    return [title, step.reason, step.label, () => this.leave(answer.next)];
  }

  #help() {
    this.open("Keys", keyHelp(this.view.work.want));
  }
}
