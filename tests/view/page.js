// What the page's tests share: a tickline of their own, and Chromium on the address that it prints.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { chromium } from 'playwright-core';

export const ROOT = path.resolve(fileURLToPath(import.meta.url), '../../..');
export const BUILD = path.resolve(process.env.TICKLINE_BUILD ?? path.join(ROOT, 'build/release'));
export const TICKLINE = path.join(BUILD, 'tickline');
export const CORPUS = path.join(ROOT, '../shared/corpus');

process.env.TICKLINE_TRACEFS = 'off';
process.env.TICKLINE_GROUP = `page-${process.pid}`;

export const CHROMIUM =
  process.env.CHROMIUM ??
  process.env.PATH.split(':')
    .map((folder) => path.join(folder, 'chromium'))
    .find(existsSync);
// No name resolves, so nothing can leave this machine.
export const CHROMIUM_FLAGS = [
  '--disable-gpu',
  '--disable-quic',
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
];

export const launchBrowser = () =>
  chromium.launch({ executablePath: CHROMIUM, args: CHROMIUM_FLAGS });

/** In the page: all that some of its modules export. */
export const PAGE_MODULES = async () => {
  const names = [
    'state',
    'navigate',
    'format',
    'strip',
    'timeline/hits',
    'timeline/rows',
    'timeline/picture',
    'timeline/timeline',
  ];
  return Object.assign({}, ...(await Promise.all(names.map((name) => import(`/${name}.js`)))));
};

export const run = (...args) =>
  execFileSync(TICKLINE, args, { encoding: 'utf8', stdio: 'pipe', maxBuffer: 1 << 28 });

/** The rows of a query, as lists of text. */
export const sql = (trace, query) =>
  run('sql', '--format', 'tsv', trace, query)
    .split('\n')
    .slice(1, -1)
    .map((line) => line.split('\t'));

/** Starts tickline, and gives the address that it prints. */
export async function serve(args, options = {}) {
  const child = spawn(TICKLINE, args, options);
  const server = { child, messages: '', exit: once(child, 'close').then(([status]) => status) };
  child.stderr.on('data', (text) => (server.messages += text));
  server.stop = () => (child.kill('SIGINT'), server.exit);
  for await (const line of createInterface(child.stdout))
    return Object.assign(server, { address: line });
  await server.exit;
  throw new Error(server.messages);
}

export async function until(check, what = check, seconds = 60) {
  for (const end = Date.now() + 1000 * seconds; Date.now() < end;) {
    const result = await check();
    if (result) return result;
    await new Promise((resolve) => setTimeout(resolve, 15));
  }
  assert.fail(`never came true: ${what}`);
}

/** A page, with what a test needs to aim the mouse and to know when the page is at rest. */
export async function openPage(browser, address, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1400, height: 860 }, ...options });
  page.faults = [];
  page.on('pageerror', (error) => page.faults.push(error.stack));
  page.on('request', (request) => {
    if (!request.url().startsWith('http://127.0.0.1:')) page.faults.push(request.url());
  });
  page.inside = async (work, argument) => {
    const modules = await page.evaluateHandle(PAGE_MODULES);
    return modules.evaluate(work, argument).finally(() => modules.dispose());
  };
  page.rest = () =>
    until(() =>
      page.inside(async (m) => {
        const isQuiet = () => m.picture.isCurrent && !document.querySelector('[aria-busy=true]');
        for (let frame = 0; frame < 3 && isQuiet(); frame++)
          await new Promise(requestAnimationFrame);
        return isQuiet();
      }),
    );
  page.view = () => page.inside(({ state }) => ({ from: state.from, span: state.span }));
  /** Where a time is on a stream's lane, in the window. */
  page.point = (stream, ts, lane = 0) =>
    page.inside(
      (m, [stream, ts, lane]) => {
        const box = m.canvas.getBoundingClientRect();
        return [box.left + m.xOf(ts), box.top + (stream ? m.locate(stream, lane).y : 8)];
      },
      [stream, BigInt(ts), lane],
    );
  page.pixel = ([x, y]) =>
    page.inside(
      ({ canvas }, [x, y]) => {
        const box = canvas.getBoundingClientRect();
        return [...canvas.getContext('2d').getImageData(x - box.left, y - box.top, 1, 1).data];
      },
      [Math.floor(x), Math.floor(y)],
    );
  page.drag = async (from, to, button = 'left') => {
    await page.mouse.move(...from);
    await page.mouse.down({ button });
    await page.mouse.move(...to, { steps: 3 });
    await page.mouse.up({ button });
    await page.rest();
  };
  page.cells = (selector) =>
    page.$$eval(`${selector} tbody tr`, (rows) =>
      rows.map((row) => [...row.cells].map((cell) => cell.textContent)),
    );
  page.field = (name) =>
    page.locator(`.selection dt:text-is("${name}") + dd`).first().textContent();
  page.tab = async (title) => (await page.getByRole('tab', { name: title }).click(), page.rest());
  await page.goto(address);
  return page;
}
