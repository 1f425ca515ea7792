// node drive_view.js TRACE views it in Chromium as a restless user would, and prints figures as JSON.
// It speaks the DevTools protocol itself: Playwright has the page keep a copy of every reply.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { CHROMIUM, CHROMIUM_FLAGS, PAGE_MODULES, serve, until } from '../../tests/view/page.js';

const MOVES = 600;
const MOVES_AT_ONCE = 30;

function mebibytes(pid, ...fields) {
  const status = readFileSync(`/proc/${pid}/status`, 'utf8');
  return fields.reduce((sum, field) => sum + status.match(`${field}:\\s*(\\d+)`)[1] / 1024, 0);
}

async function time(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

async function startBrowser(profile) {
  const flags = [
    '--headless',
    '--remote-debugging-pipe',
    '--no-first-run',
    '--disable-background-networking',
    '--disable-component-update',
    '--disable-sync',
    `--user-data-dir=${profile}`,
    ...(process.getuid() ? [] : ['--no-sandbox']),
  ];
  const child = spawn(CHROMIUM, [...CHROMIUM_FLAGS, ...flags], {
    stdio: ['ignore', 'ignore', 'ignore', 'pipe', 'pipe'],
  });
  const waiting = [];
  let unread = '';
  child.stdio[4].setEncoding('utf8').on('data', (text) => {
    const messages = (unread + text).split('\0');
    unread = messages.pop();
    for (const message of messages.map((one) => JSON.parse(one)))
      waiting[message.id]?.(message.result);
  });
  const send = (method, params, sessionId) =>
    new Promise((resolve) =>
      child.stdio[3].write(
        JSON.stringify({ id: waiting.push(resolve) - 1, method, params, sessionId }) + '\0',
      ),
    );
  const { targetId } = await send('Target.createTarget', { url: 'about:blank' });
  const { sessionId } = await send('Target.attachToTarget', { targetId, flatten: true });
  await send(
    'Emulation.setDeviceMetricsOverride',
    { width: 1920, height: 1080, deviceScaleFactor: 1, mobile: false },
    sessionId,
  );
  return {
    send,
    visit: (url) => send('Page.navigate', { url }, sessionId),
    async inside(work, ...args) {
      const expression = `(${PAGE_MODULES})().then((m) => (${work})(m, ...${JSON.stringify(args)}))`;
      return (
        await send(
          'Runtime.evaluate',
          { expression, awaitPromise: true, returnByValue: true },
          sessionId,
        )
      )?.result.value;
    },
    close: () => (send('Browser.close'), once(child, 'exit')),
  };
}

/** In the page. For each move: the request, the wait until its picture is ready, and until it is drawn. */
async function move(m, first, count) {
  let seed = 12345 + first * 7919;
  const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
  const nap = () => new Promise((resolve) => setTimeout(resolve));
  const times = [];
  for (let i = first; i < first + count; i++) {
    while (!m.picture.isCurrent) await nap();
    await new Promise(requestAnimationFrame);
    await nap();
    performance.clearResourceTimings();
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
    (await createImageBitmap(m.canvas, 0, 0, 1, 1)).close();
    const fetched = performance
      .getEntriesByType('resource')
      .find(({ name }) => name.includes('/timeline?'));
    times.push([
      fetched ? fetched.responseEnd - fetched.requestStart : 0,
      answered - start,
      performance.now() - start,
    ]);
  }
  return times;
}

async function measure(browser, server, figures) {
  const times = [];
  await until(() => browser.inside(() => !document.querySelector('[aria-busy=true]')));
  const { processInfo } = await browser.send('SystemInfo.getProcessInfo');
  figures.page_mib = 0;
  for (let first = 0; first < MOVES; first += MOVES_AT_ONCE) {
    times.push(...(await browser.inside(move, first, MOVES_AT_ONCE)));
    for (const { type, id } of processInfo)
      if (type === 'renderer')
        figures.page_mib = Math.max(figures.page_mib, mebibytes(id, 'RssAnon', 'RssShmem'));
  }
  ['served', 'answered', 'drawn'].forEach((what, i) => {
    const sorted = times.map((pair) => pair[i]).sort((a, b) => a - b);
    figures[`${what}_p50_ms`] = sorted[MOVES / 2];
    figures[`${what}_p95_ms`] = sorted[MOVES * 0.95];
  });
  const { start, groups } = await browser.inside((m) => m.state.catalog);
  const stream = groups
    .flatMap(({ rows }) => rows.flatMap((row) => row.streams))
    .find((id) => id[0] === 'z');
  const zone = `stream=${stream}&ordinal=5`;
  for (const [name, query, body] of [
    ['hitches', ''],
    ['row', zone],
    ['find', `ts=${start}`, '::Update'],
    ['histogram', zone],
    ['table', 'order=0'],
  ])
    figures[`${name}_ms`] = await time(async () => {
      const reply = await fetch(server.address.replace('/?', `/api/${name}?${query}&`), {
        method: 'POST',
        body,
      });
      const text = await reply.text();
      if (!reply.ok) throw new Error(`${name}: ${text}`);
    });
  figures.server_mib = mebibytes(server.child.pid, 'VmHWM');
}

const profile = mkdtempSync(path.join(tmpdir(), 'tickline-bench-'));
const browser = await startBrowser(profile);
let server;
try {
  await new Promise((resolve) => setTimeout(resolve, 2000)); // for the browser to finish starting
  const first_ms = await time(async () => {
    server = await serve(['view', '--no-browser', process.argv[2]]);
    await browser.visit(server.address);
    await until(() =>
      browser.inside((m) => m.picture.sketches.size > 0 && (m.drawTimeline(), true)),
    );
  });
  const figures = { first_ms };
  await measure(browser, server, figures);
  console.log(JSON.stringify(figures));
} finally {
  await browser.close();
  await server?.stop();
  rmSync(profile, { recursive: true, maxRetries: 5 });
}
