// Passes a trace to the Perfetto UI, which may not fetch it from this port. A browser opens a window
// only for a click.
import { find } from './dom.js';

const UI = 'https://ui.perfetto.dev';
const path = '/' + location.hash.split('/').slice(1, 3).map(encodeURIComponent).join('/');
const news = find('news', HTMLElement);

/** @param {Window} ui @returns {Promise<void>} */
function untilListening(ui) {
  return new Promise((resolve) => {
    const timer = setInterval(() => ui.postMessage('PING', UI), 50);
    addEventListener('message', (event) => {
      if (event.source !== ui || event.origin !== UI || event.data !== 'PONG') return;
      clearInterval(timer);
      resolve();
    });
  });
}

find('open', HTMLButtonElement).onclick = async () => {
  const ui = open(UI);
  if (!ui) return;
  await untilListening(ui);
  const reply = await fetch(path).catch(() => null);
  if (!reply?.ok) {
    news.textContent = 'tickline no longer has this trace. Run it again.';
    return;
  }
  const buffer = await reply.arrayBuffer();
  ui.postMessage({ perfetto: { buffer, title: path.split('/')[2] } }, UI, [buffer]);
  news.textContent = 'The Perfetto UI has the trace. You can close this page.';
};
