// Quantities for people, written as the command line writes them.

const grouped = new Intl.NumberFormat('en-US');
const brief = new Intl.NumberFormat('en-US', { maximumSignificantDigits: 6 });

/** @param {number} value */
export const count = (value) => grouped.format(value);

/** @param {number} value @param {string} one @param {string} [many] */
export const counted = (value, one, many = one + 's') =>
  `${count(value)} ${value === 1 ? one : many}`;

/** @param {number | null} value @param {string} [unit] */
export function quantity(value, unit) {
  if (value === null) return 'not a number';
  const size = Math.abs(value);
  const text =
    size >= 1e15 || (size && size < 1e-4)
      ? value.toExponential(3)
      : size >= 1e6
        ? count(Math.round(value))
        : brief.format(value);
  return unit ? `${text} ${unit}` : text;
}

/** @param {number} share */
export const percent = (share) => `${(100 * (share || 0)).toFixed(1)}%`;

/** Three significant digits and a unit. @param {number} ns @returns {string} */
export function duration(ns) {
  if (ns < 0) return '-' + duration(-ns);
  if (ns < 999.5) return `${Math.round(ns)} ns`;
  for (const [unit, size] of /** @type {const} */ ([
    ['µs', 1e3],
    ['ms', 1e6],
    ['s', 1e9],
  ])) {
    const value = ns / size;
    if (value < (unit === 's' ? 99.95 : 999.5))
      return `${value.toFixed(value < 9.995 ? 2 : value < 99.95 ? 1 : 0)} ${unit}`;
  }
  const seconds = Math.round(ns / 1e9);
  /** @param {number} value */
  const two = (value) => String(value).padStart(2, '0');
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m ${two(seconds % 60)}s`;
  const minutes = Math.round(seconds / 60);
  return `${Math.floor(minutes / 60)}h ${two(minutes % 60)}m`;
}

/** A place in the trace: "12.345 678 s". @param {bigint} ns @param {number} decimals @returns {string} */
export function seconds(ns, decimals) {
  if (ns < 0n) return '-' + seconds(-ns, decimals);
  const digits = String(ns).padStart(10, '0');
  const fraction = digits
    .slice(-9)
    .slice(0, decimals)
    .replace(/(\d{3})(?=\d)/g, '$1\u2009');
  return `${digits.slice(0, -9)}${fraction && '.'}${fraction} s`;
}
