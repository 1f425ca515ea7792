// Moves the view and the selection.
/** @import { Found, Frame } from './answers.js' */
import { Job } from './api.js';
import { change, plus, state, traceSpan } from './state.js';
import { refit, reveal } from './timeline/rows.js';

const LEAST_SPAN = 50;
const MARGIN = 0.002;

export const selecting = new Job();
const explaining = new Job();

/** Keeps it within the trace. @param {bigint} from @param {number} span */
export function setView(from, span, follow = false) {
  const whole = traceSpan();
  span = Math.max(LEAST_SPAN, Math.min(span, whole * (1 + 2 * MARGIN)));
  const first = plus(state.catalog.start, -span * MARGIN);
  const last = plus(state.catalog.end, span * MARGIN - span);
  change(
    { from: from < first || last < first ? first : from > last ? last : from, span, follow },
    'view',
  );
}

/** @param {number} factor on the span @param {number} at from 0 to 1, the place that stays put */
export function zoom(factor, at) {
  const span = Math.max(LEAST_SPAN, state.span * factor);
  setView(plus(state.from, (state.span - span) * at), span);
}

/** @param {number} share of the span */
export const pan = (share) => setView(plus(state.from, state.span * share), state.span);

export const showAll = () => setView(plus(state.catalog.start, -traceSpan()), 2 * traceSpan());

/** @param {bigint | string} ts @param {number} dur */
export function zoomTo(ts, dur) {
  const span = dur ? Math.max(dur * 1.2, LEAST_SPAN) : Math.min(state.span, 1e5);
  refit();
  setView(plus(ts, (dur - span) / 2), span);
}

/** Moves no more than it takes to see it well. @param {bigint | string} ts @param {number} dur */
export function bringIntoView(ts, dur) {
  const offset = Number(BigInt(ts) - state.from);
  const isLegible = !dur || (dur > state.span / 200 && dur < state.span);
  if (isLegible && offset >= 0 && offset + dur <= state.span) return;
  const span = isLegible ? state.span : dur * 4;
  refit();
  setView(plus(ts, (dur - span) / 2), span);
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

/** @param {import('./api.js').Parameters} subject */
export async function explain(subject) {
  change({ verdict: await explaining.ask('why', subject) }, 'verdict', 'rows');
}

/** @param {import('./api.js').Parameters} subject @param {{ts: string, dur: number}} when */
export async function showVerdict(subject, when) {
  zoomTo(when.ts, when.dur);
  await explain(subject);
  refit();
  change({ tab: 'frames', scroll: 0, range: null }, 'range', 'tab', 'rows');
}

/** @param {Frame} frame */
export const showFrame = (frame) => showVerdict({ frame: frame.number, ts: frame.ts }, frame);

/** @param {1 | -1} direction */
export async function stepFrame(direction) {
  const { verdict } = state;
  const ts = verdict ? plus(verdict.ts, Math.max(direction, 0)) : plus(state.from, state.span / 2);
  const { frames } = await explaining.ask('frames', { from: ts, to: ts, columns: 1 });
  const frame = frames.find((near) => BigInt(near.ts) >= ts === direction > 0);
  if (frame) await showFrame(frame);
}

export function zoomToSelection() {
  const { range, selected, verdict } = state;
  const one = selected ?? verdict;
  if (range) zoomTo(range.from, Number(range.to - range.from));
  else if (one) zoomTo(one.ts, one.dur);
}

/** One thing at a time, the narrowest first. */
export function clearSelection() {
  if (state.selected || state.range) change({ selected: null, range: null }, 'selected', 'range');
  else change({ verdict: null }, 'verdict', 'rows');
}
