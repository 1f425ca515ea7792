// The panel under the timeline. A page is brought up to date only while it can be seen.
import { button, fill, find, make, onDrag } from '../dom.js';
import { change, on, state } from '../state.js';
import { flamePage } from './flame.js';
import { framesPage } from './frames.js';
import { logsPage } from './logs.js';
import { lossesPage } from './losses.js';
import { selectionPage } from './selection.js';
import { sqlPage } from './sql.js';
import { tablePage } from './table.js';

const LEAST_HEIGHT = 80;

const panel = find('panel', HTMLElement),
  tabs = find('tabs', HTMLElement);
const pages = [framesPage, selectionPage, tablePage, flamePage, logsPage, sqlPage, lossesPage].map(
  (page) => ({
    page,
    body: make('div', `page ${page.id}`),
    tab: button('', page.title, () => change({ tab: page.id }, 'tab')),
    isStale: true,
    isBehind: false,
    rendering: 0,
  }),
);

/** @param {(typeof pages)[number]} entry */
async function render(entry) {
  const { body, page } = entry,
    mine = ++entry.rendering;
  entry.isStale = entry.isBehind = false;
  body.ariaBusy = 'true';
  try {
    await page.render(body, () => spoil(entry));
  } catch (error) {
    fill(body, make('p', 'hint alert', error instanceof Error ? error.message : String(error)));
  }
  if (mine !== entry.rendering) return;
  body.ariaBusy = 'false';
  if (entry.isBehind) spoil(entry);
}

/** @param {(typeof pages)[number]} entry */
function spoil(entry) {
  entry.isStale = true;
  queueMicrotask(update);
}

function update() {
  for (const entry of pages) {
    const isChosen = entry.page.id === state.tab,
      isShown = isChosen && !panel.classList.contains('shut');
    entry.tab.ariaSelected = String(isChosen);
    entry.tab.hidden = !isChosen && entry.page.isOfUse?.() === false;
    entry.body.hidden = !isChosen;
    if (isShown && entry.isStale && state.catalog.generation) render(entry);
    if (isShown || entry.body.ariaBusy !== 'true') continue;
    entry.page.job?.cancel();
    entry.isStale = true;
    entry.body.ariaBusy = 'false';
  }
}

export function togglePanel() {
  panel.classList.toggle('shut');
  update();
}

for (const entry of pages) {
  entry.tab.role = 'tab';
  for (const topic of entry.page.topics)
    on([topic], () => {
      // A recording that grows must not keep a slow answer from ever coming.
      if (topic === 'catalog' && entry.body.ariaBusy === 'true') entry.isBehind = true;
      else spoil(entry);
    });
}
on(['catalog'], () => queueMicrotask(update));
on(['tab'], () => {
  panel.classList.remove('shut');
  queueMicrotask(update);
});
fill(tabs, ...pages.map(({ tab }) => tab));
fill(find('pages', HTMLElement), ...pages.map(({ body }) => body));

// The row of tabs is also the handle that resizes the panel.
onDrag(
  tabs,
  ({ clientY }) =>
    (panel.style.height = `${Math.max(innerHeight - clientY + tabs.offsetHeight / 2, LEAST_HEIGHT)}px`),
);
tabs.addEventListener('dblclick', (event) => void (event.target === tabs && togglePanel()));
