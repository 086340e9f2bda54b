import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { forever, startModel } from '#test/model';
import { startOffshoot } from '#test/offshoot';
import { runCli } from '#test/pods';
import { freshDatabase } from '#test/postgres';
import { freePort } from '#test/processes';
import { scratch } from '#test/scratch';
import { openRepositories } from '#test/store';
import { until } from '#test/until';

it('finds an orphaned run and a stale allow-list entry, and fixes both only when asked', async () => {
  const app = await startOffshoot({
    subagents: { allowAgents: ['main', 'gone'], recovery: { mode: 'unknown' } },
    answer: forever,
  });
  const { runId } = await app.spawn(await app.session(), '@a');
  await until('the call', () => app.calls.length);
  await app.api.stop();
  const { db, work, source } = await openRepositories(app.databaseUrl);
  await until('the lease to lapse', async () => {
    await db.query('UPDATE pods SET lease_until = now()');
    return (await work.orphans(6)).length;
  });
  await source.destroy();
  const state = async () => [
    (await app.sql('SELECT status FROM runs'))[0].status,
    JSON.parse(readFileSync(join(app.folder, 'offshoot.json5'), 'utf8')).agents.defaults.subagents.allowAgents,
  ];

  const found = await app.cli('doctor');
  expect(found.code).toBe(1);
  expect(found.stdout).toMatch(new RegExp(`^problem .*1 orphaned run, such as ${runId}`, 'm'));
  expect(found.stdout).toMatch(/^problem .*allowAgents: "gone"/m);
  expect(await state()).toEqual(['running', ['main', 'gone']]);

  const fixed = await app.cli('doctor', '--fix');
  expect([fixed.code, fixed.stdout.match(/^fixed/gm)?.length]).toEqual([0, 2]);
  expect(await state()).toEqual(['unknown', ['main']]);
});

it('names every service that is away, and no password', async () => {
  const database = new URL(await freshDatabase());
  database.pathname = 'absent';
  const cwd = scratch();
  const audit = { checkpoints: { folder: 'offshoot.json5/checkpoints' } };
  const agents = { defaults: { sandbox: { mode: 'all' }, workspace: 'offshoot.json5/work' } };
  const endpoint = `http://127.0.0.1:${await freePort()}`;
  const s3 = { bucket: 'files', endpoint, accessKeyId: 'test-access-key', secretAccessKey: 'test-secret-key' };
  writeFileSync(join(cwd, 'offshoot.json5'), JSON.stringify({ agents, audit, files: { s3 } }));
  const env = { DATABASE_URL: database.href, REDIS_URL: `redis://127.0.0.1:${await freePort()}`, PATH: cwd };
  const { code, stdout } = await runCli(['doctor'], { cwd, env });
  expect(code).toBe(1);
  expect(stdout).toMatch(/^problem +postgres +.*database "absent" does not exist/m);
  expect(stdout).toMatch(/^problem +redis +.*ECONNREFUSED/m);
  expect(stdout).toMatch(/^problem +files +.*files.s3.*ECONNREFUSED/m);
  expect(stdout).toMatch(/^problem +tools +The bubblewrap sandbox cannot start/m);
  expect(stdout).toMatch(/^problem +folders +the workspace of agent main \(.*json5\/work\) cannot be used/m);
  expect(stdout).toMatch(/^problem +audit +audit.checkpoints.folder cannot be used \(ENOTDIR\)/m);
  expect(stdout).not.toContain(database.password);
});

it('makes no database where there is none, and says whether one could be made', async () => {
  const cwd = scratch();
  const { code, stdout } = await runCli(['doctor'], { cwd, env: { HOME: cwd } });
  expect([code, readdirSync(cwd)]).toEqual([0, []]);
  expect(stdout).toMatch(/^warning +postgres +there is no database in /m);

  writeFileSync(join(cwd, 'file'), '');
  const blocked = await runCli(['doctor'], { cwd, env: { HOME: cwd, OFFSHOOT_DATA_DIR: 'file/data' } });
  expect(blocked.stdout).toMatch(/^problem +postgres +there is no database .*cannot be used/m);
});

it('does not take a missing or unmigrated database for an intact one', async () => {
  const cwd = scratch();
  const nowhere = await runCli(['audit', 'verify'], { cwd, env: { HOME: cwd } });
  expect([nowhere.code, nowhere.stderr]).toEqual([1, expect.stringContaining('there is no database')]);
  expect(existsSync(join(cwd, '.offshoot'))).toBe(false);

  // A server with DATABASE_URL keeps its key here, and no database.
  mkdirSync(join(cwd, '.offshoot'));
  const elsewhere = await runCli(['audit', 'verify'], { cwd, env: { HOME: cwd } });
  expect([elsewhere.code, elsewhere.stderr]).toEqual([1, expect.stringContaining('there is no database')]);
  expect(readdirSync(join(cwd, '.offshoot'))).toEqual([]);

  const place = { cwd, env: { DATABASE_URL: await freshDatabase() } };
  const early = await runCli(['audit', 'verify'], place);
  expect([early.code, early.stderr]).toEqual([1, expect.stringContaining('offshoot migrate')]);
  expect(await runCli(['migrate'], place)).toMatchObject({ code: 0, stdout: expect.stringContaining('Applied') });
  expect((await runCli(['audit', 'verify'], place)).stdout).toBe('Intact: 0 events in 0 trees.\n');
});

it('calls each configured model once, only when asked, and names what is wrong', async (test) => {
  const refusals: Record<string, number> = { retired: 404, unpaid: 402, down: 503 };
  const server = await startModel(({ model }) => (refusals[model] ? { status: refusals[model] } : { text: 'OK' }));
  test.onTestFinished(() => server.close());
  const cwd = scratch();
  const model = { primary: 'p/good', fallbacks: ['p/retired', 'p/unpaid'] };
  const file = {
    models: { providers: { p: { baseUrl: server.url } } },
    agents: { defaults: { model, subagents: { model: 'p/down' } }, list: [{ id: 'one' }, { id: 'two' }] },
  };
  writeFileSync(join(cwd, 'offshoot.json5'), JSON.stringify(file));
  await runCli(['doctor'], { cwd, env: { HOME: cwd } });
  expect(server.calls).toEqual([]);

  const { code, stdout } = await runCli(['doctor', '--models'], { cwd, env: { HOME: cwd } });
  expect([code, server.calls.map((call) => call.model)]).toEqual([1, ['good', 'retired', 'unpaid', 'down']]);
  expect(stdout).toMatch(/^ok +models +p\/good answered: window of 200000 tokens; takes text; no price/m);
  expect(stdout).toMatch(/^problem +models +p\/retired: HTTP 404.*Check the model's id/m);
  expect(stdout).toMatch(/^problem +models +p\/unpaid: HTTP 402.*out of credit/m);
  expect(stdout).toMatch(/^problem +models +p\/down: HTTP 503.*server is up/m);
});
