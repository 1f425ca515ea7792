// Moves the view and the selection.
/** @import { Found, Frame } from './answers.js' */
/** @import { Parameters } from './api.js' */
import { ask, Job } from './api.js';
import { change, plus, state, traceSpan } from './state.js';
import { refit, reveal } from './timeline/rows.js';

const LEAST_SPAN = 50;
const MARGIN = 0.002;

export const selecting = new Job();
const explaining = new Job();

/** Keeps it within the trace. @param {bigint} from @param {number} span */
export function setView(from, span, follow = false) {
  const whole = traceSpan();
  span = Math.max(LEAST_SPAN, Math.min(span, Math.round(whole * (1 + 2 * MARGIN))));
  const first = plus(state.catalog.start, -span * MARGIN);
  const last = plus(state.catalog.end, span * MARGIN - span);
  from = last < first ? (first + last) / 2n : from < first ? first : from > last ? last : from;
  change({ from, span, follow }, 'view');
}

/** @param {number} factor on the span @param {number} at from 0 to 1, the place that stays put */
export function zoom(factor, at) {
  const span = Math.max(LEAST_SPAN, state.span * factor);
  setView(plus(state.from, (state.span - span) * at), span);
}

/** @param {number} share of the span */
export const pan = (share) => setView(plus(state.from, state.span * share), state.span);

export const showAll = () => setView(plus(state.catalog.start, -traceSpan()), 2 * traceSpan());

/** The browser's Back undoes it. @param {bigint | string} ts @param {number} dur @param {number} span */
function jump(ts, dur, span) {
  span = Math.max(span, LEAST_SPAN);
  change({}, 'jump');
  refit();
  setView(plus(ts, (dur - span) / 2), span);
}

/** @param {bigint | string} ts @param {number} dur */
export function zoomTo(ts, dur) {
  jump(ts, dur, dur ? dur * 1.2 : Math.min(state.span, 1e5));
}

/** Moves no more than it takes to see it well. @param {bigint | string} ts @param {number} dur */
export function bringIntoView(ts, dur) {
  const offset = Number(BigInt(ts) - state.from);
  const isLegible = !dur || (dur > state.span / 200 && dur < state.span);
  if (isLegible && offset >= 0 && offset + dur <= state.span) return;
  jump(ts, dur, isLegible ? state.span : dur * 4);
}

/** @param {Found | undefined} found */
export function goTo(found) {
  if (!found) return;
  bringIntoView(found.ts, found.dur);
  change({ selected: found }, 'selected');
  reveal(found.stream, found.lane);
}

/** @param {string} stream @param {number} ordinal */
export async function goToRow(stream, ordinal) {
  goTo((await selecting.ask('row', { stream, ordinal })).found);
}

/** @param {Parameters} subject */
export async function explain(subject) {
  state.subject = subject;
  change({ verdict: await explaining.ask('why', subject) }, 'verdict', 'rows');
}

/** @param {Parameters} subject @param {{ts: string, dur: number}} when */
async function visit(subject, when) {
  zoomTo(when.ts, when.dur);
  await explain(subject);
  refit();
  change({ scroll: 0, range: null }, 'range', 'rows');
}

/** @param {Parameters} subject @param {{ts: string, dur: number}} when */
export async function showVerdict(subject, when) {
  await visit(subject, when);
  change({ tab: 'frames' }, 'tab');
}

/** @param {Frame} frame */
export const showFrame = (frame) => showVerdict({ frame: frame.number, ts: frame.ts }, frame);

let steps = Promise.resolve();

/** Each step starts where the last one ended, whether or not its verdict has come. @param {1 | -1} direction */
export function stepFrame(direction) {
  const step = async () => {
    const { ts: from = state.verdict?.ts } = state.subject;
    const ts = from ? plus(String(from), Math.max(direction, 0)) : plus(state.from, state.span / 2);
    const { frames } = await ask('frames', { from: ts, to: ts, columns: 1 });
    const frame = frames.find((near) => BigInt(near.ts) >= ts === direction > 0);
    if (frame) visit({ frame: frame.number, ts: frame.ts }, frame);
  };
  steps = steps.then(step, step);
}

export function closeVerdict() {
  explaining.cancel();
  change({ verdict: null, subject: {} }, 'verdict', 'rows');
}

export function zoomToSelection() {
  const { range, selected, verdict } = state;
  const one = selected ?? verdict;
  if (range) zoomTo(range.from, Number(range.to - range.from));
  else if (one) zoomTo(one.ts, one.dur);
}

/** One thing at a time, the narrowest first. */
export function clearSelection() {
  selecting.cancel();
  if (state.selected || state.range) change({ selected: null, range: null }, 'selected', 'range');
  else if (state.find) change({ find: '' }, 'find');
  else closeVerdict();
}
