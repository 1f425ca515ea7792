// The zones of a range, by name.
import { Job } from '../api.js';
import { button, fill, make, meter, table } from '../dom.js';
import { count, counted, duration } from '../format.js';
import { goTo, selecting } from '../navigate.js';
import { state } from '../state.js';
import { hint, scope } from './page.js';

const COLUMNS = ['self', 'total', 'count', 'mean', 'p50', 'p99', 'max', 'zone'];
/** As tickline numbers them. */
const ORDERS = ['self', 'total', 'count', 'mean', 'max', 'p50', 'p99', 'zone'];

const job = new Job();
let column = 'self',
  isReversed = false;

/** @param {string} key @param {() => void} again */
function heading(key, again) {
  const arrow = key !== column ? '' : isReversed === (key === 'zone') ? ' ↓' : ' ↑';
  return button('sort', key + arrow, () => {
    [column, isReversed] = [key, key === column && !isReversed];
    again();
  });
}

/** @type {import('./page.js').Page} */
export const tablePage = {
  id: 'table',
  title: 'Table',
  topics: ['range', 'verdict'],
  job,
  isOfUse: () => state.catalog.zones > 0,
  async render(body, again) {
    const { times, streams, words } = scope();
    const order = { order: ORDERS.indexOf(column), reversed: isReversed ? 1 : undefined };
    const { rows, names, sorted, zones, unfinished } = await job.ask(
      'table',
      { ...times, ...order },
      streams,
    );
    const most = Math.max(...rows.map((row) => row.self));
    const notes = [
      names > rows.length && `the first ${count(rows.length)} of ${count(names)} names`,
      names > sorted && `from the ${count(sorted)} with most self time`,
      'from' in times && 'self and total stop at its edges',
      unfinished > 0 && `${count(unfinished)} with no end are not measured`,
    ];
    const lines = rows.map((row) => ({
      cells: [
        meter(duration(row.self), row.self / most),
        duration(row.total),
        count(row.count),
        ...[row.mean, row.p50, row.p99, row.max].map(duration),
        make('span', '', row.name, row.place && make('span', 'faint', ` ${row.place}`)),
      ],
      act: async () =>
        goTo(
          (
            await selecting.ask(
              'longest',
              { ...times, name: row.nameId, place: row.placeId },
              streams,
            )
          ).found,
        ),
    }));
    const classes = COLUMNS.map((key) => (key === 'zone' ? 'name' : 'number'));
    const title = make('h2', '', `${counted(zones, 'zone')} in ${words}`);
    fill(
      body,
      make('div', 'bar', title, make('span', 'faint', notes.filter(Boolean).join('; '))),
      rows.length
        ? table(
            COLUMNS.map((key) => heading(key, again)),
            classes,
            lines,
          )
        : hint('Drag across the tracks, or along the ruler for all of them.'),
    );
    body.scrollTop = 0;
  },
};
