// Across the top: the frame times, and where the view is among them.
/** @import { Catalog, Frame } from './answers.js' */
import { Job } from './api.js';
import { eachFrame, fill, find, make, pen, showTip } from './dom.js';
import { counted, duration, seconds } from './format.js';
import { widthOf } from './lettering.js';
import { setView, showFrame, zoom } from './navigate.js';
import { change, on, plus, sinceOrigin, state, traceSpan } from './state.js';
import { colors } from './theme.js';

const COLUMN = 3;
const TOP = 9; // above the bars, for the marks of hitches
const REACH = 5; // within which a click takes a hitch rather than its neighbour

const canvas = find('strip', HTMLCanvasElement);
const job = new Job();
/** @type {Frame[]} */
let frames = [];

/** The whole trace, unless much of that is a start-up with no frames. */
function extent() {
  const { start, frames: facts } = state.catalog;
  const span = facts ? Number(BigInt(facts.end) - BigInt(facts.start)) : 0;
  return facts && span > 0 && span < 0.6 * traceSpan()
    ? { start: BigInt(facts.start), span }
    : { start: BigInt(start), span: traceSpan() };
}

let shown = extent(),
  width = 1;

/** @param {bigint | string} ts */
export const stripX = (ts) => (Number(BigInt(ts) - shown.start) / shown.span) * width;
/** @param {number} x */
const timeAt = (x) => plus(shown.start, (x / width) * shown.span);
/** @param {Frame} frame */
export const isHitch = (frame) =>
  !frame.hasNoEnd && frame.dur > (state.catalog.frames?.budget ?? Infinity);

/** @param {Frame} frame */
export function describeFrame(frame) {
  if (frame.hasNoEnd) return [`Frame ${frame.number}`, `no end; at least ${duration(frame.dur)}`];
  const over = frame.dur - (state.catalog.frames?.budget ?? 0);
  return [
    `Frame ${frame.number}`,
    duration(frame.dur) + (over > 0 ? `, ${duration(over)} over budget` : ''),
  ];
}

/** @param {Frame} frame @returns {[number, number]} */
function edges(frame) {
  const left = stripX(frame.ts),
    right = stripX(plus(frame.ts, frame.dur));
  if (right - left >= COLUMN) return [Math.round(left), Math.round(right) - 1];
  const column = Math.floor(left / COLUMN) * COLUMN;
  return [column, column + COLUMN - 1];
}

/** @param {CanvasRenderingContext2D} ink @param {number} budget @param {number} worst */
function drawFrames(ink, budget, worst) {
  const bottom = canvas.clientHeight,
    half = (bottom - TOP) / 2;
  // Even up to the budget, and then ever tighter, so that one hang does not flatten the rest.
  /** @param {number} ns */
  const heightOf = (ns) =>
    half *
    (ns <= budget
      ? ns / budget
      : 1 + Math.log(ns / budget) / Math.log(Math.max(worst / budget, Math.E)));
  for (const frame of [...frames.filter((one) => !isHitch(one)), ...frames.filter(isHitch)]) {
    const [left, right] = edges(frame),
      height = Math.min(Math.max(heightOf(frame.dur), 1), 2 * half);
    const isChosen = frame.ts === state.verdict?.ts;
    ink.fillStyle = isChosen ? colors.accent : isHitch(frame) ? colors.alert : colors.bar;
    ink.fillRect(left, bottom - height, right - left, height);
    if (!isHitch(frame)) continue;
    ink.beginPath();
    ink.arc((left + right) / 2, 4.5, 2, 0, 2 * Math.PI);
    ink.fill();
  }
  const y = Math.round(bottom - half) - 0.5;
  ink.strokeStyle = colors.text;
  ink.setLineDash([3, 3]);
  ink.stroke(new Path2D(`M0 ${y}H${canvas.clientWidth}`));
  ink.setLineDash([]);
}

/** The strip is then on another scale than the ruler. @param {CanvasRenderingContext2D} ink */
function drawEnds(ink) {
  for (const x of [0, width]) {
    const label = seconds(sinceOrigin(timeAt(x)), 3),
      room = widthOf(ink, label) + 8,
      left = Math.max(x - room, 0);
    ink.fillStyle = colors.ground;
    ink.fillRect(left, TOP, room, 14);
    ink.fillStyle = colors.faint;
    ink.fillText(label, left + 4, TOP + 7);
  }
}

