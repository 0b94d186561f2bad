// Delivers a person's operations, in order, whatever happens to the page or the server.
//
// A record is stored in the browser until the server acknowledges it. The server stores each id
// once, so sending again is always safe. There is one outbox for each tab, and it outlives a
// change of page. It fires "change".

import * as storage from "./outbox-storage.js";

const AT_ONCE = 200;
const POLL = 5000;
const RETRY = 1000;
const PATIENCE = 30_000;
// Browsers deliver about 64 kB after a tab has closed.
const AT_PARTING = 30;

class Outbox extends EventTarget {
  /** The open view's work: { address, ask(), hear(answer) }. Its requests ride along. */
  work = null;
  /** For each address that failed last time: { message, status }. Status 0 is "offline". */
  trouble = new Map();
  #person;
  #records = new Map();
  #unstored = new Set();
  #released = new Set();
  #order = 0;
  #sending = false;
  #again = false;
  #timer;

  start(person) {
    if (person === this.#person) return;
    this.#person = person;
    this.#records.clear();
    this.send(true);
  }

  get refused() {
    return [...this.#records.values()].filter((record) => record.refused);
  }

  /** Whether some operations exist only in this tab's memory. */
  get fragile() {
    return this.#unstored.size > 0;
  }

  waiting(address) {
    return [...this.#records.values()]
      .filter((record) => !record.refused && (!address || record.address === address))
      .sort((a, b) => a.order - b.order);
  }

  /** `details.about` describes the operation to a person. Returns the operation's id. */
  add(address, operation, details) {
    // crypto.randomUUID needs HTTPS.
    const random = crypto.getRandomValues(new Uint32Array(4));
    const id = Array.from(random, (part) => part.toString(16).padStart(8, "0")).join("");
    const order = (this.#order = Math.max(Date.now(), this.#order + 0.01));
    this.#keep({
      ...details,
      id,
      address,
      order,
      person: this.#person,
      operation: { id, ...operation },
    });
    this.send();
    return id;
  }

  retry(record) {
    this.#keep({ ...record, refused: "" });
    this.send();
  }

  discard(ids) {
    for (const id of ids) {
      this.#records.delete(id);
      this.#unstored.delete(id);
    }
    // A record that stays behind is only sent again.
    if (ids.length) storage.remove(ids).catch(() => {});
    this.#changed();
  }

  /** Start leasing for `work`, or with null hand back the leases. */
  serve(work) {
    if (this.work) this.#released.add(this.work.address);
    this.work = work;
    this.send();
  }

  async send(adopt = false) {
    this.#again = true;
    if (this.#sending) return;
    this.#sending = true;
    clearTimeout(this.#timer);
    try {
      if (adopt) await this.#adopt();
      while (this.#again) {
        this.#again = false;
        const addresses = new Set([
          ...this.waiting().map((each) => each.address),
          ...this.#released,
        ]);
        // A hidden tab lets its leases lapse.
        if (this.work && !document.hidden) addresses.add(this.work.address);
        for (const address of this.trouble.keys()) {
          if (!addresses.has(address)) this.trouble.delete(address);
        }
        for (const address of addresses) await this.#exchange(address);
        this.#changed();
      }
    } finally {
      this.#sending = false;
      const passing = [...this.trouble.values()].some(({ status }) => !status || status >= 500);
      this.#timer = setTimeout(() => this.send(true), passing ? RETRY : POLL);
    }
  }

  /** The tab is closing: one last request, whose answer nobody will hear. */
  part() {
    if (!this.work) return;
    const records = this.waiting(this.work.address).slice(0, AT_PARTING);
    this.#post(this.work.address, records, { want: "nothing" }, { keepalive: true });
  }

  /** Take over what earlier visits and closed tabs left. */
  async #adopt() {
    for (const record of await storage.readAll().catch(() => [])) {
      if (record.person !== this.#person || this.#records.has(record.id)) continue;
      this.#records.set(record.id, record);
      this.#order = Math.max(this.#order, record.order);
    }
  }

  async #exchange(address) {
    const records = this.waiting(address).slice(0, AT_ONCE);
    const work = this.work?.address === address ? this.work : null;
    const wanted = work?.ask() ?? { want: this.#released.has(address) ? "nothing" : null };
    this.#released.delete(address);
    const { status, answer } = await this.#post(address, records, wanted);
    if (!answer?.stored) {
      const message = answer?.error ?? (status ? `The server answered with error ${status}.` : "");
      this.trouble.set(address, { status, message });
      return;
    }
    this.trouble.delete(address);
    for (const { id, error } of answer.refused) {
      if (this.#records.has(id)) this.#keep({ ...this.#records.get(id), refused: error });
    }
    this.discard(answer.stored);
    if (work && work === this.work) work.hear(answer);
    if (records.length === AT_ONCE) this.#again = true;
  }

  async #post(address, records, wanted, options = { signal: AbortSignal.timeout(PATIENCE) }) {
    const message = {
      ...wanted,
      person: this.#person,
      operations: records.map((r) => r.operation),
    };
    // Half a surrogate pair would make the server refuse the whole message.
    const body = JSON.stringify(message, (_, value) => value?.toWellFormed?.() ?? value);
    const headers = { "Content-Type": "application/json" };
    try {
      const request = { method: "POST", body, headers, priority: "high", ...options };
      const response = await fetch(`${address}/sync`, request);
      return { status: response.status, answer: await response.json().catch(() => null) };
    } catch {
      return { status: 0 };
    }
  }

  #keep(record) {
    this.#records.set(record.id, record);
    this.#unstored.add(record.id);
    // If the browser will not store it, it stays fragile until the server has it.
    storage.put(record).then(
      () => this.#unstored.delete(record.id),
      () => {},
    );
    this.#changed();
  }

  #changed() {
    this.dispatchEvent(new Event("change"));
  }
}

export const outbox = new Outbox();

addEventListener("pagehide", () => outbox.part());
addEventListener("online", () => outbox.send());
addEventListener("beforeunload", (event) => {
  if (outbox.fragile && outbox.trouble.size) event.preventDefault();
});
document.addEventListener("visibilitychange", () => {
  if (outbox.work && !document.hidden) outbox.send();
});
