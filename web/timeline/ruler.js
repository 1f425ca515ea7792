// Above the tracks: the time, and the frames in view.
import { duration, seconds } from '../format.js';
import { widthOf, writeWithin } from '../lettering.js';
import { plus, sinceOrigin, state } from '../state.js';
import { isHitch } from '../strip.js';
import { colors } from '../theme.js';
import { picture, xOf } from './picture.js';
import { size, headHeight, RULER } from './rows.js';

const LEAST_TICK_GAP = 110;

/** Round times in the view. */
export function ticks() {
  const least = Math.max((state.span / size.width) * LEAST_TICK_GAP, 1);
  const decade = 10 ** Math.floor(Math.log10(least));
  const gap = decade * ([1, 2, 5].find((factor) => factor * decade >= least) ?? 10);
  const decimals = gap >= 1e9 ? 0 : gap >= 1e8 ? 1 : gap >= 1e6 ? 3 : gap >= 1e3 ? 6 : 9,
    step = BigInt(Math.round(gap));
  const all = [];
  for (let ns = (sinceOrigin(state.from) / step) * step; ; ns += step) {
    const x = Math.round(xOf(ns + BigInt(state.catalog.origin)));
    if (!(x <= size.width)) return all;
    all.push({ x, label: seconds(ns, decimals) });
  }
}

/** @param {import('../answers.js').Frame} frame @returns {[number, number]} */
export function frameEdges(frame) {
  const left = Math.round(xOf(frame.ts));
  return [left, Math.max(Math.round(xOf(plus(frame.ts, frame.dur))) - 1, left + 2)];
}

/** @param {CanvasRenderingContext2D} pen */
export function drawRuler(pen) {
  for (const { x, label } of ticks()) {
    pen.fillStyle = colors.line;
    pen.fillRect(x, 4, 1, RULER - 4);
    pen.fillStyle = colors.faint;
    if (x >= 0 && x + 5 + widthOf(pen, label) < size.width)
      pen.fillText(label, x + 5, RULER / 2 + 1);
  }
  const height = headHeight() - RULER - 3;
  // Of frames thinner than a column, only the longest is sent. It stands for them all.
  pen.fillStyle = colors.dimmed;
  for (const [left, right] of picture.frames.map(frameEdges))
    if (right - left <= 2) pen.fillRect(left - 3, RULER, 8, height);
  // Frames may overlap, and the last drawn is on top.
  /** @param {import('../answers.js').Frame} frame */
  const rank = (frame) => (frame.ts === state.verdict?.ts ? 2 : Number(isHitch(frame)));
  for (const frame of picture.frames.toSorted((a, b) => rank(a) - rank(b))) {
    const [left, right] = frameEdges(frame).map((x) => Math.max(-2, Math.min(x, size.width + 2)));
    const isChosen = frame.ts === state.verdict?.ts;
    pen.fillStyle = isHitch(frame) ? colors.alert : isChosen ? colors.accent : colors.dimmed;
    pen.fillRect(left, RULER, right - left, height);
    pen.fillStyle = isHitch(frame) || isChosen ? colors.ground : colors.text;
    const name = right - left > 90 ? `Frame ${frame.number}` : String(frame.number);
    if (right - left > 7 * name.length + 8)
      writeWithin(pen, name, Math.max(left, 0), right, RULER + height / 2 + 0.5, () =>
        frame.hasNoEnd ? 'no end' : duration(frame.dur),
      );
  }
  pen.fillStyle = colors.line;
  pen.fillRect(0, headHeight() - 1, size.width, 1);
}
