// On every page: keeps the outbox going, and speaks up when something is stuck in it.

import { button, count, fill, h } from "./dom.js";
import { outbox } from "./outbox.js";

const SLOW = 3000;

export default function ({ parentElement, data }) {
  outbox.start(data.person);
  return (parentElement.stop ??= watch(parentElement));
}

function watch(parent) {
  const box = h("div", { class: "unsent", role: "alert" });
  parent.append(box);
  let shown;
  const draw = () => {
    const notes = [...stuck(), ...refused()];
    const words = notes.map((each) => each.textContent).join();
    if (words !== shown) fill(box, notes);
    shown = words;
  };
  outbox.addEventListener("change", draw);
  const timer = setInterval(draw, SLOW / 3);
  return () => {
    outbox.removeEventListener("change", draw);
    clearInterval(timer);
    box.remove();
    parent.stop = null;
  };
}

function* stuck() {
  for (const [address, { status, message }] of outbox.trouble) {
    const records = outbox.waiting(address);
    if (!records.length && address !== outbox.work?.address) continue;
    const discard = () => outbox.discard(records.map((record) => record.id));
    // 400: the project is gone, though a deleted one may yet be restored.
    const hopeless = status === 400 && records.length > 0;
    yield note(`${message || "Offline: the server cannot be reached."} ${waiting(records)}`, [
      hopeless && button("Discard them", "", discard),
    ]);
  }
  const records = outbox.waiting();
  if (!outbox.trouble.size && Date.now() - records[0]?.order > SLOW) {
    yield note(`The server is busy. ${waiting(records)}`);
  }
}

function waiting(records) {
  if (!records.length) return "Everything so far is saved.";
  const n = records.reduce((sum, record) => sum + (Math.abs(record.advance) || 1), 0);
  const noun = records.every((record) => record.want === "screens") ? "answer" : "tag";
  const where = outbox.fragile ? "Keep this tab open" : "Nothing is lost";
  return `${count(n, noun)} waiting. ${where}: sending is tried again by itself.`;
}

function refused() {
  return outbox.refused.map((record) =>
    note(`Not saved: ${record.about}. ${record.refused}`, [
      button("Try again", "", () => outbox.retry(record)),
      button("Discard", "", () => outbox.discard([record.id])),
    ]),
  );
}

const note = (text, buttons = []) => h("div", {}, h("p", {}, text), buttons);
