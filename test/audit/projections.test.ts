import { afterAll, beforeAll, expect, it } from 'vitest';
import { Database } from '#database/database';
import { compare, replace } from '#read-models/projections/compare';
import {
  checkTree,
  forEveryTree,
  rebuildTree,
  type TreeOutcome,
  type TreeWork,
} from '#read-models/projections/rebuild';
import { Replay } from '#read-models/projections/replay';
import { ENTITY_KINDS, tables } from '#read-models/projections/tables';
import { tool } from '#test/model';
import { startOffshoot, type Offshoot } from '#test/offshoot';
import { runCli } from '#test/pods';
import { scratch } from '#test/scratch';

const TABLES = Object.values(tables).map(({ name }) => name);

let app: Offshoot;
let db: Database;
let key: string;

const stored = () =>
  Promise.all(TABLES.map((name) => app.sql(`SELECT to_jsonb(t) AS row FROM ${name} t ORDER BY tree_id, id`)));

async function outcomes(work: TreeWork) {
  const byKey: Record<string, TreeOutcome> = {};
  await forEveryTree(db, work, { onEvents: () => undefined, onTree: (tree, is) => (byKey[tree.rootKey] = is) });
  return byKey;
}

beforeAll(async () => {
  app = await startOffshoot({
    subagents: { maxSpawnDepth: 2, maxChildrenPerAgent: 20 },
    answer: ({ who, step }) =>
      (who === 'boss' ? [tool('sessions_spawn', { task: '@leaf' }), tool('sessions_yield')] : [])[step] ?? {
        text: 'ok',
      },
  });
  db = new Database(app.databaseUrl);
  key = await app.session({ name: 'history', metadata: { team: 'é' } });
  const batch = { tasks: [{ goal: '@a' }, { goal: '@b' }] };
  await app.ok(app.post(`/v1/sessions/${key}/delegate?wait=60`, batch, { 'idempotency-key': 'once' }));
  await app.ended((await app.spawn(key, '@boss')).runId);
  await app.ended((await app.say(await app.session({ name: 'chat', kind: 'hosted' }), '@boss')).runId);
});
afterAll(() => Promise.all([db.close(), app.close()]));

it('gives the same rows and answers after every projection was truncated', async () => {
  const paths = ['/v1/runs', '/v1/sessions', `/v1/sessions/${key}/announcements`, `/v1/sessions/${key}/tree`];
  const answers = () => Promise.all([stored(), ...paths.map((path) => app.get(path))]);
  const before = await answers();
  await app.sql(`TRUNCATE ${TABLES.join(', ')}`);
  expect(await app.cli('projections', 'check')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('4 missing runs'),
  });
  const rebuilt = await app.cli('projections', 'rebuild');
  expect([rebuilt.code, rebuilt.stdout]).toEqual([0, expect.stringContaining('2 repaired')]);
  expect(await answers()).toEqual(before);
});

it('says that a rebuild needs the primary', async () => {
  const DATABASE_URL = `${app.databaseUrl}?options=-c%20default_transaction_read_only%3Don`;
  expect(await runCli(['projections', 'rebuild'], { cwd: scratch(), env: { DATABASE_URL } })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('read-only transaction: this command needs the primary'),
  });
});

it('finds and repairs an edited, an added and a removed row', async () => {
  const before = await stored();
  const [{ treeId }] = await app.events(key);
  await app.sql(`
    UPDATE runs SET status = 'failed' WHERE tree_id = '${treeId}' AND spec->>'task' = '@a';
    UPDATE sessions SET state = state::jsonb || '{"children": 9}' WHERE id = '${key}';
    INSERT INTO prompts VALUES ('${treeId}', 'stray', 1, NULL, '{}'); DELETE FROM receipts`);
  const differences = [
    { kind: 'prompt', how: 'extra', example: 'stray' },
    { kind: 'receipt', how: 'missing' },
    { kind: 'run', how: 'different', rows: 1 },
    { kind: 'session', how: 'different', example: key },
  ];
  for (const work of [checkTree, rebuildTree])
    expect(await outcomes(work)).toMatchObject({ [key]: { differences }, 'agent:main:chat': { differences: [] } });
  expect(await stored()).toEqual(before);
});

it.each([1, 7])('gives the same rows when it forgets all that it holds after every %i events', async (page) => {
  const before = await stored();
  const forgetful: TreeWork = (_, tree, onEvents) =>
    db.transaction(async (transaction) => {
      const replay = new Replay(db, transaction, tree, { page, entities: 0 });
      await replay.advance(tree.seq, onEvents);
      await replace(transaction, tree.treeId, replay.rows, ENTITY_KINDS);
      return compare(replay.rows);
    });
  expect(Object.values(await outcomes(forgetful))).toEqual([{ differences: [] }, { differences: [] }]);
  expect(await stored()).toEqual(before);
});

it('loses no write that comes while it rebuilds', async () => {
  const busy = await app.session({ name: 'busy' });
  let working = true;
  const client = async () => {
    for (let round = 0; round < 4; round++) await app.ended((await app.spawn(busy, '@boss')).runId);
  };
  const load = Promise.all([client(), client(), client()]).finally(() => (working = false));
  do {
    // No read depends on this column, and it makes each rebuild write.
    await app.sql(`UPDATE runs SET seq = 0 WHERE ended_at IS NOT NULL`);
    expect((await outcomes(rebuildTree))[busy]).toHaveProperty('differences');
    expect((await outcomes(checkTree))[busy]).toEqual({ differences: [] });
  } while (working);
  await load;
  expect((await app.inbox(busy)).map(({ results }) => results[0].status)).toEqual(Array(12).fill('completed'));
  expect((await outcomes(checkTree))[busy]).toEqual({ differences: [] });
});

it('leaves alone a tree with an unknown event or a gap, and goes on with the others', async () => {
  const [future, holed] = await Promise.all([key, 'agent:main:chat'].map(async (k) => (await app.events(k))[0].treeId));
  await app.sql(`
    SET session_replication_role = replica;
    UPDATE events SET type = 'run.teleported' WHERE tree_id = '${future}' AND seq = 5;
    DELETE FROM events WHERE tree_id = '${holed}' AND seq = 3`);
  const before = await stored();
  const { code, stdout } = await app.cli('projections', 'rebuild');
  expect(code).toBe(1);
  expect(stdout).toMatch(new RegExp(`${future}.*left alone: seq 5`));
  expect(stdout).toMatch(new RegExp(`${holed}.*failed: seq 3 is missing`));
  expect(stdout).toContain('1 tree in order');
  expect(await stored()).toEqual(before);
});

it('makes a pod forget the damaged rows that it had read', async () => {
  const damaged = await app.session({ name: 'damaged' });
  await app.sql(`UPDATE sessions SET state = state::jsonb || '{"children": 9}' WHERE id = '${damaged}'`);
  const other = await app.addApi();
  await other.spawn(damaged, '@a').then(({ runId }) => app.ended(runId));
  await other.get(`/v1/sessions/${damaged}/tools`);
  await outcomes(rebuildTree);
  await app.ended((await other.spawn(damaged, '@b')).runId);
  expect(await outcomes(checkTree)).toMatchObject({ [damaged]: { differences: [] } });
  await other.stop();
});
