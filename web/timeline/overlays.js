// What is drawn over the tracks: losses, the selection, arrows, and a verdict's chain of waits.
/** @import { ArrowEnd, Turn } from '../answers.js' */
/** @import { Item } from './rows.js' */
import { duration } from '../format.js';
import { widthOf } from '../lettering.js';
import { plus, state } from '../state.js';
import { colors } from '../theme.js';
import { LOSSES, picture, xOf } from './picture.js';
import { size, headHeight, LANE, locate, RULER, scrolledTop, topOf, visibleItems } from './rows.js';
import { eachRun } from './tracks.js';

/** @typedef {CanvasRenderingContext2D} Pen */

/** Just off the canvas, if it is further. @param {bigint | string} ts */
const nearX = (ts) => Math.round(Math.max(-8, Math.min(xOf(ts), size.width + 8)));

/** Draws within the list that an item is in. @param {Pen} pen @param {boolean} pinned @param {() => void} draw */
export function within(pen, pinned, draw) {
  const [top, bottom] = pinned ? [headHeight(), scrolledTop()] : [scrolledTop(), size.height];
  pen.save();
  pen.beginPath();
  pen.rect(0, top, size.width, bottom - top);
  pen.clip();
  draw();
  pen.restore();
}

/** @param {Pen} pen @param {string} color @param {number} alpha @param {[number, number, number, number]} box */
function tint(pen, color, alpha, box) {
  pen.fillStyle = color;
  pen.globalAlpha = alpha;
  pen.fillRect(...box);
  pen.globalAlpha = 1;
}

/** @param {Pen} pen @param {string} text @param {string} color @param {number} middle @param {number} y */
function badge(pen, text, color, middle, y) {
  const width = widthOf(pen, text) + 12,
    left = Math.max(0, Math.min(middle - width / 2, size.width - width));
  pen.fillStyle = color;
  pen.beginPath();
  pen.roundRect(left, y - 8, width, 16, 4);
  pen.fill();
  pen.fillStyle = colors.ground;
  pen.fillText(text, left + 6, y + 0.5);
}

/** @param {Pen} pen */
function drawLosses(pen) {
  const sketch = picture.sketches.get(LOSSES);
  if (!sketch) return;
  eachRun(sketch, (runs, at, left, right) => {
    tint(pen, colors.alert, right - left > 3 ? 0.1 : 0.4, [
      left,
      headHeight(),
      right - left,
      size.height,
    ]);
    pen.fillStyle = colors.alert;
    pen.fill(new Path2D(`M${left - 4} ${RULER - 8}H${right + 4}l-4 7H${left}z`));
  });
}

/** @param {Pen} pen */
function drawRange(pen) {
  if (!state.range) return;
  const { from, to, streams } = state.range,
    left = nearX(from),
    right = nearX(to),
    chosen = new Set(streams);
  for (const item of visibleItems())
    if (
      !chosen.size ||
      (item.row ? [item.row] : item.folded ? item.group.rows : []).some((row) =>
        chosen.has(row.streams[0]),
      )
    )
      within(pen, item.pinned, () =>
        tint(pen, colors.accent, 0.16, [left, topOf(item), right - left, item.height]),
      );
  for (const x of [left, right]) tint(pen, colors.accent, 1, [x, 0, 1, size.height]);
  if (right > 0 && left < size.width)
    badge(pen, duration(Number(to - from)), colors.accent, (left + right) / 2, RULER / 2);
}

/** @param {Pen} pen */
function drawSelected(pen) {
  const { selected } = state,
    place = selected && locate(selected.stream, selected.lane);
  if (!selected) return;
  const left = nearX(selected.ts),
    right = Math.max(nearX(plus(selected.ts, selected.dur)), left + 2);
  if (!selected.dur) tint(pen, colors.text, 0.5, [left, headHeight(), 1, size.height]);
  const part = place?.item.parts.find(({ stream }) => stream === selected.stream);
  if (!place || !part || selected.lane >= part.lanes) return;
  const height = Math.min(part.height, LANE);
  within(pen, place.item.pinned, () => {
    pen.strokeStyle = colors.text;
    pen.lineWidth = 2;
    pen.strokeRect(left, Math.round(place.y - height / 2), right - left - 1, height - 1);
  });
}

