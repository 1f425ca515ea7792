// The strip of frames, and the verdict on one.
import assert from 'node:assert/strict';
import path from 'node:path';
import { test } from 'node:test';
import { ROOT, run, sql, until } from './page.js';
import { browser, duration, example, names, press, view, write } from './visit.js';

test('a hitch in the strip leads to its verdict and its chain', async (t) => {
  const page = await view(t, example);
  assert.match(await page.textContent('#frame-facts'), /^400 frames/);
  // The frame that waited longest for the loader, as others may have been slow by chance.
  const [[number, ts, dur]] = sql(
    example,
    `select number, frame.ts, frame.dur from frame join slice on slice.ts
    between frame.ts and frame.ts + frame.dur where name = 'Terrain lock' order by slice.dur desc limit 1`,
  );
  const strip = await page.locator('#strip').boundingBox();
  const x = await page.inside((m, ts) => m.stripX(ts), BigInt(ts) + BigInt(dur) / 2n);
  await page.mouse.click(strip.x + x, strip.y + 50);
  await page.rest();

  const said = run('why', example, '--frame', number).split('\n');
  const { causes } = JSON.parse(run('why', example, '--frame', number, '--format', 'json'));
  assert.equal(await page.textContent('.frames h2'), said[0]);
  const shown = await page.cells('.frames .columns > :first-child');
  assert.deepEqual(
    shown.slice(0, causes.length).map((cells) => cells[1]),
    causes.map(({ text }) => text),
  );
  const { from, span } = await page.view();
  assert.ok(from < BigInt(ts) && span > dur && span < 1.5 * dur);

  const [[utid]] = sql(example, "select utid from thread where name = 'Loader'");
  const turn = causes.flatMap(({ chain }) => chain).find((one) => one.utid === Number(utid));
  assert.equal((await names(page))[0], 'Game');
  const [left] = await page.point(null, turn.ts + Math.round(turn.dur_ns / 8));
  const top = await page.inside(
    (m, utid) => m.canvas.getBoundingClientRect().top + m.topOf(m.locate(`t${utid}`).item),
    utid,
  );
  assert.deepEqual(await page.pixel([left, top + 1]), [0xb4, 0x27, 0x8f, 255]);

  await press(page, ']');
  assert.match(await page.textContent('.frames h2'), RegExp(`^Frame ${Number(number) + 1} `));
  await press(page, '[');
  assert.equal(await page.textContent('.frames h2'), said[0]);
  await page.tab('Table');
  await page.evaluate(() =>
    [...'[[[[['].forEach((key) => dispatchEvent(new KeyboardEvent('keydown', { key }))),
  );
  await until(async () => (await page.textContent('.table h2')).endsWith(`in frame ${number - 5}`));
});

test("the browser's Back undoes a jump", async (t) => {
  const page = await view(t, example);
  const whole = await page.view();
  const verdict = () => page.inside(({ state }) => state.verdict);
  const jumpAndReturn = async (between) => {
    await page
      .locator('.frames tr', { hasText: /^Frame/ })
      .first()
      .click();
    assert.ok((await page.view()).span < whole.span);
    await between();
    await page.goBack();
    await until(async () => (await page.view()).span === whole.span);
  };
  await jumpAndReturn(() => until(verdict));
  await page.rest();
  assert.deepEqual([await page.view(), await verdict()], [whole, null]);

  // A verdict that comes too late is not shown.
  let held;
  await page.route('**/api/why?*', (route) => (held = route));
  await jumpAndReturn(() => until(() => held));
  await held.continue();
  await page.rest();
  assert.deepEqual([await page.view(), await verdict()], [whole, null]);
});

test('the budget can be changed, and the strip draws it and marks the hitches', async (t) => {
  const lengths = [10, 10, 10, 15, 10, 10, 40, 10, 10, 10];
  const events = lengths.map((ms, i) => ({
    ph: 'X',
    name: 'Frame',
    pid: 1,
    tid: 1,
    ts: i * 5e4,
    dur: ms * 1e3,
  }));
  const page = await view(t, write('budget.json', events), '--frame-zone', 'Frame');
  const drawn = () =>
    page.inside((m, events) => {
      const strip = document.getElementById('strip');
      const pixels = (...box) => [...strip.getContext('2d').getImageData(...box).data];
      const alphas = (...box) => pixels(...box).filter((_, i) => i % 4 === 3);
      const middles = events.map(({ ts, dur }) => m.stripX(BigInt((ts + dur / 2) * 1000)));
      const gap = m.stripX(20_000_000n);
      const line = [...Array(strip.height).keys()].find((y) => Math.max(...alphas(gap, y, 6, 1)));
      const where = (test) => middles.flatMap((x, i) => (test(x) ? i : []));
      return {
        marked: where((x) => pixels(x, 4, 1, 1)[0] > 150 && pixels(x, 4, 1, 1)[1] < 100),
        above: where((x) => alphas(x, line - 2, 1, 1)[0]),
      };
    }, events);
  const box = page.getByRole('textbox', { name: 'Budget' });
  for (const [act, budget, hitches] of [
    [() => {}, '20', [6]],
    [() => box.fill('12,5').then(() => box.press('Enter')), '12.5', [3, 6]],
    [
      () => until(() => page.url().includes('budget=12500000')).then(() => page.reload()),
      '12.5',
      [3, 6],
    ],
    [() => box.fill('').then(() => box.press('Enter')), '20', [6]],
  ]) {
    await act();
    await page.rest();
    assert.equal(await box.inputValue(), budget);
    assert.match(await page.textContent('.frames h2'), RegExp(`^${hitches.length} of 10 frames`));
    assert.deepEqual(await drawn(), { marked: hitches, above: hitches });
  }
});

test('another series of frames can be chosen', async (t) => {
  const trace = path.join(ROOT, 'tests/fixtures/utrace/frames.utrace');
  const [[count, longest]] = sql(
    trace,
    "select count(*), max(dur) from frame where series = 'render' and dur >= 0",
  );
  const page = await view(t, trace);
  await page.getByRole('combobox', { name: 'Series' }).selectOption('render');
  await until(() => page.url().includes('series='));
  for (const act of [() => {}, () => page.reload()]) {
    await act();
    await page.rest();
    assert.match(await page.textContent('#frame-facts'), RegExp(`^${count} frame`));
    assert.equal(
      (await page.cells('.frames .columns > :last-child'))[0][2],
      await duration(page, longest),
    );
    assert.equal(await page.getByRole('combobox').inputValue(), 'render');
  }
});
