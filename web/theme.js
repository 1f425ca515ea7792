// Colours for the canvases. Those of the page are in style.css, and are read from there.
import { change, on, state } from './state.js';

const HUES = [255, 60, 160, 305, 90, 210, 355, 130, 280, 35, 185, 330];
const preference = matchMedia('(prefers-color-scheme: dark)');

export const colors = {
  text: '',
  faint: '',
  line: '',
  grid: '',
  ground: '',
  band: '',
  accent: '',
  alert: '',
  warning: '',
  running: '',
  'zone-text': '',
  dimmed: '',
  bar: '',
  chain: '',
};
/** For each hue: of one zone, and of many that are too thin to tell apart. @type {[string, string][]} */
let fills = [];

const isDark = () => (state.theme ? state.theme === 'dark' : preference.matches);

const swatch = /** @type {CanvasRenderingContext2D} */ (
  document.createElement('canvas').getContext('2d', { willReadFrequently: true })
);

/** As RGB, which a canvas takes many times as fast. @param {number} lightness @param {number} chroma @param {number} hue */
function oklch(lightness, chroma, hue) {
  swatch.fillStyle = `oklch(${lightness} ${chroma} ${hue})`;
  swatch.fillRect(0, 0, 1, 1);
  return `rgb(${swatch.getImageData(0, 0, 1, 1).data.slice(0, 3)})`;
}

function apply() {
  const dark = isDark();
  document.documentElement.dataset.theme = dark ? 'dark' : 'light';
  const style = getComputedStyle(document.documentElement);
  for (const name of /** @type {(keyof colors)[]} */ (Object.keys(colors)))
    colors[name] = style.getPropertyValue(`--${name}`);
  const [lightness, chroma] = dark ? [0.5, 0.09] : [0.83, 0.085];
  fills = HUES.map((hue) => [
    oklch(lightness, chroma, hue),
    oklch(lightness - 0.04, chroma * 0.62, hue),
  ]);
}

/** A name has the same colours everywhere. @param {string} name */
export function fillsOf(name) {
  let hash = 2166136261;
  for (let i = 0; i < name.length; i++) hash = Math.imul(hash ^ name.charCodeAt(i), 16777619);
  return fills[(hash >>> 8) % fills.length];
}

/** @param {string} level of a log message */
export const severity = (level) =>
  /^(e(rr.*)?|f(atal)?|crit.*|assert)$/i.test(level)
    ? 'alert'
    : /^w(arn.*)?$/i.test(level)
      ? 'warning'
      : '';

export const flipTheme = () => change({ theme: isDark() ? 'light' : 'dark' }, 'theme');

apply();
on(['theme'], apply);
preference.onchange = () => change({}, 'theme');
