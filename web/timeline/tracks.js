// Draws the sketch of one stream.
/** @import { Row, Sketch } from '../answers.js' */
/** @import { Part } from './rows.js' */
import { duration, quantity } from '../format.js';
import { widthOf, writeWithin } from '../lettering.js';
import { state } from '../state.js';
import { colors, fillsOf, severity } from '../theme.js';
import {
  BUSY,
  COUNT,
  FIRST,
  LABEL,
  LANE_OF,
  LAST,
  LONGEST,
  picture,
  projection,
  RUN,
  xOf,
} from './picture.js';
import { size, LANE } from './rows.js';

const RUNNING = 0,
  RUNNABLE = 1;

/**
 * Calls `visit` for each run on the canvas, with edges on whole pixels and at least one apart.
 * @param {Sketch} sketch
 * @param {(runs: Float64Array, at: number, left: number, right: number) => void} visit
 */
export function eachRun({ runs = new Float64Array() }, visit) {
  const { left: origin, step } = projection(),
    width = size.width;
  for (let at = 0; at < runs.length; at += RUN) {
    const left = Math.round(origin + runs[at + FIRST] * step);
    const right = Math.round(
      origin + (runs[at + LAST] + (runs[at + COUNT] > 1 && picture.cell > 1 ? 1 : 0)) * step,
    );
    if (right >= 0 && left <= width)
      visit(runs, at, Math.max(left, -2), Math.min(Math.max(right, left + 1), width + 2));
  }
}

/** The part of a run's cells that was spent running. @param {Float64Array} runs @param {number} at */
export const busyShare = (runs, at) =>
  Math.min(runs[at + BUSY] / ((runs[at + LAST] - runs[at + FIRST] + 1) * picture.cell), 1);

/** @typedef {(pen: CanvasRenderingContext2D, sketch: Sketch, part: Part, top: number, row: Row) => void} Painter */

const stripe = Object.assign(document.createElement('canvas'), { width: 3, height: 1 });
stripe.getContext('2d')?.fillRect(0, 0, 1, 1);
const stripes = /** @type {CanvasPattern} */ (
  stripe.getContext('2d')?.createPattern(stripe, 'repeat')
);

/** Thins every third column of what is drawn there. @param {CanvasRenderingContext2D} pen @param {number} top @param {number} height */
function comb(pen, top, height) {
  stripes.setTransform({ e: Math.round(xOf(state.catalog.start)) % 3 });
  pen.save();
  Object.assign(pen, {
    fillStyle: stripes,
    globalCompositeOperation: 'destination-out',
    globalAlpha: 0.4,
  });
  pen.fillRect(0, top, size.width, height);
  pen.restore();
}

/** Zones, or the threads on a CPU. Many that are too thin to tell apart are combed. @type {Painter} */
function drawBoxes(pen, sketch, part, top) {
  const labels = sketch.labels ?? [],
    isCpu = sketch.stream[0] === 'c';
  const sought = isCpu ? '' : state.find.toLowerCase();
  const fills = labels.map((label) =>
    label.toLowerCase().includes(sought) ? fillsOf(label) : [colors.dimmed, colors.dimmed],
  );
  /** @type {number[][]} */
  const wide = [];
  for (const isMany of [true, false]) {
    let inUse = '';
    eachRun(sketch, (runs, at, left, right) => {
      if (runs[at + LANE_OF] >= part.lanes || runs[at + COUNT] > 1 !== isMany) return;
      const y = top + runs[at + LANE_OF] * LANE,
        // On a CPU, what has no end may have ended at any time.
        fill =
          isCpu && !runs[at + COUNT]
            ? colors.dimmed
            : fills[runs[at + LABEL]][isMany && !sought ? 1 : 0];
      const height =
        isCpu && isMany ? Math.max(Math.round(busyShare(runs, at) * (LANE - 1)), 2) : LANE - 1;
      if (fill !== inUse) pen.fillStyle = inUse = fill;
      pen.fillRect(
        left,
        y + LANE - 1 - height,
        right - left - (!isMany && right - left > 2 ? 1 : 0),
        height,
      );
      if (!isMany && right - left > 24)
        wide.push([
          runs[at + LABEL],
          Math.max(left, 0),
          right,
          y,
          runs[at + COUNT] ? runs[at + LONGEST] : -1,
        ]);
    });
    if (isMany && inUse && !isCpu) comb(pen, top, part.height);
  }
  pen.fillStyle = colors['zone-text'];
  for (const [label, left, right, y, dur] of wide) {
    pen.globalAlpha = fills[label][0] === colors.dimmed ? 0.45 : 1;
    writeWithin(pen, labels[label], left, right, y + LANE / 2, () =>
      dur < 0 ? 'no end' : duration(dur),
    );
  }
  pen.globalAlpha = 1;
}

