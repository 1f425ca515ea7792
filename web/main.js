// Waits for the trace, shows it, and keeps up with it if it grows.
/** @import { Status } from './answers.js' */
import { framesInAddress, restore } from './address.js';
import { ask, Refusal, Silence } from './api.js';
import { find } from './dom.js';
import { counted, duration } from './format.js';
import './keys.js';
import { setView, showAll } from './navigate.js';
import { change, on, plus, state } from './state.js';
import './strip.js';
import './timeline/gutter.js';
import './timeline/timeline.js';

const FOLLOWED_SPAN = 3e9;

const follow = find('follow', HTMLButtonElement);
const notice = find('notice', HTMLElement);
let title = '',
  followedSpan = FOLLOWED_SPAN;

/** @param {unknown} error */
function complain(error) {
  const text = error instanceof Error ? error.message : String(error);
  if (document.body.classList.contains('waiting')) {
    find('news', HTMLElement).textContent = text;
    find('progress', HTMLElement).hidden = true;
  } else {
    Object.assign(notice, { textContent: text, hidden: false });
  }
}

/** @param {Status} status */
function showProgress({ news, done, total }) {
  const bar = find('progress', HTMLProgressElement);
  const megabytes = done
    ? `: ${Math.round(done / 1e6)}${total > 0 ? ` of ${Math.round(total / 1e6)}` : ''} MB`
    : '';
  find('news', HTMLElement).textContent = news + megabytes;
  bar.hidden = false;
  if (total > 0) bar.value = done / total;
}

const showNewest = () => setView(plus(state.catalog.end, 0), followedSpan, true);

/** @param {string} ofTitle */
async function showCatalog(ofTitle) {
  if (!state.catalog.generation) change(framesInAddress());
  const catalog = await ask('catalog');
  const isFirst = !state.catalog.generation,
    isAnother = !isFirst && ofTitle !== title;
  title = find('title', HTMLElement).textContent = ofTitle;
  document.title = `${title} · tickline`;
  document.body.classList.remove('waiting');
  if (isAnother)
    change(
      { selected: null, verdict: null, subject: {}, range: null, follow: true },
      'selected',
      'verdict',
      'range',
    );
  change({ catalog }, 'catalog', 'rows');
  find('facts', HTMLElement).textContent = [
    duration(Number(BigInt(catalog.end) - BigInt(catalog.start))),
    catalog.narrowed && 'part of a trace',
    catalog.zones && counted(catalog.zones, 'zone'),
    catalog.samples && counted(catalog.samples, 'sample'),
  ]
    .filter(Boolean)
    .join(' · ');
  follow.hidden = !catalog.live;
  if (isFirst) restore();
  if (state.follow) (catalog.live ? showNewest : showAll)();
}

/** Goes on through a silence, since a tunnel may come back. */
async function watch() {
  for (let wasSilent = false; ;) {
    try {
      const status = await ask('status');
      if (status.failed) throw new Refusal(status.news);
      if (wasSilent) [notice.hidden, wasSilent] = [true, false];
      if (!status.generation) showProgress(status);
      else if (status.generation > state.catalog.generation) await showCatalog(status.title);
    } catch (error) {
      if (!(error instanceof Silence)) throw error;
      if (!wasSilent) complain(error);
      wasSilent = true;
    }
    const pause = wasSilent
      ? 1000
      : !state.catalog.generation
        ? 50
        : state.catalog.live
          ? 200
          : 1000;
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
}

follow.onclick = () => {
  followedSpan = Math.max(state.span, FOLLOWED_SPAN);
  if (state.follow) setView(state.from, state.span);
  else showNewest();
};
on(['frames'], () => showCatalog(title));
notice.onclick = () => (notice.hidden = true);
on(['view'], () => (follow.ariaPressed = String(state.follow)));
addEventListener('unhandledrejection', (event) => {
  if (event.reason instanceof Refusal || event.reason instanceof Silence) event.preventDefault();
  complain(event.reason);
});
watch().catch(complain);
