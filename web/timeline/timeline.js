// Draws the timeline's canvas.
import { eachFrame, pen } from '../dom.js';
import { counted } from '../format.js';
import { on, state } from '../state.js';
import { colors } from '../theme.js';
import { drawOverlays, within } from './overlays.js';
import { canvas, size, headHeight, scrolledTop, topOf, visibleItems } from './rows.js';
import { drawRuler, ticks } from './ruler.js';
import { drawStream } from './tracks.js';

/** @param {CanvasRenderingContext2D} ink @param {import('./rows.js').Item} item */
function drawItem(ink, item) {
  const top = topOf(item),
    width = size.width;
  ink.fillStyle = item.row ? colors.grid : colors.band;
  if (item.row) ink.fillRect(0, top + item.height - 1, width, 1);
  else ink.fillRect(0, top, width, item.height);
  ink.fillStyle = colors.faint;
  if (!item.row && item.folded)
    ink.fillText(counted(item.group.rows.length, 'track'), 8, top + item.height / 2);
  for (const part of item.parts) if (item.row) drawStream(ink, item.row, part, top + part.y);
}

export function drawTimeline() {
  if (!state.catalog.generation) return;
  const ink = pen(canvas),
    items = visibleItems();
  ink.fillStyle = colors.grid;
  for (const { x } of ticks()) ink.fillRect(x, headHeight(), 1, size.height);
  for (const pinned of [true, false])
    within(ink, pinned, () =>
      items.forEach((item) => item.pinned === pinned && drawItem(ink, item)),
    );
  ink.fillStyle = colors.faint;
  if (scrolledTop() > headHeight()) ink.fillRect(0, scrolledTop() - 1, size.width, 1);
  if (!items.length)
    ink.fillText(
      state.filter ? 'No track has that in its name.' : 'This trace has nothing to draw.',
      12,
      headHeight() + 20,
    );
  drawRuler(ink);
  drawOverlays(ink);
}

on(
  ['view', 'rows', 'picture', 'selected', 'verdict', 'range', 'find', 'theme'],
  eachFrame(drawTimeline),
);
