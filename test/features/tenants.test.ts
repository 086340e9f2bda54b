import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { forever, gate, tool } from '#test/model';
import { restClient, type Json, type Rest } from '#test/rest';
import { until } from '#test/until';
import { startWebhookSink } from '#test/webhookSink';
import { after, expectProblem, look, script, stage } from './stage.js';

const sink = await startWebhookSink();
afterAll(() => sink.close());

const FILE_KEY = 'file-key-0123456789abcdef';
const app = stage({
  subagents: { maxConcurrent: 20 },
  config: {
    channels: { hook: sink.channel, other: sink.channel },
    auth: { keys: [{ key: FILE_KEY, name: 'narrow', role: 'admin', agents: ['main'] }] },
  },
});

const issue = (fields: object): Promise<Json> => app.ok(app.post('/v1/admin/keys', { name: 'ci', ...fields }));
const configure = (name: string, settings: object) => app.send('PUT', `/v1/admin/tenants/${name}`, settings);

async function newTenant(tenant: string, settings: object = {}): Promise<Rest> {
  await app.ok(configure(tenant, settings));
  return restClient(app.url, (await issue({ tenant })).key);
}

const finish = async (as: Rest, key: string, options?: object, task = 'A task'): Promise<Json> =>
  as.ended((await as.spawn(key, task, options)).runId);

const totals = async (as: Rest, query: string): Promise<Json[]> =>
  (await as.get(`/v1/usage?${query}`)).rows.map(({ usage, ...group }: Json) => ({ ...group, total: usage.total }));

describe('keys', () => {
  let otherPod: Rest;
  beforeAll(async () => void (otherPod = await app.addApi()));

  test('work on every pod at once, are stored as a hash, and leave a record', async () => {
    const { key, keyId } = await issue({ tenant: 'initech' });
    expect(await restClient(otherPod.url, key).get('/v1/me')).toMatchObject({ tenant: 'initech', role: 'client' });
    await app.ok(app.send('DELETE', `/v1/admin/keys/${keyId}`));
    expect(JSON.stringify(await app.sql('SELECT * FROM admin_events'))).not.toContain(key);
    const { events } = await app.get('/v1/admin/events');
    expect(events.filter(({ data }: Json) => data.keyId === keyId)).toMatchObject([
      { type: 'key.issued', actor: 'default' },
      { type: 'key.revoked', actor: 'default' },
    ]);
    expect(JSON.stringify([events, await app.get('/v1/admin/keys')])).not.toMatch(/hash|osk_/);
  });

  test('once revoked, lose their long polls and streams on another pod', async () => {
    const { key, keyId } = await issue({ tenant: 'initech' });
    const client = restClient(otherPod.url, key);
    const path = `/v1/sessions/${await client.session()}`;
    const poll = client.send('GET', `${path}/announcements?wait=60`);
    const headers = { authorization: `Bearer ${key}`, accept: 'text/event-stream' };
    const stream = await fetch(`${otherPod.url}${path}/events`, { headers });
    const cut = expect(stream.text()).rejects.toThrow();
    await app.ok(app.send('DELETE', `/v1/admin/keys/${keyId}`));
    await expectProblem(poll, 401, 'unauthorized', 'revoked');
    await cut;
  });

  test('are issued once for an Idempotency-Key', async () => {
    const send = () => app.post('/v1/admin/keys', { name: 'ci', tenant: 'once' }, { 'idempotency-key': 'one' });
    const { keyId } = await app.ok(send());
    expect((await send()).body).toMatchObject({ status: 409, detail: expect.stringContaining(keyId) });
    expect((await app.get('/v1/admin/keys?tenant=once')).keys).toHaveLength(1);
  });

  test('are all kept when two pods issue them at once', async () => {
    const body = { name: 'ci', tenant: 'racing' };
    await Promise.all(
      [app, otherPod, app, otherPod, app, otherPod].map((pod) => pod.ok(pod.post('/v1/admin/keys', body))),
    );
    expect((await app.get('/v1/admin/keys?tenant=racing')).keys).toHaveLength(6);
  });

  test('are not issued by an admin that is limited to some agents', () =>
    expectProblem(restClient(app.url, FILE_KEY).post('/v1/admin/keys', { name: 'wider' }), 403, 'forbidden'));

  test("with the role admin place and release a legal hold on their own tenant's trees", async () => {
    const admin = restClient(app.url, (await issue({ tenant: 'sued', role: 'admin' })).key);
    const path = `/v1/sessions/${await admin.session({ kind: 'external' })}`;
    await app.ok(admin.send('PUT', `${path}/hold`, { reason: 'A case' }));
    await expectProblem(admin.send('DELETE', path), 409, 'legal_hold');
    await app.ok(admin.send('DELETE', `${path}/hold`));
    await app.ok(admin.send('DELETE', path));
  });

  test('share one request rate across pods', async () => {
    await app.ok(configure('hasty', { requestsPerMinute: 1 }));
    const { key } = await issue({ tenant: 'hasty' });
    await restClient(otherPod.url, key).get('/v1/me');
    const refused = await restClient(app.url, key).send('GET', '/v1/me');
    await expectProblem(refused, 429, 'rate_limited', 'requestsPerMinute');
    expect(refused.headers.get('retry-after')).toBe('60');
  });
});

