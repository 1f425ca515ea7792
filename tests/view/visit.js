// Gives a file of tests a browser, a recording of the example, and pages that close with their test.
// SCREENSHOTS names a folder for pictures of them.
import assert from 'node:assert/strict';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { after, before } from 'node:test';
import { BUILD, launchBrowser, openPage, run, serve } from './page.js';

export const folder = mkdtempSync(path.join(tmpdir(), 'tickline-page-'));
export const SWARM = path.join(BUILD, 'examples/swarm');
export const example = path.join(folder, 'example.tkl');
export let browser;

before(async () => {
  run('record', '-o', example, '--', SWARM, '400');
  browser = await launchBrowser();
});

after(async () => {
  await browser?.close();
  rmSync(folder, { recursive: true });
  rmSync(`/dev/shm/tickline-${process.geteuid()}-${process.env.TICKLINE_GROUP}`, { force: true });
});

export async function visit(t, args, options) {
  const server = await serve(args, options);
  const page = await openPage(browser, server.address);
  t.after(async () => {
    if (process.env.SCREENSHOTS)
      await page.screenshot({
        path: path.join(process.env.SCREENSHOTS, `${t.name.replace(/\W+/g, '-')}.png`),
      });
    await page.close();
    await server.stop();
    assert.deepEqual(page.faults, []);
  });
  return Object.assign(page, { server });
}

export async function view(t, trace, ...args) {
  const page = await visit(t, ['view', '--no-browser', trace, ...args]);
  await page.rest();
  return page;
}

export const duration = (page, ns) => page.inside((m, ns) => m.duration(ns), Number(ns));
export const grouped = (number) => Number(number).toLocaleString('en-US');
export const names = (page, list = '#scrolled') =>
  page.locator(`${list} .row .name`).allTextContents();
export const quoted = (text) => `'${text.replaceAll("'", "''")}'`;

export async function press(page, key) {
  await page.keyboard.press(key);
  await page.rest();
}

export async function query(page, text) {
  await page.tab('SQL');
  await page.getByRole('textbox', { name: 'SQL' }).fill(text);
  await press(page, 'Control+Enter');
}

export function write(name, events) {
  writeFileSync(path.join(folder, name), JSON.stringify(events));
  return path.join(folder, name);
}
