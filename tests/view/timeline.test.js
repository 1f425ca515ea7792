// What the timeline draws, and moving about in it.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { openPage, ROOT, sql, until } from './page.js';
import { browser, example, folder, names, press, query, view, write } from './visit.js';

test('with nothing but samples, each thread has its own', async (t) => {
  const trace = path.join(ROOT, 'tests/fixtures/perfetto/samples.pftrace');
  const [[id, utid, ts]] = sql(
    trace,
    'select min(id), utid, ts from perf_sample where utid > 0 group by utid, ts having count(*) = 1 order by ts limit 1',
  );
  const page = await view(t, trace);
  const [x, y] = await page.point(`m${utid}`, ts);
  assert.equal((await page.pixel([x + 1, y]))[3], 255);
  await page.mouse.click(x + 1, y);
  await page.rest();
  assert.deepEqual(
    [await page.textContent('.selection h2'), await page.field('id')],
    ['Sample', id],
  );
});

test('the wheel, drags and keys move the view', async (t) => {
  const page = await view(t, example);
  const whole = await page.view();
  const under = () => page.inside((m) => m.timeAt(900 - m.canvas.getBoundingClientRect().left));
  const ts = await under();
  await page.mouse.move(900, 300);
  await page.mouse.wheel(0, -900);
  await until(async () => (await page.view()).span < whole.span / 5);
  assert.ok(Math.abs(Number((await under()) - ts)) < 10);

  for (const [act, check] of [
    [() => press(page, 'w'), (was, is) => is.span < was.span],
    [() => press(page, 's'), (was, is) => is.span > was.span],
    [() => press(page, 'a'), (was, is) => is.from < was.from && is.span === was.span],
    [() => press(page, 'd'), (was, is) => is.from > was.from && is.span === was.span],
    [
      () => page.drag([900, 300], [600, 300], 'right'),
      (was, is) => Math.abs(Number(is.from - was.from) / was.span - 300 / 1158) < 0.001,
    ],
    [() => press(page, 'Home'), (_, is) => is.span === whole.span],
  ]) {
    const was = await page.view();
    await act();
    assert.ok(check(was, await page.view()), String(act));
  }
  await press(page, '?');
  assert.match(await page.locator('dialog[open]').textContent(), /Zoom in and out/);
  await press(page, 'Escape');
  assert.equal(await page.locator('dialog[open]').count(), 0);
});

test('tracks fold, pin and filter, and the address keeps it all', async (t) => {
  const page = await view(t, example);
  const row = (name) => page.locator('.row', { hasText: name });
  const open = (await row('Game').boundingBox()).height;
  await row('Game').getByRole('button', { name: 'Fold' }).click();
  await row('Worker 2').getByRole('button', { name: 'Pin' }).click();
  await page.fill('#filter', 'gAM');
  await page.rest();
  assert.ok((await row('Game').boundingBox()).height < open);
  assert.deepEqual([await names(page, '#pinned'), await names(page)], [['Worker 2'], ['Game']]);
  await page
    .locator('.frames tr', { hasText: /^Frame/ })
    .first()
    .click();
  await page.rest();
  await query(page, "select id from slice where name = 'Update flock' order by dur desc limit 1");
  await page.locator('.sql tbody tr').click();
  await page.rest();
  await page.drag(
    await page.point(null, (await page.view()).from).then(([x, y]) => [x + 50, y]),
    [900, 114],
  );
  const light = await page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  await press(page, 't');
  assert.notEqual(
    await page.evaluate(() => getComputedStyle(document.body).backgroundColor),
    light,
  );

  const describe = (one) =>
    one.inside(({ state }) => ({
      ...state,
      span: Math.round(state.span),
      flipped: [...state.flipped],
    }));
  await until(() => page.url().includes('theme=dark'));
  const again = await openPage(browser, page.url());
  await again.rest();
  assert.deepEqual(await describe(again), await describe(page));
  assert.deepEqual(await again.cells('.table'), await page.cells('.table'));
  await again.goto(`${page.server.address}#view=x,1&selected=z0&range=1&scroll=-&pinned=nothing`);
  await until(async () => (await names(again)).includes('Worker 2'));
  assert.deepEqual(again.faults, []);
  await again.close();
});

