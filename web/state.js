// What is being looked at. Whoever changes it says so, and whoever shows it listens.
/** @import { Catalog, Found, Verdict } from './answers.js' */

/**
 * @typedef {'catalog' | 'view' | 'rows' | 'picture' | 'selected' | 'verdict' | 'range' | 'tab' |
 *   'find' | 'arrows' | 'theme' | 'text' | 'frames' | 'jump'} Topic
 * @typedef {{from: bigint, to: bigint, streams: string[]}} Range of all streams, if it lists none
 */

export const state = {
  /** @type {Catalog} */
  catalog: {
    generation: 0,
    live: false,
    narrowed: false,
    origin: '0',
    start: '0',
    end: '0',
    zones: 0,
    samples: 0,
    logs: 0,
    groups: [],
  },
  // The view. Nanoseconds since 1970 do not fit a number, but what is on the screen does.
  from: 0n,
  span: 1,
  follow: false,
  scroll: 0,
  /** @type {string[]} */
  pinned: [],
  /** Rows and groups that are folded, or open, against their default. @type {Set<string>} */
  flipped: new Set(),
  filter: '',
  /** An index of the catalog's choices, or empty for the default. */
  series: '',
  /** In nanoseconds, or empty for the command line's. */
  budget: '',
  /** @type {Found | null} */
  selected: null,
  /** @type {Verdict | null} */
  verdict: null,
  /** What that was asked with. @type {import('./api.js').Parameters} */
  subject: {},

  /** @type {Range | null} */
  range: null,
  find: '',
  sql: '',
  arrows: false,
  tab: 'frames',
  theme: '',
};

const events = new EventTarget();

/** @param {Topic[]} topics @param {() => void} listener */
export function on(topics, listener) {
  for (const topic of topics) events.addEventListener(topic, listener);
}

/** @param {Partial<typeof state>} changes @param {Topic[]} topics */
export function change(changes, ...topics) {
  Object.assign(state, changes);
  for (const topic of topics) events.dispatchEvent(new Event(topic));
}

/** @param {bigint | string} ts @param {number} ns */
export const plus = (ts, ns) => BigInt(ts) + BigInt(Math.round(ns));

/** @param {bigint | string} ts */
export const sinceOrigin = (ts) => BigInt(ts) - BigInt(state.catalog.origin);

export const traceSpan = () =>
  Math.max(Number(BigInt(state.catalog.end) - BigInt(state.catalog.start)), 1);
