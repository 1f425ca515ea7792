// Keeps the view in the address, after its #.
import { afterPause } from './dom.js';
import { closeVerdict, explain, selecting, setView, showAll } from './navigate.js';
import { change, on, state } from './state.js';

const MOST_ZONES_UNASKED = 2e7;
const TEXTS = /** @type {const} */ (['tab', 'filter', 'find', 'sql', 'theme']);

function describe() {
  const { selected, subject, range } = state;
  const parts = {
    view: !state.follow && [state.from, Math.round(state.span)],
    scroll: Math.round(state.scroll),
    selected: selected && [selected.stream, selected.ordinal],
    frame: subject.ts && [subject.frame, subject.ts],
    zone: subject.stream && [subject.stream, subject.ordinal],
    range: range && [range.from, range.to, ...range.streams],
    pinned: state.pinned.length && state.pinned,
    flipped: state.flipped.size && [...state.flipped],
    arrows: Number(state.arrows),
    series: state.series,
    budget: state.budget,
    ...Object.fromEntries(TEXTS.map((key) => [key, encodeURIComponent(state[key])])),
  };
  return (
    '#' +
    Object.entries(parts)
      .flatMap(([key, value]) => (value ? `${key}=${value}` : []))
      .join('&')
  );
}

/** What has most to say of this trace, and can say it at once. */
function firstTab() {
  const { frames, zones, samples } = state.catalog;
  return frames || zones > MOST_ZONES_UNASKED
    ? 'frames'
    : samples > zones
      ? 'flame'
      : zones
        ? 'table'
        : 'frames';
}

let lastJump = -Infinity;
const save = afterPause(
  150,
  () => state.catalog.generation && history.replaceState(null, '', describe()),
);

export const framesInAddress = () => ({
  series: location.hash.match(/[#&]series=(\d+)/)?.[1] ?? '',
  budget: location.hash.match(/[#&]budget=([1-9]\d{0,14})(&|$)/)?.[1] ?? '',
});

/** What does not make sense is passed over: an address may be cut short, or of another trace. */
export async function restore() {
  const given = new URLSearchParams(location.hash.slice(1));
  /** @param {string} key @param {RegExp} form */
  const list = (key, form) => (form.test(given.get(key) ?? '') && given.get(key)?.split(',')) || [];
  const [from, span] = list('view', /^-?\d+,\d+$/);
  const [stream, ordinal] = list('selected', /^[a-z]\d+,\d+$/);
  const [frame, ts] = list('frame', /^-?\d+,-?\d+$/);
  const [track, zone] = list('zone', /^z\d+,\d+$/);
  const [start, end, ...streams] = list('range', /^-?\d+,-?\d+(,[a-z]\d+)*$/);
  const frames = framesInAddress();
  if (state.series !== frames.series || state.budget !== frames.budget) change(frames, 'frames');
  selecting.cancel();
  closeVerdict();
  for (const key of TEXTS) state[key] = given.get(key) ?? '';
  change(
    {
      tab: state.tab || firstTab(),
      pinned: list('pinned', /./),
      flipped: new Set(list('flipped', /./)),
      scroll: Number(list('scroll', /^\d+$/)[0] ?? 0),
      arrows: given.has('arrows'),
      range: end ? { from: BigInt(start), to: BigInt(end), streams } : null,
      selected: null,
    },
    'theme',
    'text',
    'find',
    'arrows',
    'rows',
    'range',
    'selected',
    'tab',
  );
  if (span) setView(BigInt(from), Number(span));
  else showAll();
  state.follow = state.catalog.live && !span;
  if (ts || zone)
    await explain(ts ? { frame: Number(frame), ts } : { stream: track, ordinal: zone });
  if (ordinal)
    change(
      { selected: (await selecting.ask('row', { stream, ordinal })).found ?? null },
      'selected',
    );
}

on(
  [
    'view',
    'rows',
    'selected',
    'verdict',
    'range',
    'tab',
    'find',
    'arrows',
    'theme',
    'text',
    'frames',
  ],
  save,
);
on(['jump'], () => {
  // A run of jumps, as from a held key, is one step back.
  if (performance.now() - lastJump > 1000) {
    history.replaceState(null, '', describe());
    history.pushState(null, '', describe());
  }
  lastJump = performance.now();
});
// Unlike `hashchange`, this comes with the new address, before a save that is due can replace it.
addEventListener('popstate', () => {
  lastJump = -Infinity;
  restore();
});
