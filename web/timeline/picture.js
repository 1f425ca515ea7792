// What is on the screen, as tickline last sketched it. It is drawn stretched to the view until the
// next one comes, and no more than one is ever on its way.
/** @import { ArrowEnd, Frame, Sketch } from '../answers.js' */
import { ask, Job } from '../api.js';
import { afterPause } from '../dom.js';
import { change, on, plus, state } from '../state.js';
import { expectDepths, LANE, lanesAbove, size, visibleItems } from './rows.js';

// A run's numbers. COUNT is 0 for one row that never ended; LABEL is that of the longest; BUSY is
// given only for several.
export const FIRST = 0,
  LAST = 1,
  LANE_OF = 2,
  COUNT = 3,
  LABEL = 4,
  LONGEST = 5,
  BUSY = 6,
  RUN = 7;
export const LOSSES = 'x0';

const SIDES = 0.125; // of the view, fetched on either side
const ABOVE_AND_BELOW = 60;
const LANES_A_STEP = 8; // so that not every scroll asks anew
const RETRY_MS = 80;

export const picture = {
  origin: 0n, // of cell 0
  cell: 1, // in nanoseconds
  /** @type {Map<string, Sketch>} */
  sketches: new Map(),
  /** @type {Frame[]} */
  frames: [],
  /** @type {ArrowEnd[][]} */
  arrows: [],
  isCrowded: false,
  /** Of the selection. @type {ArrowEnd[][]} */
  ownArrows: [],
  lacksOwn: false,
  isCurrent: false,
};

/** @param {bigint | string} ts */
export const xOf = (ts) => (Number(BigInt(ts) - state.from) / state.span) * size.width;
/** @param {number} x */
export const timeAt = (x) => plus(state.from, (x / size.width) * state.span);
/** A cell is at `left + cell * step`. */
export const projection = () => ({
  left: xOf(picture.origin),
  step: (picture.cell / state.span) * size.width,
});

const shownStreams = () => visibleItems().flatMap((item) => item.parts.map(({ stream }) => stream));

/** The streams on the screen or near it, and which of their lanes are. */
function wantedLanes() {
  const parts = visibleItems(ABOVE_AND_BELOW).flatMap((item) =>
    item.parts.map((part) => {
      const hidden = lanesAbove(item, part, ABOVE_AND_BELOW);
      return { stream: part.stream, top: hidden - (hidden % LANES_A_STEP) };
    }),
  );
  return {
    streams: [LOSSES, ...parts.map(({ stream }) => stream)].join(),
    tops: [0, ...parts.map(({ top }) => top)].join(),
    lanes: Math.ceil((size.height + 2 * ABOVE_AND_BELOW) / LANE) + LANES_A_STEP,
  };
}

/** Serves one picture after another. */
let numbers = new Float64Array();

/** @param {Sketch[]} sketches @param {Uint8Array} tail */
function unpack(sketches, tail) {
  const total = RUN * sketches.reduce((sum, { count = 0 }) => sum + count, 0);
  if (numbers.length < total) numbers = new Float64Array(2 * total);
  for (let at = 0, i = 0; i < total; i++) {
    let byte = tail[at++],
      value = byte & 127;
    for (let weight = 128; byte > 127; weight *= 128) value += ((byte = tail[at++]) & 127) * weight;
    numbers[i] = value;
  }
  let start = 0;
  for (const sketch of sketches) {
    const runs = (sketch.runs = numbers.subarray(start, (start += RUN * (sketch.count ?? 0))));
    for (let at = 0, first = 0; at < runs.length; at += RUN) {
      const step = runs[at + FIRST];
      runs[at + FIRST] = first += (step >> 1) ^ -(step & 1);
      runs[at + LAST] += first;
    }
  }
}

let asked = '',
  isAsking = false;

async function refresh() {
  const width = size.width;
  if (isAsking || !width || !state.catalog.generation) return;
  const shift = BigInt(Math.max(0, Math.round(Math.log2(state.span / width))));
  const from = (plus(state.from, -state.span * SIDES) >> shift) << shift;
  const to = plus(state.from, state.span * (1 + SIDES));
  const question = {
    shift,
    from,
    to,
    columns: Math.ceil(width / 3),
    ...wantedLanes(),
  };
  const summary = [
    state.catalog.generation,
    state.series,
    state.budget,
    ...Object.values(question),
  ].join();
  picture.isCurrent = summary === asked;
  if (picture.isCurrent) return;
  isAsking = true;
  const takeDepths = expectDepths();
  const { sketches, frames, unfinished, tail } = await ask('timeline', question).finally(
    () => (isAsking = false),
  );
  if (tail) unpack(sketches, tail);
  if (unfinished) frames.push({ ...unfinished, hasNoEnd: true });
  const isPartial = sketches.some((sketch) => sketch.pending);
  asked = isPartial ? '' : summary;
  Object.assign(picture, {
    origin: from,
    cell: 2 ** Number(shift),
    frames,
    sketches: new Map(sketches.map((one) => [one.stream, one])),
  });
  takeDepths(sketches.map(({ stream, depth }) => [stream, depth || 1]));
  change({}, 'picture');
  if (isPartial) setTimeout(refresh, RETRY_MS);
  else refresh();
}

const arrowsJob = new Job(),
  ownArrowsJob = new Job();

const refreshArrows = afterPause(40, async () => {
  const view = {
    from: state.from,
    to: plus(state.from, state.span),
    streams: shownStreams().join(),
  };
  if (!state.arrows) arrowsJob.cancel();
  const { arrows, crowded } = state.arrows
    ? await arrowsJob.ask('arrows', view)
    : { arrows: [], crowded: false };
  if (!arrows.length && !picture.arrows.length && crowded === picture.isCrowded) return;
  Object.assign(picture, { arrows, isCrowded: crowded });
  change({}, 'picture');
});

async function refreshOwnArrows() {
  Object.assign(picture, { ownArrows: [], lacksOwn: false });
  ownArrowsJob.cancel();
  if (!state.selected) return;
  const { stream, ordinal, ts, dur } = state.selected;
  const { arrows, crowded } = await ownArrowsJob.ask('arrows', {
    stream,
    ordinal,
    from: ts,
    to: plus(ts, dur),
  });
  Object.assign(picture, { ownArrows: arrows, lacksOwn: crowded });
  change({}, 'picture', 'arrows');
}

// After all the changes that one action makes.
function refreshSoon() {
  picture.isCurrent = false;
  queueMicrotask(refresh);
}

on(['view', 'rows'], refreshSoon);
on(['view', 'rows', 'arrows'], refreshArrows);
on(['selected'], refreshOwnArrows);
