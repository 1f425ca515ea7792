// Writes names in boxes on a canvas.

const MOST_REMEMBERED = 20000;
const PADDING = 4;

/** @type {Map<string, number>} */
const widths = new Map();

/** @param {CanvasRenderingContext2D} pen @param {string} text */
export function widthOf(pen, text) {
  if (widths.size > MOST_REMEMBERED) widths.clear();
  let width = widths.get(text);
  if (width === undefined) widths.set(text, (width = pen.measureText(text).width));
  return width;
}

/**
 * As much of the name as fits, and after it the note if there is room.
 * @param {CanvasRenderingContext2D} pen
 * @param {string} name
 * @param {number} left
 * @param {number} right
 * @param {number} middle
 * @param {() => string} [note]
 */
export function writeWithin(pen, name, left, right, middle, note) {
  const room = right - left - 2 * PADDING;
  if (room < 16) return;
  const width = widthOf(pen, name);
  if (width > room) {
    pen.fillText(
      name.slice(0, Math.max((name.length * (room - 9)) / width, 1)) + '…',
      left + PADDING,
      middle,
      room,
    );
    return;
  }
  pen.fillText(name, left + PADDING, middle);
  const more = room - width > 30 && note?.();
  if (!more || width + 6 + widthOf(pen, more) > room) return;
  const alpha = pen.globalAlpha;
  pen.globalAlpha *= 0.62;
  pen.fillText(more, left + PADDING + width + 6, middle);
  pen.globalAlpha = alpha;
}
