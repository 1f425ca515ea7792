// What the panel's pages share.
import { make } from '../dom.js';
import { duration, seconds } from '../format.js';
import { plus, sinceOrigin, state } from '../state.js';

/**
 * @typedef {object} Page
 * @property {string} id
 * @property {string} title
 * @property {import('../state.js').Topic[]} topics that make it stale
 * @property {(body: HTMLElement, again: () => void) => void | Promise<void>} render
 * @property {import('../api.js').Job} [job] cancelled when the page is left
 * @property {() => boolean} [isOfUse] for this trace
 */

/** @param {string} text */
export const hint = (text) => make('p', 'hint', text);

/** @param {bigint | string} ts */
export const moment = (ts, decimals = 6) => seconds(sinceOrigin(ts), decimals);

/** What a table or a flame graph is of: the range, else what is being explained, else everything. */
export function scope() {
  const { range, verdict } = state;
  if (range) {
    const { from, to, streams } = range;
    const words = `${duration(Number(to - from))} from ${moment(from)}, on ${streams.length ? 'the selected' : 'all'} tracks`;
    return { times: { from, to }, streams: streams.join(), words };
  }
  if (!verdict)
    return {
      times: {},
      streams: '',
      words: state.catalog.narrowed ? 'this part of the trace' : 'the whole trace',
    };
  const words = verdict.name ? `the time of ${verdict.name}` : `frame ${verdict.number}`;
  return { times: { from: verdict.ts, to: plus(verdict.ts, verdict.dur) }, streams: '', words };
}