test('pinned tracks share the room that there is', async (t) => {
  const zones = (tid) =>
    Array.from({ length: 40 }, (_, depth) => ({
      ph: 'X',
      name: 'a',
      pid: 1,
      tid,
      ts: depth,
      dur: 100 - 2 * depth,
    }));
  const page = await view(t, write('deep.json', [1, 2, 3].flatMap(zones)));
  for (const name of ['Thread 1', 'Thread 2']) {
    await page.locator('.row', { hasText: name }).getByRole('button', { name: 'Pin' }).click();
    await page.rest();
  }
  assert.deepEqual(
    [await names(page, '#pinned'), await names(page)],
    [['Thread 1', 'Thread 2'], ['Thread 3']],
  );
});

test('a track that is taller than the screen is whole wherever one scrolls', async (t) => {
  const zones = Array.from({ length: 250 }, (_, depth) => ({
    ph: 'X',
    name: `Level ${depth}`,
    pid: 1,
    tid: 1,
    ts: depth,
    dur: 1000 - 2 * depth,
  }));
  const page = await view(t, write('tall.json', zones));
  for (const depth of [0, 249, 131, 17]) {
    await page.inside((m, depth) => m.reveal('z0', depth), depth);
    await page.rest();
    const [x, y] = await page.point('z0', 500000n, depth);
    await page.mouse.move(x, y);
    await page.locator('#tip', { hasText: `Level ${depth}` }).waitFor();
    const blank = await page.inside((m) => {
      const [x, { item }] = [m.size.width / 2, m.locate('z0')];
      const ys = [...Array(m.size.height).keys()].filter(
        (y) =>
          y >= Math.max(m.scrolledTop(), m.topOf(item) + 3) && y < m.topOf(item) + item.height - 3,
      );
      return ys.filter((y) => !m.hitAt(x, y));
    });
    assert.deepEqual(blank, []);
    assert.ok((await page.inside((m) => m.picture.sketches.get('z0').count)) < 100);
  }
});

test('what is thin, brief or lost can be seen from afar', async (t) => {
  const start = 1_700_000_000_000_000;
  const trace = write('thin.json', [
    ...[0, 36e8, 72e8].map((us) => ({
      ph: 'X',
      name: 'Blink',
      pid: 1,
      tid: 1,
      ts: start + us,
      dur: 0.001,
    })),
    ...Array.from({ length: 40000 }, (_, i) => ({
      ph: 'C',
      name: 'Load',
      pid: 1,
      ts: start + i * 18e4,
      args: { value: i === 10000 ? 50 : 1 },
    })),
  ]);
  const page = await view(t, trace);
  const inked = async ([x, y], reach) => {
    const pixels = await Promise.all(
      [...Array(2 * reach + 1).keys()].map((i) => page.pixel([x - reach + i, y])),
    );
    return pixels.some(
      ([red, green, blue, alpha]) =>
        alpha > 100 && Math.max(red, green, blue) - Math.min(red, green, blue) > 30,
    );
  };
  const [[id, track, ts]] = sql(
    trace,
    'select id, track_id, ts from slice order by ts limit 1 offset 1',
  );
  const [x, y] = await page.point(`z${track}`, ts);
  assert.deepEqual([await inked([x, y], 2), await inked([x + 20, y], 2)], [true, false]);
  const [[counter, spike]] = sql(trace, 'select track_id, ts from counter where value = 50');
  const [spikeX, middle] = await page.point(`n${counter}`, spike);
  assert.deepEqual(
    [await inked([spikeX, middle - 12], 2), await inked([spikeX + 20, middle - 12], 2)],
    [true, false],
  );
  await page.mouse.click(spikeX + 1, middle);
  await page.rest();
  assert.equal(await page.field('value'), '50.0');
  await page.mouse.dblclick(x, y);
  await until(async () => (await page.view()).span === 50);
  await page.rest();
  assert.deepEqual([await page.field('id'), await page.field('ts')], [id, ts]);

  const lossy = path.join(ROOT, 'tests/fixtures/perfetto/kernel-loss.pftrace');
  const other = await view(t, lossy);
  const [[name, lostAt]] = sql(
    lossy,
    'select name, max(ts, (select start_ts from trace_bounds)) from loss order by ts desc limit 1',
  );
  await other.mouse.move(...(await other.point(null, lostAt)));
  assert.match(await other.textContent('#tip'), RegExp(`^Data was lost here.*${name}`));
  await other.click('#lost');
  await other.rest();
  assert.ok((await other.cells('.losses')).some((cells) => cells[3] === name));
});

