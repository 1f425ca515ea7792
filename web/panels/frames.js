// Why a frame was slow; or, until one is chosen, what all the hitches come to.
/** @import { Answers, Verdict } from '../answers.js' */
import { Job } from '../api.js';
import { button, fill, make, meter, table } from '../dom.js';
import { count, counted, duration } from '../format.js';
import { closeVerdict, showFrame, stepFrame, zoomTo } from '../navigate.js';
import { state } from '../state.js';
import { isHitch } from '../strip.js';
import { hint, moment } from './page.js';

const job = new Job();
let shown = state.verdict;

/** @param {Verdict} verdict */
function headline({ name, number, unfinished, dur, compared, excess }) {
  const took = `${name ?? `Frame ${number}`} ${unfinished ? 'has no end, but took at least' : 'took'} ${duration(dur)}`;
  if (!compared) return `${took}; there is no other to compare it with.`;
  return excess
    ? `${took}, ${duration(Math.abs(excess))} ${excess > 0 ? 'more' : 'less'} than usual.`
    : `${took}, as usual.`;
}

/** @param {Verdict} verdict */
function causes(verdict) {
  const { excess, rest } = verdict;
  /** @type {import('../dom.js').TableLine[]} */
  const lines = verdict.causes.map((cause) => ({
    cells: [meter(duration(cause.excess), cause.excess / excess), cause.text],
    act: () => cause.chain.slice(-1).forEach(({ ts, dur }) => zoomTo(ts, dur)),
  }));
  const others = !lines.length
    ? 'in many small differences'
    : rest > 0
      ? 'in all else'
      : 'in all else, which took less than usual';
  if (Math.abs(rest) > Math.abs(excess) / 1000)
    lines.push({ cells: [meter(duration(rest), rest / excess), others], classes: 'faint' });
  return lines.length > 0 && table(['extra', 'cause'], ['number', 'prose'], lines);
}

/** @param {Verdict} verdict */
function evidence({ evidence: lines }) {
  return (
    lines.length > 0 &&
    table(
      ['where', 'extra', 'took', 'usually', 'calls', 'usually'],
      ['name', 'number', 'number', 'number', 'number', 'number'],
      lines.map(({ depth, text, dur, usual, calls, usualCalls }) => ({
        cells: [
          Object.assign(make('span', '', '\u2003'.repeat(depth) + text), { title: text }),
          duration(dur - usual),
          duration(dur),
          usual ? duration(usual) : '',
          calls < 0 ? '' : count(calls),
          calls < 0 || usualCalls < 0.5 ? '' : count(Math.round(usualCalls)),
        ],
      })),
    )
  );
}

/** @param {HTMLElement} body @param {Verdict} verdict */
function showVerdict(body, verdict) {
  const [running, runnable, blocked, other] = verdict.activities.map(duration);
  const isFrame = verdict.name === undefined;
  fill(
    body,
    make(
      'div',
      'bar',
      make('h2', '', headline(verdict)),
      isFrame && button('', '‹ Previous', () => stepFrame(-1)),
      isFrame && button('', 'Next ›', () => stepFrame(1)),
      button('', 'Close', closeVerdict),
    ),
    make(
      'div',
      'columns',
      make(
        'div',
        '',
        causes(verdict),
        Boolean(verdict.activities[0] || verdict.activities[1]) &&
          hint(
            `The extra time by state: running ${running}, ready with no CPU ${runnable}, blocked ${blocked}, other ${other}.`,
          ),
        ...verdict.advice.map(hint),
      ),
      make('div', '', evidence(verdict)),
    ),
  );
}

/** @param {HTMLElement} body @param {Answers['hitches']} hitches */
function showHitches(body, { groups, worst, explained, advice }) {
  const facts = state.catalog.frames;
  if (!facts) return;
  const title = facts.hitches
    ? `${count(facts.hitches)} of ${counted(facts.count, 'frame')} took over ${duration(facts.budget)}.`
    : `No hitches: no frame is over ${duration(facts.budget)}.`;
  fill(
    body,
    make('div', 'bar', make('h2', '', title)),
    make(
      'div',
      'columns wide-first',
      make(
        'div',
        '',
        groups.length > 0 &&
          table(
            ['time lost', 'hitches', 'cause'],
            ['number', 'number', 'prose'],
            groups.map((group) => ({
              cells: [
                meter(duration(group.lost), group.lost / groups[0].lost),
                count(group.count),
                group.text,
              ],
              act: () => showFrame(group.worst),
            })),
          ),
        explained < facts.hitches &&
          hint(
            `These are the causes of the longest ${count(explained)}; tickline why --all has the rest.`,
          ),
        hint('Click any frame, here or above, to see where its time went.'),
        ...advice.map(hint),
      ),
      make(
        'div',
        '',
        table(
          ['longest frames', 'at', 'took'],
          ['word', 'number', 'number'],
          worst.map((frame) => ({
            cells: [
              `Frame ${frame.number}`,
              moment(frame.ts, 3),
              make('span', isHitch(frame) ? 'alert' : '', duration(frame.dur)),
            ],
            act: () => showFrame(frame),
          })),
        ),
      ),
    ),
  );
}

/** @type {import('./page.js').Page} */
export const framesPage = {
  id: 'frames',
  title: 'Why',
  topics: ['verdict', 'catalog'],
  job,
  async render(body) {
    job.cancel();
    if (shown !== state.verdict) body.scrollTop = 0;
    shown = state.verdict;
    if (state.verdict) showVerdict(body, state.verdict);
    else if (state.catalog.frames) showHitches(body, await job.ask('hitches'));
    else
      fill(
        body,
        hint(
          'This trace has no frames; --frame-zone NAME treats a zone as the frame. Click a zone to ask why it was slow, or drag to select a range.',
        ),
      );
  },
};
