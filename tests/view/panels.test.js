// Looking closer: selections, searches, tables, flame graphs, logs and SQL, against `tickline sql`.
import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { CORPUS, ROOT, run, sql, until } from './page.js';
import {
  duration,
  example,
  folder,
  grouped,
  names,
  press,
  query,
  quoted,
  view,
  write,
} from './visit.js';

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
