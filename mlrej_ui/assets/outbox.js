// Delivers a person's operations, in order, whatever happens to the page or the server.
//
// A record is stored in the browser until the server acknowledges it. The server stores each id
// once, so sending again is always safe. There is one outbox for each tab, and it outlives a
// change of page. It fires "change", and "adopt" when it takes over other tabs' records.

import * as storage from "./outbox-storage.js";
import { randomId } from "./random-id.js";

/**
 * @typedef {object} Details
 * @property {string} about The operation in words, for messages.
 * @property {number} advance What it adds to the progress; negative for an undo.
 * @property {Protocol.WorkKind} want The kind of work that it belongs to.
 * @property {string} [key] The card that it finishes or reopens.
 */

/**
 * Browsers hold these across upgrades of mlrej, so the fields keep their names.
 * @typedef {object} Delivery
 * @property {string} id
 * @property {string} address The project's.
 * @property {number} order When it was made, in milliseconds. It rises with every record.
 * @property {string | null} person
 * @property {Protocol.SentOperation} operation
 * @property {string} [refused] The server's reason. A refused record is not sent again unasked.
 * @property {string[]} [unseen] The person's own operations that the refused one would replace.
 */

/** @typedef {Details & Delivery} OutboxRecord */

/**
 * The open view's work. Its request for cards goes out in the same message as the operations.
 * @typedef {{
 *   address: string,
 *   awaitsSuggestions: boolean,
 *   request(): Protocol.LeaseRequest,
 *   receive(lease: Protocol.Lease): void,
 * }} OpenWork
 */

const RECORDS_PER_REQUEST = 200;
// Browsers deliver about 64 kB after a tab has closed.
const RECORDS_ON_CLOSE = 30;
const POLL_MS = 5000;
const RETRY_MS = 1000;
const TIMEOUT_MS = 30_000;
const OFFLINE = 0;

class Outbox extends EventTarget {
  /** @type {OpenWork | null} */
  work = null;
  /** @type {Map<string, { status: number, message: string }>} Addresses that failed last time. */
  failures = new Map();
  /** @type {string | null} */
  #person = null;
  /** @type {Map<string, OutboxRecord>} */
  #records = new Map();
  /** @type {Set<string>} The ids of records that the browser has not stored. */
  #unstored = new Set();
  /** @type {Set<string>} Addresses whose leases are to be handed back. */
  #toRelease = new Set();
  #lastOrder = 0;
  #sending = false;
  #moreToSend = false;
  /** @type {number | undefined} */
  #timer;

