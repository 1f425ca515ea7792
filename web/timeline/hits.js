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

/** @param {Sketch} sketch @param {number[]} runs @param {number} at */
function describeRun(sketch, runs, at) {
  const label = sketch.labels?.[runs[at + LABEL]] ?? '',
    rows = runs[at + COUNT];
  const length = rows
    ? duration(runs[at + LONGEST])
    : `no end; at least ${duration(runs[at + LONGEST])}`;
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
      return [counted(rows, { p: 'sample', l: 'message' }[sketch.stream[0]] ?? 'event'), label];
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
  let at = values.length - 4;
  while (at >= 0 && left + Number(values[at]) * step > x + 1) at -= 4;
  if (at < 0)
    return earlier === undefined ? undefined : { tip: [row.name, quantity(earlier, row.unit)] };
  const [cell, least, most, last] = values.slice(at, at + 4);
  const isSpread = least !== most && left + (Number(cell) + 1) * step > x - REACH;
  return {
    tip: [
      row.name,
      isSpread ? `${quantity(least)} to ${quantity(most, row.unit)}` : quantity(last, row.unit),
    ],
    pick: {
      stream,
      lane: 0,
      from: startOf(Number(cell)),
      to: startOf(Number(cell) + 1) - 1n,
      dur: 0,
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
