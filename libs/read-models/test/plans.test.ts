// A read must cost the same however much has ended. Pages touched show that, where a clock could not.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { stopRuns } from '#domain/runs/control';
import { spawn } from '#domain/spawning/spawn';
import { EVERYONE } from '#domain/tree/tree';
import { sql } from '#test/postgres';
import { migratedDatabase, openRepositories, TestPod, type Repositories } from '#test/store';
import { FACTS, order, ROOT } from '../../domain/test/support/world.js';

const ROWS = 20_000;
// The smallest index over that many rows has more.
const MAX_PAGES = 80;
const tenant = 'default';
const [OTHER_ROOT, REUSED_ROOT] = ['agent:main:other', 'agent:main:reused'];
const page = { includeArchived: false, limit: 5 };

let url: string;
let pod: TestPod;
let all: Repositories;
let treeId: string;
let child: { id: string; sessionKey: string };

const READS: Record<string, () => Promise<unknown>> = {
  'what a command needs': () => {
    const needs = [
      { kind: 'run', id: child.id },
      { kind: 'item', id: 'missing' },
      { kind: 'unfinished', id: ROOT },
      { kind: 'unfinished', id: EVERYONE },
    ] as const;
    return all.projections.loadTree(treeId, needs);
  },
  'a run in its tree': () => all.projections.find('run', treeId, child.id),
  'a run by its id': () => all.projections.findInTenant('run', tenant, child.id),
  'a session by its key': () => all.sessions.locate(tenant, child.sessionKey),
  'a transcript': () => all.transcripts.load(treeId, child.sessionKey),
  'a page of events': () => all.events.read({ treeId, after: ROWS / 2, limit: 5 }),
  'a page of the inbox': () =>
    all.items.readFeed({ treeId, sessionKey: ROOT }, 'announcement', { after: ROWS / 2, limit: 5 }),
  'announcements to claim': () => all.items.claimableAnnouncements(treeId, ROOT),
  'open approvals': () => all.items.listOpenApprovals({ tenant, limit: 5 }),
  'recent children': () => all.runs.recentChildren(treeId, ROOT),
  'runs by their ids': () => all.projections.runParts(treeId, [child.id]).next(),
  'the statuses of a batch': () => all.runs.countByStatus(treeId, [child.id]),
  "a tenant's runs": () => all.runs.list({ tenant, ...page }),
  "a tree's runs": () => all.runs.list({ tenant, treeId, ...page, includeArchived: true }),
  'the children of a session in another tree': () =>
    all.runs.list({ tenant, requesterKey: OTHER_ROOT, ...page, includeArchived: true }),
  'the children of a key that two other trees have had': () =>
    all.runs.list({ tenant, requesterKey: REUSED_ROOT, ...page, includeArchived: true }),
  sessions: () => all.sessions.list({ tenant, ...page }),
  'due jobs': () => Promise.all([all.work.due('subagent', '', 200), all.work.due('announce', '', 200)]),
  'due timers': () =>
    Promise.all((['run', 'session', 'item'] as const).map((kind) => all.work.dueTimers(kind, 200, 0))),
  'the load of the queues': () => all.work.queueLoads(),
  orphans: () => all.work.orphans(0),
  'lost claims': () => all.work.lostClaims([{ runId: child.id, epoch: 1 }]),
};

/** Copies the first row that fits `where`, with `changes` as the arguments of json_build_object. */
const copy = (table: string, where: string, changes: string): string => `
  INSERT INTO ${table} SELECT copy.* FROM (SELECT one FROM ${table} one WHERE ${where} LIMIT 1) AS sample,
    generate_series(100, ${99 + ROWS}) n, json_populate_record(one, json_build_object('seq', n, ${changes})) AS copy`;

beforeAll(async () => {
  url = await migratedDatabase();
  pod = new TestPod(url);
  treeId = await pod.createTree();
  child = await pod.run(treeId, (d) => {
    stopRuns(d, [spawn(d, ROOT, order(), FACTS).id], true);
    return spawn(d, ROOT, order(), FACTS);
  });
  for (const table of ['runs', 'sessions', 'items', 'events']) {
    await pod.db.query(`ALTER TABLE ${table} SET (autovacuum_enabled = off)`);
  }
  // One connection, which prepares its statements while the tables are nearly empty.
  all = await openRepositories(url, 1);
  for (const read of Object.values(READS)) await read();

  const [id, key] = [`md5(n::text)::uuid`, `'agent:main:subagent:' || md5(n::text)`];
  const old = `now() - interval '1 day' - n * interval '1 second'`;
  const statements = [
    copy(
      'runs',
      'ended_at IS NOT NULL',
      `'id', ${id}, 'session_key', ${key}, 'created_at', ${old}, 'ended_at', ${old}`,
    ),
    copy('sessions', `kind = 'subagent'`, `'id', ${key}, 'session_id', ${id}, 'created_at', ${old}, 'due_at', NULL`),
    ...[OTHER_ROOT, REUSED_ROOT, REUSED_ROOT].map(
      (root) => `
        INSERT INTO sessions SELECT copy.* FROM sessions one, json_populate_record(one, json_build_object(
          'id', '${root}', 'tree_id', gen_random_uuid(), 'session_id', gen_random_uuid())) AS copy WHERE one.id = '${ROOT}'`,
    ),
    copy('items', 'true', `'id', ${id}, 'open', false, 'created_at', ${old}`),
    copy('events', `type = 'run.completed'`, `'session_key', ${key}`),
  ];
  await sql(url, statements.join(';'));
});

afterAll(() => Promise.all([pod.close(), all.source.destroy()]));

async function pagesTouchedBy(read: () => Promise<unknown>): Promise<number> {
  const text = `
    SELECT sum(pg_stat_get_xact_blocks_fetched(oid))::int AS pages FROM pg_class
    WHERE relnamespace = 'public'::regnamespace`;
  const pages = async () => (await all.db.query<{ pages: number }>(text))[0]!.pages;
  // The pool has one connection, so every query of the read is in this transaction.
  await all.db.query('BEGIN');
  const before = await pages();
  await read();
  const touched = (await pages()) - before;
  await all.db.query('COMMIT');
  return touched;
}

test('a walk over the runs of the tree would be noticed', async () => {
  const walk = () => all.db.query('SELECT count(*) FROM runs WHERE tree_id = $1', [treeId]);
  expect(await pagesTouchedBy(walk)).toBeGreaterThan(MAX_PAGES);
});

describe.each([
  ['without statistics', 'SELECT'],
  ['with fresh statistics', 'ANALYZE'],
])(`in a tree of ${ROWS} ended runs, %s`, (_, statement) => {
  beforeAll(() => sql(url, statement).then(() => undefined));

  test.each(Object.entries(READS))('reading %s touches few pages', async (_name, read) => {
    expect(await pagesTouchedBy(read)).toBeLessThan(MAX_PAGES);
  });
});
