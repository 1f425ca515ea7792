// What is at a point of the timeline.
/** @import { Frame, Row, Sketch } from '../answers.js' */
import { count, counted, duration, percent, quantity } from '../format.js';
import { plus } from '../state.js';
import { describeFrame } from '../strip.js';
import {
  BUSY,
  COUNT,
  FIRST,
  LABEL,
  LANE_OF,
  LAST,
  LONGEST,
  LOSSES,
  picture,
  projection,
} from './picture.js';
import { headHeight, itemAt, RULER, topOf } from './rows.js';
import { frameEdges } from './ruler.js';
import { busyShare, eachRun } from './tracks.js';

const REACH = 3;

/**
 * @typedef {object} Hit
 * @property {string[]} tip
 * @property {Frame} [frame]
 * @property {boolean} [isOne] zone or row, and not many
 * @property {import('../api.js').Parameters} [pick] finds the row, or the longest of many
 */

/** @param {number} cell */
const startOf = (cell) => plus(picture.origin, cell * picture.cell);

/** @param {Sketch} sketch @param {Float64Array} runs @param {number} at */
function describeRun(sketch, runs, at) {
  const label = sketch.labels?.[runs[at + LABEL]] ?? '',
    rows = runs[at + COUNT];
  const length = rows
    ? duration(runs[at + LONGEST])
    : `no end; ${sketch.stream[0] === 'z' ? 'at least' : 'at most'} ${duration(runs[at + LONGEST])}`;
  switch (sketch.stream[0]) {
    case 'z':
      return rows > 1
        ? [
            `${count(rows)} zones, ${duration(runs[at + BUSY])} in all`,
            `the longest: ${label}, ${length}`,
          ]
        : [label, length];
    case 'c':
    case 's':
      return rows > 1
        ? [
            `Running ${percent(busyShare(runs, at))} of the time`,
            `the longest of ${count(rows)}: ${label}, ${length}`,
          ]
        : [label, length];
    case 'x':
      return [
        'Data was lost here',
        rows > 1 ? `${count(rows)} times; the longest: ${label}` : label,
      ];
    default:
      return [
        counted(rows, { p: 'sample', m: 'sample', l: 'message' }[sketch.stream[0]] ?? 'event'),
        label,
      ];
  }
}

/** @param {Sketch} sketch @param {number} lane @param {number} x @returns {Hit | undefined} */
function runAt(sketch, lane, x) {
  let nearest = REACH + 1,
    found = -1;
  eachRun(sketch, (runs, at, left, right) => {
    const distance = Math.max(left - x, x - right + 0.5, 0);
    if (runs[at + LANE_OF] === lane && distance < nearest) [nearest, found] = [distance, at];
  });
  const { runs, stream } = sketch;
  if (!runs || found < 0) return undefined;
  // A neighbour of the same length may touch its first or last cell, but none between.
  const inset = runs[found + COUNT] < 2 && runs[found + LAST] - runs[found + FIRST] > 1 ? 1 : 0;
  const from = startOf(runs[found + FIRST] + inset),
    to = startOf(runs[found + LAST] + 1 - inset) - 1n;
  return {
    tip: describeRun(sketch, runs, found),
    isOne: runs[found + COUNT] < 2,
    pick: { stream, lane, from, to, dur: BigInt(runs[found + LONGEST]) },
  };
}

/** @param {Sketch} sketch @param {Row} row @param {number} x @returns {Hit | undefined} */
function valueAt({ stream, values = [], earlier }, row, x) {
  const { left, step } = projection();
  /** @param {number} at */
  const xAt = (at) => left + Number(values[at]) * step;
  let end = 0,
    first = 0;
  for (; end < values.length && xAt(end) <= x + REACH; end += 4)
    if (xAt(end) + step < x - REACH) first = end + 4;
  if (!end)
    return earlier === undefined ? undefined : { tip: [row.name, quantity(earlier, row.unit)] };
  const held = first ? values[first - 1] : (earlier ?? values[3]);
  const near = values
    .slice(first, end)
    .flatMap((value, i) => (i % 4 && value !== null ? value : []));
  const least = Math.min(...near),
    most = Math.max(...near);
  // A click takes the value that stands out most from the one before; or with none near, that one.
  const isDip = Number(held) - least > most - Number(held);
  const [from, to] = [
    startOf(Number(values[Math.min(first, end - 4)])),
    startOf(Number(values[end - 4]) + 1) - 1n,
  ];
  return {
    tip: [
      row.name,
      least < most
        ? `${quantity(least)} to ${quantity(most, row.unit)}`
        : quantity(near.length ? most : held, row.unit),
    ],
    pick: {
      stream,
      lane: 0,
      from,
      to,
      dur: 0,
      least: (near.length ? isDip : held === values[end - 3]) ? 1 : undefined,
    },
  };
}

/** @param {number} x @param {number} y @returns {Hit | undefined} */
export function hitAt(x, y) {
  const losses = picture.sketches.get(LOSSES);
  if (y < RULER) return losses && runAt(losses, 0, x);
  if (y < headHeight()) {
    const near = picture.frames.filter(
      (frame) => x >= frameEdges(frame)[0] && x <= frameEdges(frame)[1] + 1,
    );
    const frame = near.sort((a, b) => b.dur - a.dur).at(0);
    return frame && { tip: describeFrame(frame), frame };
  }
  const item = itemAt(y),
    within = item ? y - topOf(item) : 0;
  const part = item?.parts.find((one) => within >= one.y && within < one.y + one.height);
  const sketch = part && picture.sketches.get(part.stream);
  if (!item?.row || !part || !sketch) return undefined;
  return sketch.values
    ? valueAt(sketch, item.row, x)
    : runAt(sketch, Math.floor(((within - part.y) / part.height) * part.lanes), x);
}