const draw = eachFrame(() => {
  const ink = pen(canvas),
    height = canvas.clientHeight;
  const facts = state.catalog.frames;
  if (facts) drawFrames(ink, Math.max(facts.budget, 1), facts.worst);
  if (shown.span < traceSpan()) drawEnds(ink);
  if (state.span >= traceSpan()) return;
  const left = Math.floor(Math.max(stripX(state.from), 0));
  const right = Math.ceil(Math.min(stripX(plus(state.from, state.span)), width));
  ink.fillStyle = ink.strokeStyle = colors.accent;
  ink.strokeRect(left - 0.5, 0.5, right - left + 1, height - 1);
  Object.assign(ink, { globalAlpha: 0.14, globalCompositeOperation: 'destination-over' });
  ink.fillRect(left, 0, right - left, height);
  Object.assign(ink, { globalAlpha: 1, globalCompositeOperation: 'source-over' });
});

const chooser = Object.assign(make('select', 'faint'), { ariaLabel: 'Series' });
chooser.addEventListener('change', () =>
  change(
    { series: String(chooser.selectedIndex), verdict: null, subject: {} },
    'verdict',
    'frames',
  ),
);

const budgetBox = Object.assign(make('input', ''), {
  ariaLabel: 'Budget in milliseconds',
  title: 'The budget: a longer frame is a hitch. Empty restores it.',
  inputMode: 'decimal',
});
budgetBox.addEventListener('change', () => {
  const ns = Math.round(Number(budgetBox.value.replace(',', '.')) * 1e6);
  budgetBox.blur();
  change({ budget: ns >= 1 && ns < 1e15 ? String(ns) : '' }, 'frames');
});

/** @param {NonNullable<Catalog['frames']>} facts */
function showFacts({ count, series, choices, p50, p99, hitches, budget }) {
  if (chooser.length !== choices.length)
    fill(chooser, ...choices.map((name) => make('option', '', name)));
  Object.assign(chooser, { selectedIndex: choices.indexOf(series), disabled: choices.length < 2 });
  total.textContent = counted(count, 'frame');
  usual.textContent = `median ${duration(p50)}, p99 ${duration(p99)}`;
  over.textContent = counted(hitches, 'hitch', 'hitches');
  over.className = hitches ? 'alert' : '';
  if (document.activeElement !== budgetBox)
    budgetBox.value = String(Number((budget / 1e6).toPrecision(4)));
}

const [total, usual, over] = [make('b', ''), make('span', 'faint'), make('span', '')];
fill(
  find('frame-facts', HTMLElement),
  make('span', '', total, chooser),
  usual,
  make('span', 'faint', over, ' ┄ over ', budgetBox, ' ms'),
);

async function load() {
  const facts = state.catalog.frames;
  find('overview', HTMLElement).classList.toggle('frameless', !facts);
  if (facts) showFacts(facts);
  [shown, width] = [extent(), canvas.clientWidth || 1];
  const columns = Math.ceil(width / COLUMN),
    range = { from: shown.start, to: timeAt(columns * COLUMN) };
  frames = facts ? (await job.ask('frames', { ...range, columns })).frames : [];
  draw();
}

/** @param {number} x */
function frameAt(x) {
  /** @param {Frame} frame */
  const distance = (frame) => Math.max(edges(frame)[0] - x, x - edges(frame)[1], 0);
  const near = frames.filter((frame) => distance(frame) <= REACH);
  near.sort((a, b) => distance(a) - distance(b) || b.dur - a.dur);
  const isWide = near[0] && edges(near[0])[1] - edges(near[0])[0] > REACH;
  return (!isWide && near.find(isHitch)) || near.at(0);
}

/** @type {{x: number, moved: boolean} | null} */
let drag = null;

canvas.addEventListener('pointerdown', (event) => {
  if (event.button) return;
  drag = { x: event.offsetX, moved: false };
  canvas.setPointerCapture(event.pointerId);
});
canvas.addEventListener('pointermove', (event) => {
  const frame = drag?.moved ? undefined : frameAt(event.offsetX);
  showTip(event, frame ? describeFrame(frame) : []);
  if (!drag || !(drag.moved ||= Math.abs(event.offsetX - drag.x) > 3)) return;
  const from = timeAt(Math.min(drag.x, event.offsetX));
  setView(from, Number(timeAt(Math.max(drag.x, event.offsetX)) - from));
});
canvas.addEventListener('pointerup', (event) => {
  const frame = frameAt(event.offsetX);
  if (drag && !drag.moved && frame) showFrame(frame);
  else if (drag && !drag.moved) setView(plus(timeAt(event.offsetX), -state.span / 2), state.span);
  drag = null;
});
canvas.addEventListener('pointerleave', (event) => showTip(event, []));
canvas.addEventListener('wheel', (event) => {
  event.preventDefault();
  zoom(Math.exp(event.deltaY / 500), 0.5);
});

on(['catalog'], load);
on(['view', 'verdict', 'theme'], draw);
new ResizeObserver(load).observe(canvas);
