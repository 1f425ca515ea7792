// A flame graph of a range's zones or samples, with the root on top.
/** @import { FlameNode } from '../answers.js' */
import { Job } from '../api.js';
import { button, fill, make, pen, showTip } from '../dom.js';
import { counted, duration, percent } from '../format.js';
import { writeWithin } from '../lettering.js';
import { on, state } from '../state.js';
import { colors, fillsOf } from '../theme.js';
import { hint, scope } from './page.js';

const ROW = 18;
const MOST_ROWS = 256;

/** @typedef {FlameNode & {start: number}} Box */

const job = new Job();
const canvas = make('canvas', 'flames');
/** Until the user says, whichever the trace has more of. @type {boolean | undefined} */
let wantsSamples;
/** The first is the root. @type {Box[]} */
let boxes = [];
/** The one that fills the width. @type {Box | undefined} */
let focus;
/** The names that lead to it. tickline sends finer boxes for what is below them. @type {number[]} */
let path = [];
let renderAgain = () => {};

const isOfSamples = () => wantsSamples ?? state.catalog.samples > state.catalog.zones;
/** @param {number} amount */
const measure = (amount) => (isOfSamples() ? counted(amount, 'sample') : duration(amount));

/** @param {Box} box @returns {[number, number]} */
function edges({ start, total }) {
  const width = canvas.clientWidth,
    scale = width / (focus?.total || 1),
    left = (start - (focus?.start ?? 0)) * scale;
  return [Math.max(left, 0), Math.min(left + total * scale, width)];
}

function draw() {
  const ink = pen(canvas),
    sought = state.find.toLowerCase();
  for (const box of boxes) {
    const [left, right] = edges(box);
    if (right - left < 0.3) continue;
    const isLit = box.depth > 0 && box.name.toLowerCase().includes(sought);
    ink.fillStyle = isLit
      ? fillsOf(box.name)[box.depth < (focus?.depth ?? 0) ? 1 : 0]
      : colors.dimmed;
    ink.fillRect(left, box.depth * ROW, Math.max(right - left - 1, 0.7), ROW - 1);
    ink.fillStyle = colors['zone-text'];
    writeWithin(ink, box.name, left, right, (box.depth + 0.5) * ROW, () => measure(box.total));
  }
}

/** @param {MouseEvent} event */
function boxAt({ offsetX: x, offsetY: y }) {
  return boxes.find(
    (box) => box.depth === Math.floor(y / ROW) && x >= edges(box)[0] && x < edges(box)[1],
  );
}

/** @param {number} total @param {FlameNode[]} nodes */
function place(total, nodes) {
  const next = [0]; // at each depth, where the next box starts
  boxes = [{ name: 'all', nameId: 0, depth: -1, total, self: 0, count: 0 }, ...nodes].flatMap(
    (node) => {
      const depth = node.depth + 1,
        start = next[depth];
      [next[depth], next[depth + 1]] = [start + node.total, start];
      return depth < MOST_ROWS ? { ...node, depth, start } : [];
    },
  );
  focus = boxes[path.length];
  canvas.style.height = `${ROW * (1 + boxes.reduce((deepest, box) => Math.max(deepest, box.depth), 0))}px`;
}

/** @param {string} label @param {boolean} samples */
function choice(label, samples) {
  const element = button('', label, () => {
    [wantsSamples, path] = [samples, []];
    renderAgain();
  });
  element.ariaPressed = String(isOfSamples() === samples);
  return state.catalog.zones > 0 && state.catalog.samples > 0 && element;
}

canvas.addEventListener('pointermove', (event) => {
  const box = boxAt(event);
  const own =
    box &&
    `self ${measure(box.self)}${box.count && !isOfSamples() ? `, ${counted(box.count, 'call')}` : ''}`;
  showTip(
    event,
    box && own
      ? [box.name, `${measure(box.total)}, ${percent(box.total / boxes[0].total)}`, own]
      : [],
  );
});
canvas.addEventListener('pointerleave', (event) => showTip(event, []));
canvas.addEventListener('click', (event) => {
  const box = (focus = boxAt(event) ?? boxes[0]);
  path = boxes
    .filter(
      ({ depth, start, total }) =>
        depth && depth <= box.depth && start <= box.start && box.start < start + total,
    )
    .map(({ nameId }) => nameId);
  draw();
  renderAgain();
});
on(['theme', 'find'], draw);
on(['range', 'verdict'], () => (path = []));
new ResizeObserver(draw).observe(canvas);

/** @type {import('./page.js').Page} */
export const flamePage = {
  id: 'flame',
  title: 'Flame graph',
  topics: ['range', 'verdict'],
  job,
  async render(body, again) {
    renderAgain = again;
    const { times, streams, words } = scope();
    const { total, nodes } = await job.ask(
      'flame',
      { ...times, path: path.join(), samples: isOfSamples() ? 1 : undefined },
      streams,
    );
    place(total, nodes);
    fill(
      body,
      make(
        'div',
        'bar',
        make('h2', '', `${measure(total)}${isOfSamples() ? '' : ' of zones'} in ${words}`),
        choice('Zones', false),
        choice('Samples', true),
      ),
      total
        ? canvas
        : hint(
            'There is nothing here. Drag across other tracks, or along the ruler for all of them.',
          ),
    );
    draw();
  },
};