/** @type {Painter} */
function drawStates(pen, sketch, part, top) {
  const height = part.height - 2;
  eachRun(sketch, (runs, at, left, right) => {
    const label = runs[at + LABEL],
      activity = sketch.activities?.[label],
      isMany = runs[at + COUNT] > 1;
    const isStuck = /^D/.test(sketch.labels?.[label] ?? '');
    if (isMany ? !runs[at + BUSY] : activity !== RUNNING && activity !== RUNNABLE && !isStuck) {
      pen.fillStyle = colors.line;
      pen.fillRect(left, top + Math.floor(height / 2), right - left, 1);
      return;
    }
    pen.fillStyle =
      isMany || activity === RUNNING ? colors.running : isStuck ? colors.alert : colors.warning;
    pen.globalAlpha = isMany ? 0.3 + 0.7 * busyShare(runs, at) : runs[at + COUNT] ? 1 : 0.3;
    pen.fillRect(left, top, right - left, height);
    pen.globalAlpha = 1;
  });
}

/** Samples, log messages and events. @type {Painter} */
function drawMarks(pen, sketch, part, top) {
  const kind = sketch.stream[0];
  const fills = (sketch.labels ?? []).map((label) =>
    kind === 'e' ? fillsOf(label)[0] : colors[severity(label) || 'bar'],
  );
  eachRun(sketch, (runs, at, left, right) => {
    pen.fillStyle = fills[runs[at + LABEL]];
    pen.fillRect(left, top + 1, Math.max(right - left, 2), part.height - 2);
  });
}

/** Each cell reaches to its least and greatest value, so that no spike is lost. @type {Painter} */
function drawCounter(pen, { values = [], earlier }, part, top, row) {
  const { left: origin, step } = projection(),
    width = size.width;
  const end = Math.min(xOf(state.catalog.end), width);
  /** @param {number} at */
  const xAt = (at) => origin + Number(values[at]) * step;
  let first = 0,
    held = earlier ?? null;
  for (; first < values.length && xAt(first) + step < 0; first += 4) held = values[first + 3];
  let last = first,
    least = held ?? Infinity,
    most = held ?? -Infinity;
  for (; last < values.length && xAt(last) <= width; last += 4) {
    least = Math.min(least, values[last + 1] ?? least);
    most = Math.max(most, values[last + 2] ?? most);
  }
  if (least > most) return;
  const bottom = top + part.height - 1;
  /** @param {number} value */
  const shareOf = (value) => (least < most ? (value - least) / (most - least) : value ? 0.5 : 0);
  /** @param {number} value */
  const yOf = (value) =>
    Math.round(bottom - (least ? 3 : 0) - shareOf(value) * (part.height - (least ? 6 : 3))) + 0.5;
  const line = new Path2D(),
    start = held === null ? xAt(first) : -1;
  if (held !== null) line.moveTo(start, yOf(held));
  for (let at = first; at < last; at += 4)
    for (const value of [held, values[at + 1], values[at + 2], (held = values[at + 3] ?? held)])
      if (value !== null) line.lineTo(Math.round(xAt(at)) + 0.5, yOf(value));
  if (held !== null) line.lineTo(end, yOf(held));
  pen.strokeStyle = pen.fillStyle = colors.accent;
  pen.lineJoin = 'bevel';
  pen.stroke(line);
  line.lineTo(end, bottom);
  line.lineTo(start, bottom);
  pen.globalAlpha = 0.14;
  pen.fill(line);
  const label =
    least === most ? quantity(most, row.unit) : `${quantity(least)} to ${quantity(most, row.unit)}`;
  pen.globalAlpha = 0.85;
  pen.fillStyle = colors.ground;
  pen.fillRect(0, top, widthOf(pen, label) + 8, 13);
  pen.globalAlpha = 1;
  pen.fillStyle = colors.faint;
  pen.fillText(label, 4, top + 7);
}

/** @type {Record<string, Painter>} */
const PAINTERS = { z: drawBoxes, c: drawBoxes, s: drawStates, n: drawCounter };

/** @param {CanvasRenderingContext2D} pen @param {Row} row @param {Part} part @param {number} top */
export function drawStream(pen, row, part, top) {
  const sketch = picture.sketches.get(part.stream);
  if (!sketch) return;
  (PAINTERS[part.stream[0]] ?? drawMarks)(pen, sketch, part, top, row);
  const { left, step } = projection(),
    { pending = [] } = sketch;
  pen.fillStyle = colors.dimmed;
  for (let at = 0; at < pending.length; at += 2)
    pen.fillRect(
      left + pending[at] * step,
      top,
      (pending[at + 1] - pending[at] + 1) * step,
      part.height - 1,
    );
  pen.fillStyle = colors.faint;
  if (pending.length)
    pen.fillText('summarizing…', Math.max(left + pending[0] * step, 0) + 4, top + LANE / 2);
}
