// The tip under the pointer: at once what the picture knows, and after a moment the rest.
/** @import { Hit } from './hits.js' */
import { Job } from '../api.js';
import { afterPause, showTip } from '../dom.js';
import { duration } from '../format.js';

const MOST_FIELDS = 8;
const MOST_CHARACTERS = 200;

const job = new Job();
/** @type {{event: MouseEvent, hit?: Hit, key: string, more: string[]} | undefined} */
let shown;

const show = () => shown && showTip(shown.event, [...(shown.hit?.tip ?? []), ...shown.more]);

const fetchMore = afterPause(120, async () => {
  const { hit, key, more } = shown ?? {};
  if (!hit?.isOne || more?.length) return;
  const { found } = await job.ask('pick', hit.pick);
  if (!found || !shown || shown.key !== key) return;
  const { self = -1, dur, fields, args } = found;
  shown.more = [
    ...(self >= 0 && self < dur ? [['self', duration(self)]] : []),
    ...fields.filter(([name]) => name !== 'track'),
    ...args,
  ]
    .slice(0, MOST_FIELDS)
    .map((pair) => pair.join(': ').slice(0, MOST_CHARACTERS));
  show();
});

/** @param {MouseEvent} event @param {Hit} [hit] none hides it */
export function hover(event, hit) {
  const key = Object.values(hit?.pick ?? {}).join();
  shown = { event, hit, key, more: shown?.key === key ? shown.more : [] };
  show();
  fetchMore();
}
