// On every page: keeps the outbox going, and says when something is stuck or the server is gone.

import { button, fill, h } from "./dom.js";
import { ignoreDoubleClicks } from "./double-click.js";
import { outbox } from "./outbox.js";
import { closePageList, startAfresh } from "./screen.js";
import { count } from "./wording.js";

/** @import { OutboxRecord } from "./outbox.js" */

const SLOW_MS = 3000;
const REDRAW_MS = 1000;
const PROJECT_GONE = 400;
const SERVER_GONE =
  "mlrej cannot be reached. If it was stopped, start it again: this page then goes on by itself.";
const DISCONNECTED = "[data-test-connection-state]:not([data-test-connection-state=CONNECTED])";

/** @type {WeakMap<ShadowRoot, () => void>} */
const cleanups = new WeakMap();

/** @param {Streamlit.Component<{ person: string, project: string | null }>} component */
export default function ({ parentElement, data }) {
  outbox.start(data.person);
  addEventListener("click", closePageList);
  startAfresh(data.project);
  if (!cleanups.has(parentElement)) cleanups.set(parentElement, watch(parentElement));
  return cleanups.get(parentElement);
}

/**
 * Returns the function that ends the watch.
 * @param {ShadowRoot} parent
 */
function watch(parent) {
  const box = h("div", { class: "unsent", role: "alert" });
  parent.append(box);
  ignoreDoubleClicks(box);
  let shownText = "";
  let offline = false;
  // Streamlit's own dialog would take the keyboard from tagging, and advises a command not ours.
  const dialogs = new MutationObserver(() => {
    const close = document.querySelector("[role=dialog] [aria-label=Close]");
    if (!document.querySelector(DISCONNECTED) || !(close instanceof HTMLElement)) return;
    close.click();
    offline = true;
  });
  dialogs.observe(document.body, { childList: true });
  const draw = () => {
    const notes = [...failureNotes(), ...slownessNotes(), ...refusalNotes()];
    offline &&= document.querySelector(DISCONNECTED) !== null;
    if (offline && !notes.length) notes.push(note(SERVER_GONE, []));
    const text = notes.map((each) => each.textContent).join();
    if (text !== shownText) fill(box, notes);
    shownText = text;
  };
  outbox.addEventListener("change", draw);
  const timer = setInterval(draw, REDRAW_MS);
  return () => {
    outbox.removeEventListener("change", draw);
    clearInterval(timer);
    dialogs.disconnect();
    box.remove();
    cleanups.delete(parent);
  };
}

function failureNotes() {
  const notes = [];
  for (const [address, { status, message }] of outbox.failures) {
    const records = outbox.waiting(address);
    if (!records.length && address !== outbox.work?.address) continue;
    // A deleted project may yet be restored, so only the user discards its records.
    const discard = () => outbox.discard(records.map((record) => record.id));
    const offerDiscard = status === PROJECT_GONE && records.length > 0;
    const buttons = offerDiscard ? [button("Discard them", "", discard)] : [];
    const cause = message || "Offline: the server cannot be reached.";
    notes.push(note(`${cause} ${describeWaiting(records)}`, buttons));
  }
  return notes;
}

function slownessNotes() {
  const records = outbox.waiting();
  const slow = records.length > 0 && Date.now() - records[0].order > SLOW_MS;
  if (!slow || outbox.failures.size) return [];
  return [note(`The server is busy. ${describeWaiting(records)}`, [])];
}

function refusalNotes() {
  return outbox.refused.map((record) => {
    const [retry, discard] = record.unseen
      ? ["Use this instead", "Keep the earlier"]
      : ["Try again", "Discard"];
    return note(`Not saved: ${record.about}. ${record.refused}`, [
      button(retry, "", () => outbox.retry(record)),
      button(discard, "", () => outbox.discard([record.id])),
    ]);
  });
}

/** @param {OutboxRecord[]} records */
function describeWaiting(records) {
  if (!records.length) return "Everything so far is saved.";
  // A screen counts once for each answer on it, and a skip, flag or correction counts once.
  const total = records.reduce((sum, record) => sum + Math.max(Math.abs(record.advance), 1), 0);
  const noun = records.every((record) => record.want === "screens") ? "answer" : "tag";
  const advice = outbox.hasUnstored ? "Keep this tab open" : "Nothing is lost";
  return `${count(total, noun)} waiting. ${advice}: sending is tried again by itself.`;
}

/**
 * @param {string} text
 * @param {HTMLButtonElement[]} buttons
 */
function note(text, buttons) {
  return h("div", {}, h("p", {}, text), buttons);
}