describe('settings', () => {
  test.each([
    ['Default', {}, 'letter case'],
    ['.hidden', {}, 'name'],
    ['a', { budget: { tokens: 5 } }, 'period'],
    ['a', { budget: { period: 'day' } }, 'needs tokens'],
    ['a', { budget: { period: 'day', runs: 5, seconds: 60 } }, 'budget.seconds'],
    ['a', { models: ['nope'] }, 'nope'],
    ['a', { channels: ['nope'] }, 'nope'],
    ['a', { roots: ['/'] }, 'tools.fs.roots'],
  ])('of %s refuse %j', async (name, settings, cause) => {
    expect(await configure(name, settings)).toMatchObject({
      status: 400,
      body: { detail: expect.stringContaining(cause) },
    });
  });

  test('are replaced whole, except a legal hold', async () => {
    await app.ok(configure('held', { weight: 2, legalHold: true }));
    await app.ok(configure('held', { maxConcurrent: 3 }));
    expect(await app.get('/v1/admin/tenants/held')).toEqual({ name: 'held', maxConcurrent: 3, legalHold: true });
  });

  test('give a new tenant no terminal and no shared folder, and take neither from the default one', async () => {
    mkdirSync(join(app.workspace, 'own'), { recursive: true });
    writeFileSync(join(app.workspace, 'notes.txt'), 'for the operator');
    const tenant = await newTenant('confined', { roots: [join(app.workspace, 'own')] });
    const key = await tenant.session();
    const child = script(tool('read', { path: 'notes.txt' }), tool('exec', { command: 'echo $((6 * 7))x' }));
    await finish(tenant, key, {}, child.tag);
    expect((await child.call(2)).toolResults.join()).not.toMatch(/for the operator|42x/);
    expect((await tenant.get(`/v1/sessions/${key}/tools`)).tools).not.toContain('exec');
    await expectProblem(
      tenant.post(`/v1/sessions/${key}/spawn`, { task: 'a', cwd: app.workspace }),
      400,
      'invalid_cwd',
    );
    expect((await finish(tenant, key, { cwd: join(app.workspace, 'own') })).status).toBe('completed');
    expect((await app.get(`/v1/sessions/${await app.external()}/tools`)).tools).toContain('exec');
  });

  test('keep the instruction files of a repository above its folders from it', async () => {
    const root = join(app.workspace, 'granted');
    mkdirSync(join(root, 'project'), { recursive: true });
    writeFileSync(join(root, 'CLAUDE.md'), 'for the tenant');
    const planted = ['.git', 'AGENTS.md'].map((name) => join(app.folder, name));
    for (const path of planted) writeFileSync(path, 'for the operator');
    onTestFinished(() => planted.forEach((path) => rmSync(path)));
    async function promptOf(as: Rest, name: string, options?: object): Promise<string> {
      const child = script();
      await finish(as, await as.session({ name }), options, child.tag);
      return (await child.call(0)).system;
    }

    const tenant = await newTenant('below', { roots: [root] });
    expect(await promptOf(tenant, 'own-folder')).not.toContain('for the operator');
    expect(
      (await promptOf(tenant, 'granted', { cwd: join(root, 'project') })).match(/for the (tenant|operator)/g),
    ).toEqual(['for the tenant']);
    expect(await promptOf(app, 'unconfined')).toContain('for the operator');
  });

  test('refuse a model, and end a run that is using it', async () => {
    const tenant = await newTenant('modest');
    const [key, held] = [await tenant.session(), gate()];
    const child = script(after(held, look()));
    const { runId } = await tenant.spawn(key, child.tag);
    await child.call(0);
    await app.ok(configure('modest', { models: ['other/*'] }));
    held.open();
    expect(await tenant.ended(runId)).toMatchObject({ status: 'failed', error: { code: 'forbidden' } });
    await expectProblem(tenant.post(`/v1/sessions/${key}/spawn`, { task: 'a' }), 403, 'forbidden', 'other/*');
    await expectProblem(tenant.post('/v1/sessions', { name: 'chat', kind: 'hosted' }), 403, 'forbidden', 'other/*');
  });

  test("limit the channels, whose posts name the tenant and the session's metadata", async () => {
    const tenant = await newTenant('posting', { channels: ['hook'] });
    await expectProblem(tenant.post('/v1/sessions', { route: { channel: 'other' } }), 400, 'unknown_channel');
    const key = await tenant.session({ route: { channel: 'hook' }, metadata: { customer: 'c1' } });
    await tenant.spawn(key, 'A task', { metadata: { job: 'j1' } });
    const [{ body }] = (await sink.receives(1)) as [Json];
    expect([body.tenant, body.metadata]).toEqual(['posting', { customer: 'c1' }]);
  });
});