  /** @param {string} person */
  start(person) {
    if (person === this.#person) return;
    this.#person = person;
    this.#records.clear();
    this.send({ loadStored: true });
  }

  get refused() {
    return [...this.#records.values()].filter((record) => record.refused);
  }

  /** Whether some operations exist only in this tab's memory. */
  get hasUnstored() {
    return this.#unstored.size > 0;
  }

  /**
   * The records still to be sent, oldest first.
   * @param {string} [address] Only those of this project.
   */
  waiting(address) {
    return [...this.#records.values()]
      .filter((record) => !record.refused && (!address || record.address === address))
      .sort((a, b) => a.order - b.order);
  }

  /**
   * Returns the operation's id.
   * @param {string} address
   * @param {Protocol.Operation} operation
   * @param {Details} details
   */
  add(address, operation, details) {
    const id = randomId(16);
    // The order rises within one millisecond too, and when the clock is set back.
    this.#lastOrder = Math.max(Date.now(), this.#lastOrder + 0.01);
    this.#keep({
      ...details,
      id,
      address,
      order: this.#lastOrder,
      person: this.#person,
      operation: { id, ...operation },
    });
    this.send();
    return id;
  }

  /**
   * Send a refused record again. It now replaces any work that the refusal named.
   * @param {OutboxRecord} record
   */
  retry({ unseen = [], ...record }) {
    let { operation } = record;
    if ("seen" in operation) operation = { ...operation, seen: [...operation.seen, ...unseen] };
    this.#keep({ ...record, operation, refused: "" });
    this.send();
  }

  /** @param {string[]} ids */
  discard(ids) {
    for (const id of ids) {
      this.#records.delete(id);
      this.#unstored.delete(id);
    }
    // If the removal fails, the record is merely sent once more.
    if (ids.length) storage.remove(ids).catch(() => {});
    this.#changed();
  }

  /**
   * Hand back the leases of the work so far, and start leasing for `work`.
   * @param {OpenWork | null} work
   */
  setWork(work) {
    if (this.work) this.#toRelease.add(this.work.address);
    this.work = work;
    this.send();
  }

  /** Send what waits, one request at a time, and set the timer for the next attempt. */
  async send({ loadStored = false } = {}) {
    this.#moreToSend = true;
    if (this.#sending) return;
    this.#sending = true;
    clearTimeout(this.#timer);
    try {
      if (loadStored) await this.#loadStored();
      while (this.#moreToSend) {
        this.#moreToSend = false;
        await this.#syncAll();
      }
    } finally {
      this.#sending = false;
      const retrySoon = [...this.failures.values()].some(
        ({ status }) => status === OFFLINE || status >= 500,
      );
      const delay = retrySoon || this.work?.awaitsSuggestions ? RETRY_MS : POLL_MS;
      this.#timer = setTimeout(() => this.send({ loadStored: true }), delay);
    }
  }

  /** One last request as the tab closes. The records stay stored, as no answer will be read. */
  sendOnClose() {
    if (!this.work) return;
    const records = this.waiting(this.work.address).slice(0, RECORDS_ON_CLOSE);
    post(this.work.address, this.#message(records, { want: "nothing" }), { keepalive: true });
  }

  /** Take over what earlier visits and other tabs have not delivered. */
  async #loadStored() {
    const stored = await storage.readAll().catch(() => []);
    const before = this.#records.size;
    for (const record of stored) {
      if (record.person !== this.#person || this.#records.has(record.id)) continue;
      this.#records.set(record.id, record);
      this.#lastOrder = Math.max(this.#lastOrder, record.order);
    }
    if (this.#records.size > before) this.dispatchEvent(new Event("adopt"));
  }

  async #syncAll() {
    const withRecords = this.waiting().map((record) => record.address);
    const addresses = new Set([...withRecords, ...this.#toRelease]);
    // A hidden tab lets its leases lapse.
    if (this.work && !document.hidden) addresses.add(this.work.address);
    for (const address of this.failures.keys()) {
      if (!addresses.has(address)) this.failures.delete(address);
    }
    for (const address of addresses) await this.#sync(address);
    this.#changed();
  }

  /** @param {string} address */
  async #sync(address) {
    const records = this.waiting(address).slice(0, RECORDS_PER_REQUEST);
    const work = this.work?.address === address ? this.work : null;
    const request = work?.request() ?? { want: this.#toRelease.has(address) ? "nothing" : null };
    this.#toRelease.delete(address);
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const { status, answer } = await post(address, this.#message(records, request), { signal });
    if (!answer?.stored) {
      const unexplained = status === OFFLINE ? "" : `The server answered with error ${status}.`;
      this.failures.set(address, { status, message: answer?.error ?? unexplained });
      return;
    }
    this.failures.delete(address);
    for (const { id, error, unseen } of answer.refused) {
      const record = this.#records.get(id);
      if (record) this.#keep({ ...record, refused: error, ...(unseen && { unseen }) });
    }
    this.discard(answer.stored);
    if (work && work === this.work && "leased" in answer) work.receive(answer);
    if (records.length === RECORDS_PER_REQUEST) this.#moreToSend = true;
  }

  /**
   * @param {OutboxRecord[]} records
   * @param {Protocol.LeaseRequest} request
   * @returns {Protocol.Message}
   */
  #message(records, request) {
    const operations = records.map((record) => record.operation);
    return { ...request, person: this.#person, operations };
  }

  /** @param {OutboxRecord} record */
  #keep(record) {
    this.#records.set(record.id, record);
    this.#unstored.add(record.id);
    // If the browser will not store it, it counts as unstored until the server has it.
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

/**
 * Never rejects. The answer is null if none came, or if it is not JSON.
 * @param {string} address
 * @param {Protocol.Message} message
 * @param {RequestInit} options
 * @returns {Promise<{
 *   status: number,
 *   answer: Protocol.Receipt | Protocol.Lease | Protocol.Failure | null,
 * }>}
 */
async function post(address, message, options) {
  try {
    const response = await fetch(`${address}/sync`, {
      method: "POST",
      body: JSON.stringify(message, wellFormed),
      headers: { "Content-Type": "application/json" },
      priority: "high",
      ...options,
    });
    return { status: response.status, answer: await response.json().catch(() => null) };
  } catch {
    return { status: OFFLINE, answer: null };
  }
}

/**
 * Half a surrogate pair would make the server refuse the whole message. Older browsers cannot
 * mend one.
 * @param {string} _key
 * @param {unknown} value
 */
function wellFormed(_key, value) {
  return typeof value === "string" && value.toWellFormed ? value.toWellFormed() : value;
}

export const outbox = new Outbox();

addEventListener("pagehide", () => outbox.sendOnClose());
addEventListener("online", () => outbox.send());
addEventListener("beforeunload", (event) => {
  if (outbox.hasUnstored && outbox.failures.size) event.preventDefault();
});
// The person may have been working in another tab or browser meanwhile.
addEventListener("focus", catchUp);
document.addEventListener("visibilitychange", catchUp);

function catchUp() {
  if (outbox.work && !document.hidden) outbox.send({ loadStored: true });
}
