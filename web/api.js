// Asks tickline.
/** @import { Answers } from './answers.js' */
import { state } from './state.js';

/** @typedef {Record<string, string | number | bigint | undefined>} Parameters numbers and ids */

const token = encodeURIComponent(new URLSearchParams(location.search).get('token') ?? '');
let asking = 0;

export class Refusal extends Error {}
export class Silence extends Error {}

/** @type {Set<Job>} */
const jobs = new Set();

/**
 * @template {keyof Answers} Name
 * @param {Name} name
 * @param {Parameters} [parameters]
 * @param {string} [text]
 * @param {AbortSignal} [signal]
 * @returns {Promise<Answers[Name]>}
 */
export async function ask(name, parameters = {}, text, signal) {
  let address = `api/${name}?token=${token}`;
  const frames = { series: state.series || undefined, budget: state.budget || undefined };
  for (const [key, value] of Object.entries({ ...frames, ...parameters }))
    if (value !== undefined) address += `&${key}=${value}`;
  const weight = name === 'status' ? 0 : 1;
  document.body.ariaBusy = String((asking += weight) > 0);
  try {
    const options = {
      method: text ? 'POST' : 'GET',
      body: text || null,
      signal,
      keepalive: name === 'cancel',
    };
    const reply = await fetch(address, options).catch(() => {
      throw new Silence('tickline has stopped, or cannot be reached.');
    });
    if (!reply.ok) throw new Refusal((await reply.text()).trim());
    const bytes = new Uint8Array(await reply.arrayBuffer()),
      end = bytes.indexOf(0);
    const answer = JSON.parse(new TextDecoder().decode(end < 0 ? bytes : bytes.subarray(0, end)));
    return end < 0 ? answer : { ...answer, tail: bytes.subarray(end + 1) };
  } finally {
    document.body.ariaBusy = String((asking -= weight) > 0);
  }
}

/** Questions of which only the latest matters. tickline stops working on the others. */
export class Job {
  #id = 1 + Math.floor(Math.random() * 2 ** 48);
  #serial = 0;
  /** @type {AbortController | null} */
  #running = null;

  /**
   * Never settles if it is overtaken or cancelled.
   * @template {keyof Answers} Name
   * @param {Name} name
   * @param {Parameters} [parameters]
   * @param {string} [text]
   * @returns {Promise<Answers[Name]>}
   */
  ask(name, parameters, text) {
    jobs.add(this);
    this.#running?.abort();
    const mine = (this.#running = new AbortController());
    const all = { ...parameters, job: this.#id, serial: ++this.#serial };
    return new Promise((resolve, reject) => {
      /** @template T @param {(value: T) => void} settle @returns {(value: T) => void} */
      const ifLatest = (settle) => (value) => {
        if (this.#running !== mine) return;
        this.#running = null;
        settle(value);
      };
      ask(name, all, text, mine.signal).then(ifLatest(resolve), ifLatest(reject));
    });
  }

  cancel() {
    if (!this.#running) return;
    this.#running.abort();
    this.#running = null;
    ask('cancel', { job: this.#id, serial: ++this.#serial });
  }
}

addEventListener('pagehide', () => jobs.forEach((job) => job.cancel()));
