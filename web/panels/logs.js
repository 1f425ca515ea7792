// The log messages of the range, or else of the view.
import { Job } from '../api.js';
import { afterPause, fill, make, table } from '../dom.js';
import { count, counted } from '../format.js';
import { goToRow } from '../navigate.js';
import { on, plus, state } from '../state.js';
import { severity } from '../theme.js';
import { moment } from './page.js';

const STREAM = 'l0';

const job = new Job();
const input = Object.assign(make('input', ''), {
  type: 'search',
  placeholder: 'Filter messages',
  ariaLabel: 'Filter messages',
  maxLength: 256,
});
const title = make('h2', ''),
  list = make('div', '');

let renderAgain = () => {};
input.oninput = afterPause(80, () => renderAgain());
on(
  ['view'],
  afterPause(80, () => void (state.range || renderAgain())),
);

/** @type {import('./page.js').Page} */
export const logsPage = {
  id: 'logs',
  title: 'Logs',
  topics: ['range'],
  job,
  isOfUse: () => state.catalog.logs > 0,
  async render(body, again) {
    renderAgain = again;
    if (!body.contains(list)) fill(body, make('div', 'bar', title, input), list);
    const { from, to } = state.range ?? { from: state.from, to: plus(state.from, state.span) };
    const { lines, more } = await job.ask('logs', { from, to }, input.value);
    const where = state.range ? 'in the range' : 'in view';
    title.textContent = more
      ? `The first ${count(lines.length)} messages ${where}`
      : `${counted(lines.length, 'message')} ${where}`;
    fill(
      list,
      table(
        ['at', 'level', 'category', 'thread', 'message'],
        ['number', 'word', 'word', 'word', 'prose code'],
        lines.map(({ ordinal, ts, level, category, thread, message }) => ({
          cells: [moment(ts), make('span', severity(level), level), category, thread, message],
          classes:
            state.selected?.stream === STREAM && state.selected.ordinal === ordinal ? 'chosen' : '',
          act: () => goToRow(STREAM, ordinal),
        })),
      ),
    );
  },
};