describe('a budget', () => {
  const refusal = (tenant: Rest, key: string) =>
    until('the budget to be spent', async () => {
      const answer = await tenant.post(`/v1/sessions/${key}/spawn`, { task: script(forever).tag });
      if (answer.status === 202) await tenant.control(key, answer.body.runId, 'stop');
      return answer.status === 409 && answer;
    });

  test('spans sessions, stops work in progress, and starts again in the next period', async () => {
    const tenant = await newTenant('thrifty', { budget: { tokens: 1, period: 'day' } });
    const held = gate();
    const child = script(after(held, look()));
    const { runId } = await tenant.spawn(await tenant.session({ name: 'one' }), child.tag);
    await child.call(0);
    await finish(tenant, await tenant.session({ name: 'two' }));
    const key = await tenant.session({ name: 'three', kind: 'hosted' });
    await expectProblem(refusal(tenant, await tenant.session()), 409, 'budget_exceeded', 'tenant thrifty');
    await expectProblem(tenant.post(`/v1/sessions/${key}/messages`, { text: 'Hello' }), 409, 'budget_exceeded');
    held.open();
    expect(await tenant.ended(runId)).toMatchObject({ status: 'interrupted', error: { code: 'budget_exceeded' } });
    expect((await app.finish('Another tenant')).status).toBe('completed');

    await tenant.get('/v1/usage');
    await app.sql(`UPDATE usage_days SET day = day - 1 WHERE tenant = 'thrifty'`);
    await until(
      'a new day',
      async () => (await tenant.post(`/v1/sessions/${key}/spawn`, { task: 'a' })).status === 202,
    );
  });

  test('counts runs', async () => {
    const tenant = await newTenant('counted', { budget: { runs: 1, period: 'month' } });
    await expectProblem(refusal(tenant, await tenant.session()), 409, 'budget_exceeded', 'budget.runs');
  });
});

