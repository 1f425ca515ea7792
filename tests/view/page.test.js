// The viewer's page in Chromium, worked with the mouse and keys, and checked against `tickline sql`.
// SCREENSHOTS names a folder for pictures of it.
import assert from 'node:assert/strict';
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { after, before, test } from 'node:test';
import { BUILD, CORPUS, launchBrowser, openPage, ROOT, run, serve, sql, until } from './page.js';

const folder = mkdtempSync(path.join(tmpdir(), 'tickline-page-'));
const SWARM = path.join(BUILD, 'examples/swarm');
const example = path.join(folder, 'example.tkl');
let browser;

before(async () => {
  run('record', '-o', example, '--', SWARM, '400');
  browser = await launchBrowser();
});

after(async () => {
  await browser?.close();
  rmSync(folder, { recursive: true });
  rmSync(`/dev/shm/tickline-${process.geteuid()}-${process.env.TICKLINE_GROUP}`, { force: true });
});

async function visit(t, args, options) {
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

async function view(t, trace, ...args) {
  const page = await visit(t, ['view', '--no-browser', trace, ...args]);
  await page.rest();
  return page;
}

const duration = (page, ns) => page.inside((m, ns) => m.duration(ns), Number(ns));
const grouped = (number) => Number(number).toLocaleString('en-US');
const names = (page, list = '#scrolled') => page.locator(`${list} .row .name`).allTextContents();
const quoted = (text) => `'${text.replaceAll("'", "''")}'`;

async function press(page, key) {
  await page.keyboard.press(key);
  await page.rest();
}

async function query(page, text) {
  await page.tab('SQL');
  await page.getByRole('textbox', { name: 'SQL' }).fill(text);
  await press(page, 'Control+Enter');
}

function write(name, events) {
  writeFileSync(path.join(folder, name), JSON.stringify(events));
  return path.join(folder, name);
}

/** Goes from an SQL row to a slice, clicks it afresh, and searches and sums around it. */
async function lookCloser(page, trace) {
  const finding = `select id, track_id, depth, ts, dur, name from slice where dur > 2000 and name in
    (select name from slice group by name having count(*) >= 3) order by dur desc, id limit 1 offset 2`;
  const [[id, track, depth, ts, dur, name]] = sql(trace, finding);
  await query(page, finding);
  assert.deepEqual(await page.cells('.sql'), [[id, track, depth, ts, dur, name]]);
  await page.locator('.sql tbody tr').click();
  await page.rest();
  await press(page, 'f');
  await press(page, 'Escape');

  const middle = await page.point(`z${track}`, BigInt(ts) + BigInt(dur) / 2n, Number(depth));
  await page.mouse.move(...middle);
  assert.deepEqual((await page.locator('#tip div').allTextContents()).slice(0, 2), [
    name,
    await duration(page, dur),
  ]);
  await page.mouse.click(...middle);
  await page.rest();
  assert.equal(await page.field('id'), id);
  assert.equal(await page.field('ts'), ts);
  assert.ok((await page.field('took')).endsWith(`(${grouped(dur)} ns)`));
  const [[calls]] = sql(
    trace,
    `select count(*) from slice where name = ${quoted(name)} and dur >= 0`,
  );
  assert.match(
    await page.locator('.selection h3').last().textContent(),
    RegExp(`^${grouped(calls)} calls`),
  );
  assert.equal(await page.locator('.histogram .own').count(), 1);

  const matches = sql(
    trace,
    `select id from slice where instr(lower(name), lower(${quoted(name)})) order by ts, id`,
  ).flat();
  await page.keyboard.press('/');
  await page.keyboard.insertText(name);
  for (const [key, step] of [
    ['Enter', 1],
    ['Shift+Enter', 0],
  ]) {
    await press(page, key);
    assert.equal(await page.field('id'), matches[(matches.indexOf(id) + step) % matches.length]);
  }
  await until(
    async () => (await page.textContent('#matches')) === `${grouped(matches.length)} matches`,
  );
  await page.fill('#find', '');
  await press(page, 'Escape');

  await press(page, 'f');
  await press(page, 's');
  const [left, y] = await page.point(`z${track}`, ts, Number(depth));
  await page.drag([left - 20, y], [left + 500, y]);
  const { from, to, streams } = await page.inside(({ state }) => state.range);
  const tracks = streams.filter((stream) => stream[0] === 'z').map((stream) => stream.slice(1));
  const expected = sql(
    trace,
    `select name, count(*), max(dur) from slice where track_id in (${tracks}) and dur >= 0
    and ts < ${to} and (ts + dur > ${from} or ts >= ${from}) group by name order by 2 desc`,
  );
  await page.getByRole('button', { name: 'count' }).click();
  await page.rest();
  const table = await page.cells('.table');
  assert.deepEqual(
    table.map((cells) => cells[2]),
    expected.slice(0, 500).map(([, count]) => grouped(count)),
  );
  const own = table.find((cells) => cells[7].startsWith(name));
  const longest = expected.find((row) => row[0] === name)[2];
  assert.equal(own[6], await duration(page, longest));
  await page.locator('.table tbody tr').nth(table.indexOf(own)).click();
  await page.rest();
  assert.deepEqual(await page.inside(({ state }) => [state.selected.name, state.selected.dur]), [
    name,
    Number(longest),
  ]);
}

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

test('the example, looked at closely', async (t) => {
  const page = await view(t, example);
  await lookCloser(page, example);
  await page.tab('Flame graph');
  const flames = await page.locator('.flames').boundingBox();
  await page.mouse.move(flames.x + 3, flames.y + 8);
  const { from, to, streams } = await page.inside(({ state }) => state.range);
  const [[total]] = sql(
    example,
    `select sum(min(ts + dur, ${to}) - max(ts, ${from})) from slice where depth = 0
    and track_id = ${streams.at(-1).slice(1)} and ts < ${to} and ts + dur > ${from}`,
  );
  assert.equal(
    (await page.locator('#tip div').allTextContents())[1],
    `${await duration(page, total)}, 100.0%`,
  );

  await query(page, 'select slice_in, slice_out from flow order by id limit 1');
  const [[, source]] = await page.cells('.sql');
  await page.locator('.sql tbody tr').click();
  await page.tab('Selection');
  assert.match(await page.field('source'), /jobs\.c:\d+$/);
  await page.locator('.selection dt:text-is("comes from") + dd button').first().click();
  await page.rest();
  assert.equal(await page.field('id'), source);
});

for (const capture of [
  'utrace/real-ue58-editor-game.utrace',
  'perfetto/android13-app-startup.pftrace',
  'etl/perfview-net452-x64.etl',
])
  test(capture, { skip: !existsSync(CORPUS) && '../shared/corpus is not here' }, async (t) => {
    const trace = path.join(folder, `${path.parse(capture).name}.tkl`);
    run('convert', path.join(CORPUS, capture), '-o', trace); // for the many queries
    const page = await view(t, path.join(CORPUS, capture));
    await lookCloser(page, trace);
    if (!capture.startsWith('etl')) return;
    await press(page, 'Escape');
    await page.tab('Flame graph');
    const [[samples]] = sql(trace, 'select count(callsite_id) from perf_sample');
    assert.equal(
      await page.textContent('.flame h2'),
      `${grouped(samples)} samples in the whole trace`,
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

test('names from a trace stay text', async (t) => {
  const name = '<img src=x onerror="document.title=1"><b>&amp;';
  const page = await view(
    t,
    write('<i>.json', [
      { ph: 'M', name: 'process_name', pid: 1, args: { name } },
      { ph: 'M', name: 'thread_name', pid: 1, tid: 1, args: { name } },
      ...[1, 1, 1, 1, 9].map((dur, i) => ({
        ph: 'X',
        name,
        cat: name,
        pid: 1,
        tid: 1,
        ts: 10 * i,
        dur,
        args: { [name]: name },
      })),
    ]),
    '--frame-zone',
    name,
  );
  assert.deepEqual([await names(page), await page.textContent('#title')], [[name], '<i>.json']);
  await page.mouse.move(...(await page.point('z0', 45000)));
  await until(async () => (await page.textContent('#tip')).endsWith(`args.${name}: ${name}`));
  await page.mouse.click(...(await page.point('z0', 45000)));
  await page.rest();
  assert.equal(await page.textContent('.selection h2'), name);
  assert.equal(await page.field('category'), name);
  await query(page, `select name as '${name}' from slice`);
  for (const title of ['Why', 'Table', 'Flame graph']) await page.tab(title);
  for (const part of ['.frames', '.table', '.sql th', '.sql td'])
    assert.ok((await page.locator(part).first().textContent()).includes(name), part);
  assert.equal(await page.locator('img[src=x], #title i, .page b, #gutter b, #tip b').count(), 0);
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

test('logs follow the view, and lead to their time', async (t) => {
  const trace = path.join(ROOT, 'tests/fixtures/utrace/loggers.utrace');
  const logs = sql(trace, 'select ts, message from log order by ts, id');
  const page = await view(t, trace);
  await page.tab('Logs');
  const listed = async () => (await page.cells('.logs')).map((cells) => cells[4]);
  assert.deepEqual(
    await listed(),
    logs.map(([, message]) => message),
  );
  await page.locator('.logs tbody tr').last().click();
  await page.rest();
  assert.equal(await page.inside(({ state }) => state.selected.ts), logs.at(-1)[0]);
  await page.getByRole('searchbox', { name: 'Filter messages' }).fill('no message says this');
  await until(async () => !(await listed()).length);
});

test('a query can be cancelled, and a bad one says where', async (t) => {
  const page = await view(t, example);
  const ticks = () => readFileSync(`/proc/${page.server.child.pid}/stat`, 'utf8').split(' ')[13];
  await page.tab('SQL');
  await page
    .getByRole('textbox', { name: 'SQL' })
    .fill('select count(*) from slice a, slice b, slice c where a.dur + b.dur = c.dur');
  for (const stop of [
    () => page.getByRole('button', { name: 'Cancel' }).click(),
    () => page.reload(),
  ]) {
    const start = ticks();
    await page.getByRole('button', { name: 'Run' }).click();
    await until(() => ticks() - start > 10);
    await stop();
    await until(async () => {
      const spent = ticks();
      await page.waitForTimeout(300);
      return ticks() === spent;
    });
  }
  await query(page, 'select 1;\nselect nothing_here');
  assert.match(await page.textContent('.sql .status'), /line 2.*no such column: nothing_here/);
});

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
