// Where each track is: pinned under the ruler, or in the list that scrolls.
/** @import { Group, Row } from '../answers.js' */
import { find } from '../dom.js';
import { change, on, state } from '../state.js';

export const LANE = 17;
export const RULER = 22;
const FRAME_ROW = 18;
const GROUP = 24;
const PADDING = 3;
const STRIP = 7; // a thread's states or samples, beside more
const MOST_PINNED = 0.6; // of the height
/** @type {Record<string, number>} */
const HEIGHTS = { n: 36, c: LANE };

/**
 * @typedef {{stream: string, y: number, height: number, lanes: number}} Part its y is within its item
 * @typedef {object} Item
 * @property {string} key
 * @property {Group} group
 * @property {Row} [row] unless it is the group's heading
 * @property {boolean} folded
 * @property {boolean} pinned
 * @property {number} y within its list
 * @property {number} height
 * @property {Part[]} parts
 */

export const canvas = find('tracks', HTMLCanvasElement);
/** Of that. Asking the element each time would lay the page out again. */
export const size = { width: 0, height: 0 };
/** @type {Item[]} */
let pinned = [];
/** @type {Item[]} */
let scrolled = [];
/** The item that shows each stream, or hides it; and as "t" and a utid, each thread. @type {Map<string, Item>} */
const itemOf = new Map();
/** How deep each track's zones have gone since the last jump. @type {Map<string, number>} */
const depths = new Map();
let isRefitting = false;
/** @type {{stream: string, lane: number} | null} */
let revealed = null;

/** @param {Item[]} items */
const heightOf = (items) => (items.at(-1)?.y ?? 0) + (items.at(-1)?.height ?? 0);
/** @param {string} stream */
const isStrip = (stream) => 'sm'.includes(stream[0]);
/** @param {Row} row */
const keyOf = (row) => row.streams.find((stream) => !isStrip(stream)) ?? row.streams[0];

export const headHeight = () => RULER + (state.catalog.frames ? FRAME_ROW : 6);
export const scrolledTop = () => headHeight() + heightOf(pinned);
export const scrolledHeight = () => heightOf(scrolled);
const room = () => size.height - scrolledTop();
/** Rows grow as they are first drawn, so `state.scroll` may be ahead of this. */
export const scrollTop = () =>
  Math.round(Math.max(0, Math.min(state.scroll, scrolledHeight() - room())));
/** @param {Item} item */
export const topOf = (item) => item.y + (item.pinned ? headHeight() : scrolledTop() - scrollTop());
/** @param {string} stream */
export const depthOf = (stream) => depths.get(stream) ?? 1;

/** @param {Item} item @param {Row} row */
function index(item, row) {
  for (const stream of row.streams) itemOf.set(stream, item);
  if (row.utid !== undefined && !itemOf.get(`t${row.utid}`)?.row) itemOf.set(`t${row.utid}`, item);
}

/** @param {Item[]} list @param {Group} group @param {Row} row */
function addRow(list, group, row, mostLanes = Infinity) {
  const key = keyOf(row),
    folded = state.flipped.has(key);
  let y = PADDING;
  const shown = folded ? row.streams.slice(0, row.streams.indexOf(key) + 1) : row.streams;
  const parts = shown.map((stream) => {
    const lanes = stream[0] === 'z' && !folded ? Math.min(depthOf(stream), mostLanes) : 1;
    const height =
      isStrip(stream) && stream !== key
        ? STRIP
        : stream[0] === 'z' || folded
          ? lanes * LANE
          : (HEIGHTS[stream[0]] ?? LANE - 3);
    return { stream, y: (y += height) - height, height, lanes };
  });
  const item = {
    key,
    group,
    row,
    folded,
    pinned: list === pinned,
    y: heightOf(list),
    height: y + PADDING,
    parts,
  };
  list.push(item);
  index(item, row);
}

/** @param {Group} group @param {Row[]} rows */
function addGroup(group, rows) {
  if (!rows.length) return;
  const folded = !state.filter && group.folded !== state.flipped.has(group.key);
  const heading = {
    key: group.key,
    group,
    folded,
    pinned: false,
    y: heightOf(scrolled),
    height: GROUP,
    parts: [],
  };
  scrolled.push(heading);
  for (const row of rows)
    if (folded) index(heading, row);
    else addRow(scrolled, group, row);
}

/** The threads that a verdict speaks of, in the order of its chains. @param {Row[]} rows */
function rowsOfVerdict(rows) {
  const { verdict } = state;
  if (!verdict) return [];
  const threads = new Set([
    verdict.utid,
    ...verdict.causes.flatMap(({ chain }) => chain.map(({ utid }) => utid)),
  ]);
  return [...threads].flatMap((utid) => rows.find((row) => row.utid === utid) ?? []);
}

/** Where they are too tall together, they lose their deepest lanes; and then the last stay in their groups. */
function addPinned() {
  const room = size.height * MOST_PINNED;
  const pins = state.pinned.flatMap((key) =>
    state.catalog.groups.flatMap((group) =>
      group.rows.flatMap((row) => (keyOf(row) === key ? { group, row } : [])),
    ),
  );
  for (let lanes = Math.ceil(room / LANE); pins.length; lanes > 1 ? lanes-- : pins.pop()) {
    for (const { group, row } of pins) addRow(pinned, group, row, lanes);
    if (heightOf(pinned) <= room) return;
    pinned = [];
    itemOf.clear();
  }
}

