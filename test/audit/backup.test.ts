import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { gunzipSync, gzipSync } from 'node:zlib';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { readBackup } from '#database/backup/readBackup';
import { restoreBackup } from '#database/backup/restoreBackup';
import { Database } from '#database/database';
import { migrate } from '#database/migrate';
import { migrateQueues } from '#queue/migrateQueues';
import { gate, tool } from '#test/model';
import { KEY, startOffshoot, type Offshoot } from '#test/offshoot';
import { runCli, startPod, type Place } from '#test/pods';
import { freshDatabase, sql } from '#test/postgres';
import { restClient, type Json } from '#test/rest';
import { migratedDatabase, openRepositories } from '#test/store';
import { hasSystemPostgres, startSystemPostgres } from '#test/systemPostgres';

const AWKWARD = 'one\n\\.\n\ttwo\r\n\\N \u2028 🌱';
const BYTES = randomBytes(1_500_000);

let app: Offshoot;
let file: string;
let taken: { ended: Json; fileId: string; issuedKey: string; midwayRunId: string };

const at = (env: NodeJS.ProcessEnv): Place => ({
  cwd: app.folder,
  env: { PATH: process.env.PATH, OFFSHOOT_API_KEY: KEY, ...env },
});

const restoreBytes = async (url: string, bytes: Buffer) => restoreBackup(url, await readBackup(Readable.from([bytes])));

/** The backup is of the embedded database, while a run is between two tools with side effects. */
beforeAll(async () => {
  const held = gate();
  const append = (word: string) => tool('exec', { command: `echo ${word} >> effects` });
  app = await startOffshoot({
    env: { DATABASE_URL: undefined, REDIS_URL: undefined },
    queues: 'postgres',
    async answer({ who, step }) {
      if (who !== 'midway') return { text: AWKWARD };
      if (step === 1) await held.pass();
      return [append('before'), append('after')][step] ?? { text: 'done' };
    },
  });
  const [kept, erased] = [await app.session({ name: 'kept' }), await app.session({ name: 'erased' })];
  const ended = await app.ended((await app.spawn(kept, AWKWARD)).runId);
  await app.ok(app.send('DELETE', `/v1/sessions/${erased}`));
  const { fileId } = await app.upload('data.bin', BYTES);
  const { key: issuedKey } = await app.ok(app.post('/v1/admin/keys', { name: 'ci', tenant: 'acme', role: 'client' }));
  const { runId: midwayRunId } = await app.spawn(kept, '@midway');
  await held.reached(1);
  taken = { ended, fileId, issuedKey, midwayRunId };

  file = join(app.folder, 'offshoot.backup');
  expect(await app.cli('backup', file)).toMatchObject({ code: 0, stdout: expect.stringContaining('2 trees') });
  held.open();
  await app.ended(midwayRunId);
  await app.api.stop('SIGTERM');
});

afterAll(() => app.close());

async function expectToServeTheBackup(place: Place): Promise<void> {
  writeFileSync(join(app.workspace, 'effects'), '');
  const pod = await startPod('all', place);
  onTestFinished(async () => void (await pod.stop('SIGTERM')));
  const api = restClient(pod.url, KEY);
  expect(await api.get(`/v1/runs/${taken.ended.runId}`)).toEqual(taken.ended);
  expect((await api.download(taken.fileId)).equals(BYTES)).toBe(true);
  expect((await api.send('GET', '/v1/sessions/agent:main:erased')).status).toBe(410);
  expect(await restClient(pod.url, taken.issuedKey).get('/v1/me')).toMatchObject({ tenant: 'acme' });
  expect(await api.ended(taken.midwayRunId)).toMatchObject({ status: 'completed' });
  expect(readFileSync(join(app.workspace, 'effects'), 'utf8'), 'what is repeated').toBe('after\n');
  expect(await runCli(['audit', 'verify'], place)).toMatchObject({ code: 0 });
}

test('a backup is private, and is not written over', async () => {
  expect(statSync(file).mode & 0o777).toBe(0o600);
  expect(await app.cli('backup', file)).toMatchObject({ code: 1, stderr: expect.stringContaining('exists') });
});

