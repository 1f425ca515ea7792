// The mouse on the timeline.
/** @import { Item } from './rows.js' */

import { pan, selecting, showFrame, zoom, zoomToSelection } from '../navigate.js';
import { change, state } from '../state.js';
import { hitAt } from './hits.js';
import { hover } from './hover.js';
import { timeAt } from './picture.js';
import {
  canvas,
  size,
  flip,
  headHeight,
  itemAt,
  scrollBy,
  streamsBetween,
  visibleItems,
} from './rows.js';

const SLACK = 4; // within which a drag is a click

/** @type {{x: number, y: number, ts: bigint, item?: Item, pans: boolean, moved: boolean} | null} */
let drag = null;
let place = 0.5;
/** @type {Promise<unknown>} */
let lastClick = Promise.resolve();

/** From 0 to 1 across the canvas: where the keys zoom. */
export const pointerPlace = () => place;

/** @param {number} x @param {number} y */
async function click(x, y) {
  const hit = hitAt(x, y),
    item = itemAt(y);
  if (hit?.frame) return showFrame(hit.frame);
  if (item && !item.row) return flip(item.key);
  const found = hit?.pick && (await selecting.ask('pick', hit.pick)).found;
  change({ selected: found ?? null, range: null }, 'selected', 'range');
  if (found) change({ tab: 'selection' }, 'tab');
}

/** @param {NonNullable<typeof drag>} start @param {number} x @param {number} y */
function selectRange({ ts, item }, x, y) {
  const here = timeAt(Math.max(0, Math.min(x, size.width)));
  const other = itemAt(Math.max(y, headHeight())) ?? visibleItems().at(-1);
  const streams = item && other ? streamsBetween(item, other) : [];
  // It is only drawn until the drag ends, which is when the panels hear of it.
  change({ range: { from: ts < here ? ts : here, to: ts < here ? here : ts, streams } }, 'picture');
}

canvas.addEventListener('pointerdown', (event) => {
  const { offsetX: x, offsetY: y } = event;
  drag = {
    x,
    y,
    ts: timeAt(x),
    item: itemAt(y),
    pans: event.button > 0 || event.shiftKey || event.pointerType === 'touch',
    moved: false,
  };
  canvas.setPointerCapture(event.pointerId);
});

canvas.addEventListener('pointermove', (event) => {
  const { offsetX: x, offsetY: y } = event;
  place = Math.max(0, Math.min(x / size.width, 1));
  if (drag) drag.moved ||= Math.hypot(x - drag.x, y - drag.y) > SLACK;
  const hit = drag?.moved ? undefined : hitAt(x, y);
  hover(event, hit);
  canvas.style.cursor = drag?.moved
    ? drag.pans
      ? 'grabbing'
      : 'col-resize'
    : hit
      ? 'pointer'
      : '';
  if (!drag?.moved) return;
  if (!drag.pans) return selectRange(drag, x, y);
  pan((drag.x - x) / size.width);
  scrollBy(drag.y - y);
  Object.assign(drag, { x, y });
});

canvas.addEventListener('pointerup', (event) => {
  if (drag && !drag.moved && event.button === 0) lastClick = click(event.offsetX, event.offsetY);
  else if (drag?.moved && !drag.pans)
    change(
      {
        selected: null,
        tab: ['flame', 'logs'].includes(state.tab)
          ? state.tab
          : state.catalog.zones
            ? 'table'
            : 'flame',
      },
      'selected',
      'range',
      'tab',
    );
  drag = null;
});

canvas.onpointercancel = () => (drag = null);
canvas.addEventListener('pointerleave', (event) => hover(event));
canvas.ondblclick = () => lastClick.then(() => state.selected && zoomToSelection());
canvas.addEventListener('contextmenu', (event) => event.preventDefault());

canvas.addEventListener('wheel', (event) => {
  event.preventDefault();
  hover(event);
  const { deltaX, deltaY } = event;
  if (event.altKey) scrollBy(deltaY);
  else if (event.shiftKey || Math.abs(deltaX) > Math.abs(deltaY))
    pan((deltaX || deltaY) / size.width);
  // A pinch comes as Ctrl and small steps.
  else
    zoom(
      Math.exp(deltaY / (event.ctrlKey && Math.abs(deltaY) < 30 ? 100 : 400)),
      event.offsetX / size.width,
    );
});
