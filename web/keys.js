// The keyboard, and the header's buttons that do the same. index.html lists the keys.
import { find } from './dom.js';
import { clearSelection, pan, showAll, stepFrame, zoom, zoomToSelection } from './navigate.js';
import { togglePanel } from './panels/panel.js';
import { findNext, focusSearch } from './search.js';
import { change, on, state } from './state.js';
import { flipTheme } from './theme.js';
import { pointerPlace } from './timeline/mouse.js';
import { scrollBy } from './timeline/rows.js';

const FIRST_STEP_SECONDS = 0.06;

const list = find('keys', HTMLDialogElement);
const arrows = find('arrows', HTMLButtonElement);
const flipArrows = () => change({ arrows: !state.arrows }, 'arrows');
const flipList = () => (list.open ? list.close() : list.showModal());

/** What goes on while a key is held. By its place, so any layout has them. @type {Record<string, (seconds: number) => void>} */
const MOTIONS = {
  KeyW: (seconds) => zoom(Math.exp(-4 * seconds), pointerPlace()),
  KeyS: (seconds) => zoom(Math.exp(4 * seconds), pointerPlace()),
  KeyA: (seconds) => pan(-1.2 * seconds),
  KeyD: (seconds) => pan(1.2 * seconds),
  ArrowLeft: (seconds) => pan(-1.2 * seconds),
  ArrowRight: (seconds) => pan(1.2 * seconds),
  ArrowUp: (seconds) => scrollBy(-900 * seconds),
  ArrowDown: (seconds) => scrollBy(900 * seconds),
};

/** @type {Record<string, () => unknown>} */
const ACTIONS = {
  '?': flipList,
  '/': focusSearch,
  '[': () => stepFrame(-1),
  ']': () => stepFrame(1),
  n: () => findNext(false),
  N: () => findNext(true),
  e: flipArrows,
  f: zoomToSelection,
  q: togglePanel,
  t: flipTheme,
  Home: showAll,
  Escape: () => (list.open ? list.close() : clearSelection()),
};

/** @type {Set<string>} */
const held = new Set();
let isMoving = false;

/** @param {number} before */
function keepMoving(before) {
  isMoving = held.size > 0;
  if (!isMoving) return;
  requestAnimationFrame(() => {
    const now = performance.now();
    for (const code of held) MOTIONS[code](Math.min((now - before) / 1000, 0.1));
    keepMoving(now);
  });
}

addEventListener('keydown', (event) => {
  const { target, code, key } = event;
  if (target instanceof HTMLInputElement || target instanceof HTMLTextAreaElement) {
    if (key === 'Escape') target.blur();
    return;
  }
  if (key.startsWith('Arrow') && target instanceof Element && target.closest('#pages, select'))
    return;
  // AltGr, which some layouts need for brackets, comes as Ctrl and Alt.
  if (event.ctrlKey !== event.altKey || event.metaKey || !(MOTIONS[code] || ACTIONS[key])) return;
  event.preventDefault();
  if (!MOTIONS[code]) return void ACTIONS[key]();
  if (!held.has(code)) MOTIONS[code](FIRST_STEP_SECONDS);
  held.add(code);
  if (!isMoving) keepMoving(performance.now());
});
addEventListener('keyup', (event) => held.delete(event.code));
addEventListener('blur', () => held.clear());

arrows.onclick = flipArrows;
list.onclick = find('help', HTMLButtonElement).onclick = flipList;
find('theme', HTMLButtonElement).onclick = flipTheme;
on(['arrows'], () => (arrows.ariaPressed = String(state.arrows)));
