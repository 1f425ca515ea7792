// The page while a trace loads or grows, when tickline is out of reach, and handing over to Perfetto.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { connect } from 'node:net';
import path from 'node:path';
import { test } from 'node:test';
import { openPage, ROOT, sql, until } from './page.js';
import { browser, example, folder, names, SWARM, view, visit } from './visit.js';

test('a page without the token, or without tickline, says so', async (t) => {
  const page = await view(t, example);
  const stranger = await openPage(browser, page.server.address.split('?')[0]);
  await until(async () => /lacks the token/.test(await stranger.textContent('#news')));
  await stranger.close();
  for (const offline of [true, false]) {
    await page.context().setOffline(offline);
    await until(async () => (await page.isVisible('#notice')) === offline);
  }
  await page.server.stop();
  await until(() => page.isVisible('#notice'));
  await until(async () => /has stopped/.test(await page.textContent('#notice')));
});

test('progress shows until the trace is read', async (t) => {
  const page = await visit(t, ['view', '--no-browser', '-']);
  const events = Array.from(
    { length: 100000 },
    (_, ts) => `{"ph":"X","name":"a","pid":1,"tid":1,"ts":${ts},"dur":1},`,
  );
  page.server.child.stdin.write('[' + events.join(''));
  await until(async () => /^Reading standard input: \d+ MB$/.test(await page.textContent('#news')));
  await page.waitForTimeout(200); // longer than it takes to keep a view in the address
  page.server.child.stdin.end();
  await page.rest();
  assert.match(await page.textContent('#facts'), /100,000 zones/);
  assert.ok((await page.view()).span > 1e8);
});

test('a running program is followed until one looks closer', async (t) => {
  const page = await visit(t, [
    'record',
    '--view',
    '--no-browser',
    '--no-system',
    '-o',
    path.join(folder, 'live.tkl'),
    '--',
    SWARM,
    '1000000',
  ]);
  const look = () =>
    page.inside(({ state, plus }) => ({
      end: BigInt(state.catalog.end),
      edge: plus(state.from, state.span),
      from: state.from,
    }));
  const grown = async (since) =>
    until(async () => {
      const now = await look();
      return now.end > since.end && now;
    });
  const later = await grown(await grown({ end: 0n }));
  assert.ok(later.edge >= later.end);
  assert.ok((await names(page)).includes('Game'));
  await page.keyboard.press('w');
  const held = await look();
  assert.equal((await grown(held)).from, held.from);
  await page.click('#follow');
  const resumed = await grown(await look());
  assert.ok(resumed.edge >= resumed.end);
});

test('an Unreal connection is shown as it comes', async (t) => {
  const trace = path.join(ROOT, 'tests/fixtures/utrace/frames.utrace');
  const [[frames]] = sql(trace, "select count(*) from frame where series = 'game' and dur >= 0");
  const page = await visit(t, [
    'record',
    '--unreal',
    '--port',
    '0',
    '--view',
    '--no-browser',
    '-o',
    path.join(folder, 'live.utrace'),
  ]);
  await until(async () => /^Waiting/.test(await page.textContent('#news')));
  const [, port] = await until(() => page.server.messages.match(/listening on 127.0.0.1:(\d+)/));
  const game = connect(port, '127.0.0.1');
  t.after(() => game.destroy());
  game.write(readFileSync(trace));
  await until(async () => (await page.textContent('#frame-facts')).startsWith(`${frames} frame`));
  assert.ok(await page.isVisible('#follow'));
  game.end();
  await until(() => page.isHidden('#follow'));
});

test('from another port, a page passes the trace to a stand-in for the Perfetto UI', async (t) => {
  const trace = path.join(ROOT, 'tests/fixtures/perfetto/tracks.pftrace');
  const page = await visit(t, ['view', '--perfetto', '--no-browser', '--port', '0', trace]);
  const body = `<script>onmessage = ({ source, data }) => data === 'PING' ? source.postMessage('PONG', '*')
    : (window.got = [data.perfetto.title, [...new Uint8Array(data.perfetto.buffer)]])</script>`;
  await page
    .context()
    .route('https://ui.perfetto.dev/**', (route) =>
      route.fulfill({ contentType: 'text/html', body }),
    );
  const [ui] = await Promise.all([page.waitForEvent('popup'), page.click('#open')]);
  assert.deepEqual(await until(() => ui.evaluate(() => window.got)), [
    'tracks.pftrace',
    [...readFileSync(trace)],
  ]);
  assert.equal(await page.server.exit, 0);
});
