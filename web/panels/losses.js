// What the source lost, which the header tells of too.
import { Job } from '../api.js';
import { fill, find, table } from '../dom.js';
import { count, counted } from '../format.js';
import { change, on } from '../state.js';
import { hint } from './page.js';

const badge = find('lost', HTMLButtonElement);
const job = new Job();

/** Damage is found as the trace is read, so this is asked again each time. */
async function load() {
  const { losses } = await job.ask('losses');
  badge.hidden = !losses.length;
  badge.textContent = counted(losses.length, 'warning');
  return losses;
}

badge.onclick = () => change({ tab: 'losses' }, 'tab');
on(['catalog'], load);

/** @type {import('./page.js').Page} */
export const lossesPage = {
  id: 'losses',
  title: 'Warnings',
  topics: ['catalog', 'tab'],
  isOfUse: () => !badge.hidden,
  async render(body) {
    const lines = (await load()).map((loss) => ({
      cells: [count(loss.count), loss.description, loss.detail, loss.name],
    }));
    fill(
      body,
      lines.length > 0 &&
        table(
          ['count', 'what', 'the first', 'in stats'],
          ['number', 'prose', 'prose', 'word code'],
          lines,
        ),
      hint(
        lines.length
          ? 'Where the source says when it lost data, the ruler has a red mark.'
          : 'Nothing was lost.',
      ),
    );
  },
};
