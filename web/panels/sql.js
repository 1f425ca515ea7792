// A query, whose rows lead to their slices or their times.
/** @import { SqlValue } from '../answers.js' */
import { Job } from '../api.js';
import { button, fill, make, table } from '../dom.js';
import { count, counted, duration } from '../format.js';
import { bringIntoView, goTo, selecting } from '../navigate.js';
import { change, state } from '../state.js';

const EXAMPLE = 'select id, name, ts, dur from slice order by dur desc limit 20';

const job = new Job();
const input = Object.assign(make('textarea', 'code'), {
  placeholder: EXAMPLE,
  ariaLabel: 'SQL',
  spellcheck: false,
});
const status = make(
  'span',
  'faint status',
  'Ctrl+Enter runs it. A row with a slice’s id, or a ts, leads there.',
);
const result = make('div', 'result');
const runner = button('primary', 'Run', run);
const canceller = Object.assign(
  button('', 'Cancel', () => {
    job.cancel();
    finish('Cancelled.');
  }),
  { hidden: true },
);

/** @param {string} text */
function finish(text, isError = false) {
  Object.assign(status, { textContent: text, className: `status ${isError ? 'alert' : 'faint'}` });
  canceller.hidden = true;
}

/** @param {string} query @param {string[]} columns @param {SqlValue[]} row */
function leadOf(query, columns, row) {
  /** @param {string} name */
  const whole = (name) => {
    const value = row[columns.indexOf(name)];
    return Array.isArray(value) && /^-?\d+$/.test(value[0]) ? value[0] : undefined;
  };
  const named = whole('slice_id') ?? whole('slice_in') ?? whole('slice_out');
  const id = named ?? (/\b(thread_)?slice\b/i.test(query) ? whole('id') : undefined),
    ts = whole('ts');
  if (id === undefined && ts === undefined) return undefined;
  return async () => {
    const { found } = id === undefined ? {} : await selecting.ask('slice', { id });
    // A bare `id` may be another table's, which its time or name gives away.
    const name = row[columns.indexOf('name')];
    const isSlice = ts
      ? found?.ts === ts
      : name === undefined
        ? !/\bjoin\b/i.test(query)
        : found?.name === name;
    if (found && (named || isSlice)) goTo(found);
    else if (ts) bringIntoView(ts, Math.max(Number(whole('dur') ?? 0), 0));
  };
}

async function run() {
  const query = (input.value ||= EXAMPLE),
    start = performance.now();
  change({ sql: query }, 'text');
  finish('Running…');
  canceller.hidden = false;
  try {
    const { columns, rows, more } = await job.ask('sql', {}, query);
    finish(
      `${more ? `The first ${count(rows.length)} rows` : counted(rows.length, 'row')}, in ${duration((performance.now() - start) * 1e6)}`,
    );
    fill(
      result,
      table(
        columns,
        columns.map((_, i) => (rows.some((row) => Array.isArray(row[i])) ? 'number' : 'word')),
        rows.map((row) => ({
          cells: row.map((value) =>
            value === null ? make('span', 'faint', 'NULL') : String(value),
          ),
          act: leadOf(query, columns, row),
        })),
      ),
    );
  } catch (error) {
    finish(error instanceof Error ? error.message : String(error), true);
    fill(result);
  }
}

input.addEventListener(
  'keydown',
  (event) => void (event.key === 'Enter' && (event.ctrlKey || event.metaKey) && run()),
);
input.oninput = () => change({ sql: input.value }, 'text');

/** A query in the address is shown, but never run unasked. @type {import('./page.js').Page} */
export const sqlPage = {
  id: 'sql',
  title: 'SQL',
  topics: ['text'],
  render(body) {
    if (input.value !== state.sql) input.value = state.sql;
    if (!body.contains(input))
      fill(
        body,
        make('div', 'editor', input, make('div', 'bar', runner, canceller, status)),
        result,
      );
  },
};