/** A place that is scrolled out of sight counts as the edge of its list. @param {{item: Item, y: number}} place */
const visibleY = ({ item, y }) =>
  item.pinned ? Math.min(y, scrolledTop()) : Math.max(y, scrolledTop());

/** @param {Pen} pen @param {string} color @param {number} x0 @param {number} y0 @param {number} x1 @param {number} y1 */
function drawArrow(pen, color, x0, y0, x1, y1) {
  const isSteep = x1 - x0 < 24,
    down = Math.sign(y1 - y0) || 1,
    bend = Math.min((x1 - x0) / 2, 80);
  const curve = isSteep
    ? `C${x0} ${(y0 + y1) / 2} ${x1} ${(y0 + y1) / 2} ${x1} ${y1 - 5 * down}`
    : `C${x0 + bend} ${y0} ${x1 - bend} ${y1} ${x1 - 5} ${y1}`;
  pen.strokeStyle = pen.fillStyle = color;
  pen.stroke(new Path2D(`M${x0} ${y0}${curve}`));
  pen.fill(
    new Path2D(
      `M${x1} ${y1}${isSteep ? `l-3.5 ${-7 * down}h7` : 'l-7 -3.5v7'}zM${x0 - 2.5} ${y0}a2.5 2.5 0 1 0 0 -0.1`,
    ),
  );
}

/** @param {Pen} pen @param {ArrowEnd[][]} arrows @param {string} color */
function drawArrows(pen, arrows, color) {
  for (const ends of arrows) {
    const [from, to] = ends.map((end) => locate(end.stream ?? `t${end.utid}`, end.lane));
    const [x0, x1] = ends.map(({ ts }) => Math.max(-4000, Math.min(xOf(ts), 8000)));
    if (from && to) drawArrow(pen, color, x0, visibleY(from), x1, visibleY(to));
  }
}

/**
 * A thread is boxed for the time that it held up the one before it on a chain.
 * @param {Pen} pen @param {number} waiterUtid @param {Turn} turn
 */
function drawTurn(pen, waiterUtid, turn) {
  const waiter = locate(`t${waiterUtid}`),
    place = locate(`t${turn.utid}`);
  const left = nearX(turn.ts),
    right = nearX(plus(turn.ts, turn.dur));
  if (!waiter || !place) return;
  const top = topOf(place.item),
    bottom = top + place.item.height;
  within(pen, place.item.pinned, () => {
    pen.strokeStyle = colors.chain;
    pen.lineWidth = 2;
    pen.strokeRect(left, top + 1, Math.max(right - left, 2), bottom - top - 2);
  });
  drawArrow(pen, colors.chain, left, visibleY(waiter), left, visibleY(place));
  drawArrow(pen, colors.chain, right, visibleY(place), right, visibleY(waiter));
  const words = `held up ${waiter.item.row?.name} for ${duration(turn.dur)}`,
    width = widthOf(pen, words);
  if (right - left > width + 30)
    within(pen, place.item.pinned, () =>
      badge(pen, words, colors.chain, right - width / 2 - 16, bottom - 1),
    );
}

/** @param {Pen} pen */
function drawVerdict(pen) {
  const { verdict } = state;
  if (!verdict) return;
  const start = nearX(verdict.ts),
    end = nearX(plus(verdict.ts, verdict.dur)),
    height = size.height;
  if (Math.min(end, size.width) - Math.max(start, 0) > 40) {
    tint(pen, colors.ground, 0.3, [0, headHeight(), Math.max(start, 0), height]);
    tint(pen, colors.ground, 0.3, [end, headHeight(), Math.max(size.width - end, 0), height]);
  }
  // The first on each chain is the subject's own thread.
  for (const { chain } of verdict.causes)
    chain.slice(1).forEach((turn, before) => drawTurn(pen, chain[before].utid, turn));
}

/** @param {Pen} pen */
export function drawOverlays(pen) {
  pen.lineWidth = 1.5;
  drawVerdict(pen);
  drawLosses(pen);
  drawRange(pen);
  drawSelected(pen);
  drawArrows(pen, picture.ownArrows, colors.text);
  pen.lineWidth = 1;
  drawArrows(pen, picture.arrows, colors.faint);
  if (picture.isCrowded)
    badge(pen, 'Zoom in to see the arrows', colors.faint, size.width / 2, size.height - 14);
}