test.for([
  ['backup', 'absent/x', 'cannot write to the folder absent: no such file or folder'],
  ['backup', 'offshoot.json5/x', 'cannot write to the folder offshoot.json5: not a directory'],
  ['backup', '.', '. is a folder: name a file in it'],
  ['restore', 'absent', 'cannot read absent: no such file or folder'],
  ['restore', '.', 'cannot read .: is a folder, not a file'],
] as const)('%s %s says what is wrong with the path', async ([command, path, cause]) => {
  expect(await app.cli(command, path)).toMatchObject({ code: 1, stderr: `offshoot: ${cause}\n` });
});

test('a new data folder serves the backup, and repeats only what came after it', async () => {
  const place = at({ OFFSHOOT_DATA_DIR: join(app.folder, 'restored') });
  expect(await runCli(['restore', 'offshoot.json5'], place)).toMatchObject({ code: 1 });
  expect(existsSync(join(app.folder, 'restored'))).toBe(false);
  expect(await runCli(['restore', file], place)).toMatchObject({ code: 0 });
  await expectToServeTheBackup(place);
});

test.runIf(hasSystemPostgres())('it moves to an outside server, where pg_dump and pg_restore work too', async () => {
  const server = await startSystemPostgres();
  onTestFinished(async () => void (await server.stop()));
  const [first, second] = [await server.createDatabase('first'), await server.createDatabase('second')];
  expect(await runCli(['restore', file], at({ DATABASE_URL: first }))).toMatchObject({ code: 0 });

  await migrateQueues(first);
  const dump = join(app.folder, 'offshoot.dump');
  await server.tool(
    'pg_dump',
    '--format=custom',
    '--exclude-schema=bullmq',
    '--exclude-table-data=pods',
    `--file=${dump}`,
    first,
  );
  await server.tool('pg_restore', '--no-owner', '--no-privileges', '--single-transaction', `--dbname=${second}`, dump);
  await expectToServeTheBackup(at({ DATABASE_URL: second }));
});

test('a run that was at work is an orphan since the backup, and not since its claim', async () => {
  const url = await migratedDatabase();
  const { takenAt } = await restoreBytes(url, readFileSync(file));
  const { db, work, source } = await openRepositories(url);
  onTestFinished(() => source.destroy());
  await db.query(`UPDATE runs SET status_at = status_at - interval '1 day'`);
  const [orphan] = await work.orphans(0);
  expect(orphan?.runId).toBe(taken.midwayRunId);
  expect(Number(orphan?.orphanedMs)).toBeLessThan(Date.now() - Date.parse(takenAt) + 60_000);
});

test('a restore that is refused changes nothing', async () => {
  const url = await freshDatabase();
  const db = new Database(url);
  await migrate(db, url).finally(() => db.close());
  const whole = readFileSync(file);
  const edited = (edit: (text: string) => string): Buffer => gzipSync(edit(gunzipSync(whole).toString()), { level: 0 });
  const withWrongChecksum = Buffer.concat([whole.subarray(0, -8), Buffer.alloc(4), whole.subarray(-4)]);

  for (const [bytes, reason] of [
    [Buffer.from('PGDMP'), 'not a whole backup'],
    [gzipSync('SELECT 1;\n'), 'not a backup'],
    [whole.subarray(0, -100), 'unexpected end of file'],
    [withWrongChecksum, 'incorrect data check'],
    [edited((text) => text.slice(0, -3)), 'ends in the middle of a table'],
    [edited((text) => text.replace('"migrations":[', '$&"Later1900000000000",')), 'newer release'],
  ] as const) {
    await expect(restoreBytes(url, bytes)).rejects.toThrow(reason);
    expect(await sql(url, 'SELECT FROM events')).toEqual([]);
  }

  await sql(url, `INSERT INTO pods VALUES ('live', true, 'postgres', now(), now(), 'infinity', '{}')`);
  await expect(restoreBytes(url, whole)).rejects.toThrow('a pod is using the database');
  await sql(url, 'DELETE FROM pods');
  expect(await restoreBytes(url, whole)).toMatchObject({ trees: 2 });
  await expect(restoreBytes(url, whole)).rejects.toThrow('not empty');
  expect(
    await sql(url, `SELECT FROM pg_sequences WHERE sequencename !~ '^migrations_'`),
    'sequences, which a backup would not carry',
  ).toEqual([]);
});
