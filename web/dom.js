// Makes elements. Text only ever goes in as text.

/** @typedef {Node | string | null | undefined | false} Child */

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
export function find(id, type) {
  const element = document.getElementById(id);
  if (!(element instanceof type)) throw new Error(`the page has no ${id}`);
  return element;
}

/** @param {Element} parent @param {Child[]} children */
export function fill(parent, ...children) {
  parent.replaceChildren(...children.flatMap((child) => child || []));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} classes
 * @param {Child[]} children
 */
export function make(tag, classes, ...children) {
  const element = document.createElement(tag);
  if (classes) element.className = classes;
  fill(element, ...children);
  return element;
}

/** @param {string} classes @param {string} label @param {() => void} act */
export function button(classes, label, act) {
  const element = make('button', classes, label);
  element.onclick = (event) => {
    event.stopPropagation();
    act();
  };
  return element;
}

/**
 * @typedef {object} TableLine
 * @property {Child[]} cells
 * @property {() => void} [act] for a click
 * @property {string} [classes]
 */

/**
 * @param {Child[]} headers
 * @param {string[]} classes by column
 * @param {TableLine[]} lines
 */
export function table(headers, classes, lines) {
  const body = make('tbody', '');
  for (const { cells, act, classes: own } of lines) {
    const line = make('tr', own ?? '', ...cells.map((cell, i) => make('td', classes[i], cell)));
    body.append(line);
    if (!act) continue;
    line.tabIndex = 0;
    line.onclick = () => {
      body.querySelector('.chosen')?.classList.remove('chosen');
      line.classList.add('chosen');
      act();
    };
    line.onkeydown = (event) => void (event.key === 'Enter' && line.click());
  }
  const head = make('tr', '', ...headers.map((header, i) => make('th', classes[i], header)));
  return make('table', '', make('thead', '', head), body);
}

/** @param {[string, Child][]} pairs */
export function fields(pairs) {
  return make(
    'dl',
    'fields',
    ...pairs.flatMap(([key, value]) => [make('dt', '', key), make('dd', '', value)]),
  );
}

/** A label over a bar. @param {string} label @param {number} share from 0 to 1 */
export function meter(label, share) {
  const element = make('span', 'meter', label);
  element.style.setProperty('--share', `${Math.max(0, Math.min(share || 0, 1)) * 100}%`);
  return element;
}

/**
 * Fits a canvas to its box, and clears it. Drawing is then in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 */
export function pen(canvas) {
  const width = Math.round(canvas.clientWidth * devicePixelRatio);
  const height = Math.round(canvas.clientHeight * devicePixelRatio);
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, canvas.clientWidth, canvas.clientHeight);
  context.font = '11px system-ui, sans-serif';
  context.textBaseline = 'middle';
  return context;
}

/** Calls `work` at most once a frame, however often the result is called. @param {() => void} work */
export function eachFrame(work) {
  let waiting = false;
  return () => {
    if (waiting) return;
    waiting = true;
    requestAnimationFrame(() => {
      waiting = false;
      work();
    });
  };
}

/** Calls `work` once the calls have paused. @param {number} ms @param {() => void} work */
export function afterPause(ms, work) {
  let timer = 0;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(work, ms);
  };
}

/** @param {MouseEvent} event @param {string[]} lines of which the first is the heading; none hides it */
export function showTip(event, lines) {
  const tip = find('tip', HTMLElement);
  tip.hidden = !lines.length;
  fill(tip, ...lines.map((line) => make('div', '', line)));
  const left = Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 8);
  const below = event.clientY + 18;
  const top = below + tip.offsetHeight < innerHeight ? below : event.clientY - tip.offsetHeight - 8;
  tip.style.translate = `${left}px ${top}px`;
}

/** For a drag that begins on the element itself. @param {HTMLElement} handle @param {(event: PointerEvent) => void} move */
export function onDrag(handle, move) {
  handle.onpointerdown = ({ target, pointerId }) =>
    void (target === handle && handle.setPointerCapture(pointerId));
  handle.onpointermove = (event) => void (handle.hasPointerCapture(event.pointerId) && move(event));
}
