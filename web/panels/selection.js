// The selected zone or row, and a zone's place among all its calls.
/** @import { Found, Histogram } from '../answers.js' */
/** @import { Child } from '../dom.js' */
import { Job } from '../api.js';
import { button, fields, fill, make, showTip } from '../dom.js';
import { count, counted, duration, percent } from '../format.js';
import { goToRow, showVerdict, zoomTo } from '../navigate.js';
import { on, state } from '../state.js';
import { picture } from '../timeline/picture.js';
import { hint, moment } from './page.js';

/** @type {Record<string, string>} */
const TITLES = {
  n: 'Counter value',
  c: 'On a CPU',
  s: 'Thread state',
  p: 'Sample',
  m: 'Sample',
  l: 'Log message',
  e: 'Event',
  x: 'Lost data',
};
const MOST_LINKS = 20;

const job = new Job();
const links = make('div', '');

/** @param {Found} found */
function describe(found) {
  const { parent, stream, self = -1 } = found;
  /** @type {([string, Child] | false | undefined)[]} */
  const pairs = [
    ['start', moment(found.ts, 9)],
    found.unfinished
      ? ['took', `no end; ${stream[0] === 'z' ? 'at least' : 'at most'} ${duration(found.dur)}`]
      : (found.dur > 0 || self >= 0) && ['took', `${duration(found.dur)} (${count(found.dur)} ns)`],
    self >= 0 && ['self', `${duration(self)} (${percent(found.dur ? self / found.dur : 1)})`],
    parent && ['within', button('link', parent.name, () => goToRow(stream, parent.ordinal))],
    ...found.fields,
    ['id', String(found.id)],
    ['ts', found.ts],
  ];
  return fields(pairs.filter((pair) => !!pair));
}

function showLinks() {
  /** @type {[string, Child][]} */
  const pairs = [];
  for (const ends of picture.ownArrows.slice(0, MOST_LINKS))
    ends.forEach(({ stream, ordinal, name }, i) => {
      if (
        stream &&
        ordinal !== undefined &&
        (stream !== state.selected?.stream || ordinal !== state.selected.ordinal)
      )
        pairs.push([
          i ? 'leads to' : 'comes from',
          button('link', name ?? '', () => goToRow(stream, ordinal)),
        ]);
    });
  fill(
    links,
    pairs.length > 0 && make('h3', '', 'Flows'),
    pairs.length > 0 && fields(pairs),
    picture.lacksOwn && hint('It has more arrows than are drawn.'),
  );
}

/** @param {Histogram} histogram @param {Found} found */
function chart({ counts, edges }, found) {
  const tallest = Math.max(...counts);
  const bars = counts.map((calls, i) => {
    const bar = make(
      'div',
      !found.unfinished && found.dur >= edges[i] && found.dur < edges[i + 1] ? 'own' : '',
    );
    // By the root, so that the rare long calls show beside the usual ones.
    bar.style.setProperty(
      '--share',
      calls ? `max(2px, ${100 * Math.sqrt(calls / tallest)}%)` : '0px',
    );
    bar.onpointermove = (event) =>
      showTip(event, [
        counted(calls, 'call'),
        `${duration(edges[i])} to ${duration(edges[i + 1])}`,
      ]);
    bar.onpointerleave = (event) => showTip(event, []);
    return bar;
  });
  const marks = [0, counts.length >> 1, counts.length].map((i) =>
    make('span', '', duration(edges[i])),
  );
  return [make('div', 'histogram', ...bars), make('div', 'axis', ...marks)];
}

/** @param {HTMLElement} place @param {Histogram} histogram @param {Found} found */
function showHistogram(place, histogram, found) {
  const { count: calls, shorter, longest } = histogram;
  if (!calls) return fill(place, hint('No call of this zone has ended.'));
  const rank =
    found.unfinished || calls < 2
      ? ''
      : `; this one is longer than ${percent(shorter / calls)} of them`;
  fill(
    place,
    make('h3', '', counted(calls, 'call') + rank),
    ...chart(histogram, found),
    make(
      'p',
      'figures',
      `total ${duration(histogram.total)} · median ${duration(histogram.p50)} · p90 ${duration(histogram.p90)} · p99 ${duration(histogram.p99)} · `,
      button('link', `longest ${duration(histogram.max)}`, () =>
        goToRow(longest.stream, longest.ordinal),
      ),
    ),
  );
}

/** @type {import('./page.js').Page} */
export const selectionPage = {
  id: 'selection',
  title: 'Selection',
  topics: ['selected'],
  job,
  async render(body) {
    const found = state.selected;
    job.cancel();
    body.scrollTop = 0;
    if (!found) return fill(body, hint('Click a zone, a thread state, a sample or a counter.'));
    const isZone = found.stream[0] === 'z',
      spread = make('div', '', isZone && hint('Measuring all its calls…'));
    showLinks();
    fill(
      body,
      make(
        'div',
        'bar',
        make('h2', '', isZone ? found.name : TITLES[found.stream[0]]),
        button('', 'Zoom to it', () => zoomTo(found.ts, found.dur)),
        isZone &&
          button('', 'Why this long?', () =>
            showVerdict({ stream: found.stream, ordinal: found.ordinal }, found),
          ),
      ),
      make(
        'div',
        'columns',
        make('div', '', describe(found), links),
        found.args.length > 0 && make('div', '', make('h3', '', 'Arguments'), fields(found.args)),
        found.stack &&
          make(
            'div',
            '',
            make('h3', '', 'Stack, innermost first'),
            ...found.stack.map((name) => make('div', 'code', name)),
          ),
        isZone && spread,
      ),
    );
    if (isZone)
      showHistogram(
        spread,
        await job.ask('histogram', { stream: found.stream, ordinal: found.ordinal }),
        found,
      );
  },
};

on(['arrows'], showLinks);