test('states, CPUs and wakings are drawn where they happened', async (t) => {
  const trace = path.join(folder, 'switches.txt');
  const line = (pid, cpu, ms, event) =>
    `t${pid}-${pid} [00${cpu}] d..2 ${(1 + ms / 1e3).toFixed(6)}: ${event}\n`;
  const turn = (cpu, ms, from, state, to) =>
    line(
      from,
      cpu,
      ms,
      `sched_switch: prev_comm=t${from} prev_pid=${from} prev_prio=120 prev_state=${state} ==> next_comm=t${to} next_pid=${to} next_prio=120`,
    );
  writeFileSync(
    trace,
    [
      turn(0, 0, 0, 'R', 1),
      turn(1, 0, 0, 'R', 2),
      turn(0, 10, 1, 'D', 0),
      line(2, 1, 20, 'sched_waking: comm=t1 pid=1 prio=120 target_cpu=000'),
      turn(0, 30, 0, 'R', 1),
      turn(0, 40, 1, 'S', 0),
      turn(1, 50, 2, 'S', 0),
    ].join(''),
  );
  const [[sleeper], [waker]] = sql(
    trace,
    'select utid from thread where tid in (1, 2) order by tid',
  );
  const page = await view(t, trace);
  const at = (stream, ms) => page.point(stream, 1e9 + ms * 1e6);
  const color = async (stream, ms) =>
    Buffer.from(await page.pixel(await at(stream, ms))).toString('hex');
  assert.deepEqual(await Promise.all([7, 17, 27, 37].map((ms) => color(`s${sleeper}`, ms))), [
    '3da56fff',
    'd9402bff',
    'dd9510ff',
    '3da56fff',
  ]);
  const [first, idle, again, other] = await Promise.all([
    color('c0', 7),
    color('c0', 17),
    color('c0', 37),
    color('c1', 37),
  ]);
  assert.deepEqual([again, idle], [first, '00000000']);
  assert.ok(first.endsWith('ff') && other.endsWith('ff') && other !== first);

  const ends = () => Promise.all([color(`s${waker}`, 20), color(`s${waker}`, 37)]);
  assert.deepEqual(await ends(), ['3da56fff', '3da56fff']);
  await press(page, 'e');
  await until(async () => (await ends())[0] !== '3da56fff');
  assert.equal((await ends())[1], '3da56fff');
});

test("a GPU ring's jobs and async zones are drawn, and a click gives their arguments", async (t) => {
  const edge = (ph, ts) => ({ ph, ts, name: 'Load', cat: 'io', id: 1, pid: 1, args: { level: 3 } });
  for (const [trace, name] of [
    [path.join(ROOT, 'tests/fixtures/ftrace/gpuvis.txt'), 'gfx job'],
    [write('async.json', [edge('b', 0), edge('e', 100)]), 'Load'],
  ]) {
    const [[id, track, middle, key, value]] = sql(
      trace,
      `select slice.id, track_id, ts + dur / 2, key, display_value from slice
      join args using (arg_set_id) where name = '${name}' limit 1`,
    );
    const page = await view(t, trace);
    await page.inside((m, stream) => m.reveal(stream, 0), `z${track}`);
    await page.rest();
    const place = await page.point(`z${track}`, middle);
    assert.equal((await page.pixel(place))[3], 255);
    await page.mouse.click(...place);
    await page.rest();
    assert.deepEqual([await page.field('id'), await page.field(key)], [id, value]);
  }
});

test('a flow is drawn from zone to zone while arrows are on', async (t) => {
  const zone = (tid, ts, flow) => ({
    ph: 'X',
    name: 'a',
    pid: 1,
    tid,
    ts,
    dur: 10,
    bind_id: 1,
    [flow]: true,
  });
  const page = await view(t, write('flow.json', [zone(1, 0, 'flow_out'), zone(2, 90, 'flow_in')]));
  const [[x, top], [, bottom]] = [await page.point('z0', 53000), await page.point('z1', 53000)];
  const between = () =>
    page.inside(
      ({ canvas }, [x, top, bottom]) => {
        const box = canvas.getBoundingClientRect();
        return canvas
          .getContext('2d')
          .getImageData(x - box.left, top - box.top, 1, bottom - top)
          .data.join();
      },
      [x, top, bottom],
    );
  const bare = await between();
  await press(page, 'e');
  await until(async () => (await between()) !== bare, 'an arrow', 10);
  await press(page, 'e');
  await until(async () => (await between()) === bare, 'no arrow', 10);
});
