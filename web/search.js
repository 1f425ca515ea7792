// The box in the header that finds zones.
import { Job } from './api.js';
import { afterPause, find } from './dom.js';
import { counted } from './format.js';
import { goTo, selecting } from './navigate.js';
import { change, on, state } from './state.js';

const MOST_RECOUNTED = 2e7; // zones, as a recording grows

const input = find('find', HTMLInputElement);
const label = find('matches', HTMLElement);
const counting = new Job();

const count = afterPause(150, async () => {
  if (!state.find) return;
  const reply = await counting.ask('matches', {}, state.find);
  label.textContent = reply.count ? counted(reply.count, 'match', 'matches') : 'no match';
});

/** From the selected zone if it is in view, else from the view. @param {boolean} backward */
export async function findNext(backward) {
  if (!state.find) return;
  const zone = state.selected?.stream[0] === 'z' ? state.selected : null;
  const offset = zone ? Number(BigInt(zone.ts) - state.from) : 0;
  const start =
    zone && offset + zone.dur >= 0 && offset <= state.span
      ? { ts: zone.ts, stream: zone.stream, ordinal: zone.ordinal }
      : { ts: state.from };
  const { found } = await selecting.ask(
    'find',
    { ...start, backward: backward ? 1 : undefined },
    state.find,
  );
  goTo(found);
  if (found) change({ tab: 'selection' }, 'tab');
}

export const focusSearch = () => input.select();

input.oninput = () => change({ find: input.value }, 'find');
input.addEventListener(
  'keydown',
  (event) => void (event.key === 'Enter' && findNext(event.shiftKey)),
);
find('next', HTMLButtonElement).onclick = () => findNext(false);
find('previous', HTMLButtonElement).onclick = () => findNext(true);
on(['find'], () => {
  input.value = state.find;
  label.textContent = '';
  counting.cancel();
  count();
});
on(['catalog'], () => void (state.catalog.zones < MOST_RECOUNTED && count()));