describe('usage', () => {
  let tenant: Rest;
  let each: number;
  beforeAll(async () => {
    tenant = await newTenant('billed');
    const [one, two] = [
      await tenant.session({ name: 'one', metadata: { team: 'a' } }),
      await tenant.session({ name: 'two' }),
    ];
    each = (await finish(tenant, one)).usage.total;
    await finish(tenant, one, { metadata: { team: 'b' } });
    await finish(tenant, two);
  });

  test('adds up by each field, and by time', async () => {
    expect(each).toBeGreaterThan(0);
    const total = 3 * each;
    expect(await totals(tenant, 'groupBy=model')).toEqual([{ model: 'scripted/small', total }]);
    expect(await totals(tenant, 'groupBy=agent&from=2020-01-01')).toEqual([{ agent: 'main', total }]);
    expect(await totals(tenant, 'groupBy=tenant')).toEqual([{ tenant: 'billed', total }]);
    expect((await totals(tenant, 'groupBy=day'))[0].day).toMatch(/^\d{4}-\d\d-\d\d$/);
    expect(await totals(tenant, 'groupBy=session')).toEqual([
      { session: 'agent:main:one', total: 2 * each },
      { session: 'agent:main:two', total: each },
    ]);
    expect(await totals(tenant, 'groupBy=metadata.team')).toEqual(
      ['a', 'b', null].map((team) => ({ 'metadata.team': team, total: each })),
    );
    expect(await totals(tenant, 'to=2020-01-01T00:00:00Z')).toEqual([]);
    expect(await totals(app, 'groupBy=tenant')).toContainEqual({ tenant: 'billed', total });
    await expectProblem(tenant.send('GET', '/v1/usage?tenant=default'), 403, 'forbidden');
  });

  test("holds up no other tenant's work while its reports are slow", async () => {
    await tenant.get('/v1/usage');
    const blocker = new pg.Client(app.databaseUrl);
    await blocker.connect();
    onTestFinished(() => blocker.end());
    await blocker.query('BEGIN; LOCK TABLE usage_entries');
    let answered = 0;
    const reports = Array.from({ length: 20 }, () => tenant.send('GET', '/v1/usage').then(() => answered++));
    const waiting = `
      SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock' AND query LIKE 'SELECT%'`;
    await until('the reports to wait', async () => (await app.sql(waiting)).length >= 3);
    await app.external();
    // A report that has waited too long for the lock is answered with a 503, and frees its connection.
    expect(answered).toBeLessThan(8);
    await blocker.query('COMMIT');
    await Promise.all(reports);
  });

  test('is repaired by a rebuild, and counted again when it is lost', async () => {
    const state = async () => [
      await totals(tenant, 'groupBy=metadata.team'),
      await app.sql(`SELECT sum(tokens) AS tokens, sum(runs) AS runs FROM usage_days WHERE tenant = 'billed'`),
    ];
    const before = await state();
    await app.sql('UPDATE usage_entries SET input = 7');
    expect((await app.cli('projections', 'rebuild')).code).toBe(0);
    expect(await state()).toEqual(before);
    await app.sql('TRUNCATE usage_entries, usage_days, usage_cursors');
    expect(await state()).toEqual(before);
  });

  test('keeps the figures of an erased tree without its words, also through a rebuild', async () => {
    await tenant.ok(tenant.send('DELETE', '/v1/sessions/agent:main:one'));
    const purged = `SELECT FROM erasures WHERE tenant = 'billed' AND completed_at IS NOT NULL`;
    await until('the purge', async () => (await app.sql(purged)).length > 0);
    expect((await app.cli('projections', 'rebuild')).code).toBe(0);
    expect(await totals(tenant, 'groupBy=metadata.team')).toEqual([{ 'metadata.team': null, total: 3 * each }]);
    expect(await totals(tenant, 'groupBy=session')).toContainEqual({ session: null, total: 2 * each });
  });

  test('is in the CLI, with keys and tenants', async () => {
    const { stdout: key } = await app.cli('keys', 'issue', 'ci', '--tenant', 'billed', '--role', 'auditor');
    expect(await restClient(app.url, key.trim()).get('/v1/me')).toMatchObject({ tenant: 'billed', role: 'auditor' });
    expect((await app.cli('tenants', 'set', 'billed', '{"weight": 2}')).stdout).toContain('{"weight":2}');
    expect((await app.cli('tenants', 'log')).stdout).toMatch(/key\.issued .*"ci".*\n.*tenant\.configured .*"weight":2/);
    expect((await app.cli('usage', '--tenant', 'billed')).stdout).toMatch(new RegExp(`scripted/small .* ${3 * each} `));
  });
});
