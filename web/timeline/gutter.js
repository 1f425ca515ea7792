// The tracks' names, and the scroll bar. Only what is on the screen has elements.
/** @import { Item } from './rows.js' */
import { button, eachFrame, fill, find, make, onDrag } from '../dom.js';
import { counted } from '../format.js';
import { change, on, state } from '../state.js';
import {
  size,
  depthOf,
  flip,
  headHeight,
  scrollBy,
  scrolledHeight,
  scrolledTop,
  scrollTo,
  scrollTop,
  topOf,
  visibleItems,
} from './rows.js';

const filter = find('filter', HTMLInputElement);
const lists = [find('pinned', HTMLElement), find('scrolled', HTMLElement)];
const bar = find('scrollbar', HTMLElement);
/** By all that they show, so that one is kept while it is being clicked. @type {Map<string, HTMLElement>} */
let elements = new Map();
let barTop = 0;

/** @param {string} key */
function flipPin(key) {
  const others = state.pinned.filter((one) => one !== key);
  change({ pinned: others.length < state.pinned.length ? others : [...others, key] }, 'rows');
}

/** @param {Item} item */
const canFold = ({ row, key, folded }) =>
  !row || folded || key[0] === 'n' || depthOf(key) > 1 || row.streams.at(-1) !== key;

/** @param {Item} item */
function nameplate(item) {
  const { key, row, group } = item,
    { name, id } = row ?? group;
  const fold = button('fold', '', () => flip(key));
  Object.assign(fold, {
    ariaExpanded: String(!item.folded),
    ariaLabel: 'Fold',
    disabled: !canFold(item),
  });
  const pin = button('pin', '', () => flipPin(key));
  Object.assign(pin, {
    ariaPressed: String(state.pinned.includes(key)),
    ariaLabel: 'Pin',
    title: state.pinned.includes(key) ? 'Unpin' : 'Pin to the top',
  });
  const note = id !== undefined && make('span', 'faint', String(id));
  // Of a program's path, only the end tells it from the others.
  const element = make(
    'div',
    row ? 'row' : 'group',
    fold,
    make('span', 'name', name.replace(/^\/\S*\//, '')),
    note,
    row && pin,
  );
  element.title = row
    ? `${name}\n${group.name}`
    : `${name}\n${counted(group.rows.length, 'track')}`;
  element.onclick = () => void (canFold(item) && flip(key));
  return element;
}

const draw = eachFrame(() => {
  const tops = [headHeight(), scrolledTop(), size.height],
    before = elements,
    items = visibleItems();
  elements = new Map();
  lists.forEach((list, i) => {
    const plates = items
      .filter((item) => item.pinned === !i)
      .map((item) => {
        const look = [
          item.key,
          item.folded,
          state.pinned.includes(item.key),
          canFold(item),
          (item.row ?? item.group).name,
        ].join();
        const element = before.get(look) ?? nameplate(item);
        elements.set(look, element);
        Object.assign(element.style, {
          top: `${topOf(item) - tops[i]}px`,
          height: `${item.height}px`,
        });
        // The name of a tall track stays in sight.
        element.style.paddingTop = `${Math.max(0, Math.min(tops[i] - topOf(item), item.height - 24))}px`;
        return element;
      });
    Object.assign(list.style, { top: `${tops[i]}px`, height: `${tops[i + 1] - tops[i]}px` });
    if (
      plates.length !== list.children.length ||
      plates.some((plate, at) => plate !== list.children[at])
    )
      fill(list, ...plates);
  });
  filter.style.marginTop = `${(headHeight() - 22) / 2}px`;
  bar.style.marginTop = `${scrolledTop()}px`;
  /** @type {HTMLElement} */ (bar.firstElementChild).style.height = `${scrolledHeight()}px`;
  bar.scrollTop = scrollTop();
  barTop = bar.scrollTop;
});

bar.onscroll = () => void (bar.scrollTop !== barTop && scrollTo((barTop = bar.scrollTop)));
find('gutter', HTMLElement).onwheel = (event) => {
  event.preventDefault();
  scrollBy(event.deltaY);
};
onDrag(find('divider', HTMLElement), ({ clientX }) =>
  document.body.style.setProperty(
    '--gutter',
    `${Math.max(100, Math.min(clientX, innerWidth / 2))}px`,
  ),
);
filter.oninput = () => change({ filter: filter.value, scroll: 0 }, 'rows');
on(['text'], () => (filter.value = state.filter));
on(['rows', 'view'], draw);
