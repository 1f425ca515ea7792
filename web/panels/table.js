// The zones of a range, by name.
/** @import { TableRow } from '../answers.js' */
import { Job } from '../api.js';
import { button, fill, make, meter, table } from '../dom.js';
import { count, counted, duration } from '../format.js';
import { searchFor } from '../search.js';
import { change, state } from '../state.js';
import { hint, scope } from './page.js';

const COLUMNS = /** @type {const} */ ([
  'self',
  'total',
  'count',
  'mean',
  'p50',
  'p99',
  'max',
  'name',
]);
/** Those by which tickline picks the rows, where there are too many to send. @type {string[]} */
const ORDERS = ['self', 'total', 'count', 'mean', 'max'];

const job = new Job();
/** @type {(typeof COLUMNS)[number]} */
let column = 'self';
let isReversed = false,
  order = 0;

/** @param {TableRow} a @param {TableRow} b */
function compare(a, b) {
  return (
    (column === 'name' ? a.name.localeCompare(b.name) : b[column] - a[column]) *
    (isReversed ? -1 : 1)
  );
}

/** @param {typeof column} key */
function heading(key) {
  const arrow = key !== column ? '' : isReversed === (key === 'name') ? ' ↓' : ' ↑';
  return button('sort', (key === 'name' ? 'zone' : key) + arrow, () => {
    [column, isReversed] = [key, key === column && !isReversed];
    if (ORDERS.includes(key)) order = ORDERS.indexOf(key);
    change({}, 'range');
  });
}

/** @type {import('./page.js').Page} */
export const tablePage = {
  id: 'table',
  title: 'Table',
  topics: ['range', 'verdict'],
  job,
  isOfUse: () => state.catalog.zones > 0,
  async render(body) {
    const { times, streams, words } = scope();
    const { rows, names, zones, unfinished } = await job.ask('table', { ...times, order }, streams);
    const most = Math.max(...rows.map((row) => row.self));
    const notes = [
      names > rows.length &&
        `the ${count(rows.length)} of ${count(names)} names with the largest ${ORDERS[order]}`,
      unfinished > 0 && `${count(unfinished)} with no end are not measured`,
    ];
    fill(
      body,
      make(
        'div',
        'bar',
        make('h2', '', `${counted(zones, 'zone')} in ${words}`),
        make('span', 'faint', notes.filter(Boolean).join('; ')),
      ),
      !rows.length
        ? hint('Drag across the tracks, or along the ruler for all of them.')
        : table(
            COLUMNS.map(heading),
            COLUMNS.map((key) => (key === 'name' ? key : 'number')),
            rows.sort(compare).map((row) => ({
              cells: [
                meter(duration(row.self), row.self / most),
                duration(row.total),
                count(row.count),
                ...[row.mean, row.p50, row.p99, row.max].map(duration),
                make('span', '', row.name, row.place && make('span', 'faint', ` ${row.place}`)),
              ],
              act: () => searchFor(row.name.slice(0, 200)),
            })),
          ),
    );
  },
};
