// node drive_view.js TRACE views it in Chromium as a restless user would, and prints figures as JSON.
import { readFileSync } from 'node:fs';
import { launchBrowser, openPage, serve, until } from '../../tests/view/page.js';

const MOVES = 600;

function mebibytes(pid, ...fields) {
  const status = readFileSync(`/proc/${pid}/status`, 'utf8');
  return fields.reduce((sum, field) => sum + status.match(`${field}:\\s*(\\d+)`)[1] / 1024, 0);
}

/** Each from the move until its picture has come and has been drawn, to the last pixel. */
function move(page, first, count) {
  return page.inside(
    async (m, [first, count]) => {
      let seed = 1 + first;
      const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
      const times = [];
      for (let i = first; i < first + count; i++) {
        await new Promise(requestAnimationFrame);
        await new Promise((resolve) => setTimeout(resolve));
        const start = performance.now();
        // Now and then a jump to any place and scale, from the whole trace down to 10 µs.
        if (i % 6 === 0) {
          const span = 1e4 * (m.traceSpan() / 1e4) ** random();
          m.scrollTo(random() * m.scrolledHeight());
          m.setView(m.plus(m.state.catalog.start, random() * (m.traceSpan() - span)), span);
        } else if (i % 2) m.zoom(random() < 0.5 ? 0.75 : 1.33, random());
        else m.pan(random() - 0.5);
        const arrived = new Promise((resolve) => m.on(['picture'], resolve));
        await null;
        if (!m.picture.isCurrent) await arrived;
        const answered = performance.now();
        m.drawTimeline();
        m.canvas.getContext('2d').getImageData(0, 0, 1, 1);
        times.push([answered - start, performance.now() - start]);
        while (!m.picture.isCurrent) await new Promise((resolve) => setTimeout(resolve, 1));
      }
      return times;
    },
    [first, count],
  );
}

async function time(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

const browser = await launchBrowser();
const page = await openPage(browser, 'about:blank', { viewport: { width: 1920, height: 1080 } });
let server;
try {
  const figures = {};
  figures.first_ms = await time(async () => {
    server = await serve(['view', '--no-browser', process.argv[2]]);
    await page.goto(server.address);
    await until(() => page.inside((m) => m.picture.isCurrent && (m.drawTimeline(), true)));
  });
  await page.rest();
  const session = await browser.newBrowserCDPSession();
  const { processInfo } = await session.send('SystemInfo.getProcessInfo');
  const times = [];
  figures.page_mib = 0;
  for (let first = 0; first < MOVES; first += 30) {
    times.push(...(await move(page, first, 30)));
    for (const { type, id } of processInfo)
      if (type === 'renderer')
        figures.page_mib = Math.max(figures.page_mib, mebibytes(id, 'RssAnon', 'RssShmem'));
  }
  ['answered', 'drawn'].forEach((what, i) => {
    const sorted = times.map((pair) => pair[i]).sort((a, b) => a - b);
    figures[`${what}_p50_ms`] = sorted[MOVES / 2];
    figures[`${what}_p95_ms`] = sorted[MOVES * 0.95];
  });
  const ask = async (name, text = '', query = '') => {
    const address = server.address.replace('/?', `/api/${name}?${query}&`);
    figures[`${name}_ms`] = await time(async () => {
      const reply = await fetch(address, { method: 'POST', body: text });
      if (!reply.ok) throw new Error(`${name}: ${await reply.text()}`);
      await reply.text();
    });
  };
  const { start, groups } = await page.inside((m) => m.state.catalog);
  const stream = groups
    .flatMap(({ rows }) => rows.flatMap((row) => row.streams))
    .find((id) => id[0] === 'z');
  await ask('hitches');
  await ask('row', '', `stream=${stream}&ordinal=5`);
  await ask('find', '::Update', `ts=${start}`);
  await ask('histogram', '', `stream=${stream}&ordinal=5`);
  await ask('table', '', 'order=0');
  figures.server_mib = mebibytes(server.child.pid, 'VmHWM');
  console.log(JSON.stringify(figures));
} finally {
  await browser.close();
  await server?.stop();
}