function layOut() {
  const { groups } = state.catalog,
    filter = state.filter.toLowerCase();
  [pinned, scrolled] = [[], []];
  itemOf.clear();
  addPinned();
  const lifted = rowsOfVerdict(groups.flatMap((group) => group.rows)).filter(
    (row) => !itemOf.has(keyOf(row)),
  );
  const name = state.verdict?.name ?? `Frame ${state.verdict?.number}`;
  addGroup({ key: 'verdict', name: `${name}: threads`, folded: false, rows: lifted }, lifted);
  /** @param {{name: string, id?: number}} thing */
  const matches = (thing) =>
    !filter || thing.name.toLowerCase().includes(filter) || String(thing.id) === filter;
  for (const group of groups)
    addGroup(
      group,
      group.rows.filter((row) => !itemOf.has(keyOf(row)) && (matches(group) || matches(row))),
    );
  keepRevealed();
}

function keepRevealed() {
  const item = revealed && itemOf.get(revealed.stream);
  if (!revealed || !item || item.pinned) return;
  const y = item.y + middleOf(item, revealed.stream, revealed.lane);
  if (y < scrollTop() + LANE || y > scrollTop() + room() - LANE)
    state.scroll = Math.max(y - item.y < room() / 2 ? item.y - GROUP : y - room() / 2, 0);
}

/** @param {Item} item @param {string} stream @param {number} lane */
function middleOf(item, stream, lane) {
  const part = item.parts.find((one) => one.stream === stream) ?? item.parts[0];
  if (!part) return item.height / 2;
  return part.y + ((Math.min(lane, part.lanes - 1) + 0.5) * part.height) / part.lanes;
}

/**
 * Where a lane is on the canvas, or would be.
 * @param {string} stream or "t" and a utid
 * @param {number} [lane]
 */
export function locate(stream, lane = 0) {
  const item = itemOf.get(stream);
  return item && { item, y: topOf(item) + middleOf(item, stream, lane) };
}

/** Those on the canvas, or within `margin` of it. */
export function visibleItems(margin = 0) {
  const top = scrollTop() - margin,
    bottom = scrollTop() + room() + margin;
  return [...pinned, ...scrolled.filter((item) => item.y + item.height > top && item.y < bottom)];
}

/** How many have scrolled out by more than `margin`. @param {Item} item @param {Part} part @param {number} margin */
export const lanesAbove = (item, part, margin) =>
  item.pinned ? 0 : Math.max(Math.floor((scrollTop() - margin - item.y - part.y) / LANE), 0);

/** @param {number} y */
export function itemAt(y) {
  if (y < headHeight()) return undefined;
  return visibleItems().find(
    (item) => item.pinned === y < scrolledTop() && y < topOf(item) + item.height,
  );
}

/** Of the rows from one item to another, and of folded groups among them. @param {Item} a @param {Item} b */
export function streamsBetween(a, b) {
  const all = [...pinned, ...scrolled];
  const [first, last] = [a, b]
    .map(({ key }) => all.findIndex((item) => item.key === key))
    .sort((x, y) => x - y);
  const keys = new Set(all.slice(first, last + 1).map((item) => item.key));
  if (first === last && !a.row) return a.group.rows.flatMap((row) => row.streams);
  return [...itemOf].flatMap(([stream, item]) =>
    stream[0] !== 't' && keys.has(item.key) ? stream : [],
  );
}

/** @param {number} scroll */
export function scrollTo(scroll) {
  revealed = null;
  change({ scroll: Math.max(0, Math.min(scroll, scrolledHeight() - room())) }, 'view');
}

/** @param {number} pixels */
export const scrollBy = (pixels) => scrollTo(scrollTop() + pixels);

/** @param {string} key of a row or a group */
export function flip(key) {
  revealed = null;
  if (!state.flipped.delete(key)) state.flipped.add(key);
  change({}, 'rows');
}

/** Opens and scrolls until it can be seen. @param {string} stream @param {number} lane */
export function reveal(stream, lane) {
  if (!itemOf.has(stream)) change({ filter: '' }, 'text', 'rows');
  for (const isInTheWay of [
    () => !itemOf.get(stream)?.row,
    () => lane > 0 || itemOf.get(stream)?.parts.every((part) => part.stream !== stream),
  ]) {
    const item = itemOf.get(stream);
    if (item?.folded && isInTheWay()) flip(item.key);
  }
  revealed = { stream, lane };
  change({}, 'rows');
}

/** Tracks only grow as one pans and zooms, so that nothing jumps. The next picture may shrink them. */
export function refit() {
  isRefitting = true;
  revealed = null;
}

/** Returns what takes in the depths of a picture that is asked for now. */
export function expectDepths() {
  const mayShrink = isRefitting;
  isRefitting = false;
  return (/** @type {[string, number][]} */ found) => {
    const changed = found.filter(([stream, depth]) =>
      mayShrink ? depth !== depthOf(stream) : depth > depthOf(stream),
    );
    for (const [stream, depth] of changed) depths.set(stream, depth);
    if (changed.length) change({}, 'rows');
  };
}

on(['rows'], layOut);
new ResizeObserver(() => {
  Object.assign(size, { width: canvas.clientWidth, height: canvas.clientHeight });
  change({}, 'rows');
}).observe(canvas);
