import { randomUUID } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { endpoints } from '#contracts/endpoints';
import { run as runSchema } from '#contracts/runs';
import { session as sessionSchema } from '#contracts/sessions';
import { forever } from '#test/model';
import { restClient, type Json } from '#test/rest';
import { expectProblem, script, stage } from './stage.js';

const keys = [
  { name: 'client', tenant: 'default', role: 'client' },
  { name: 'auditor', tenant: 'default', role: 'auditor' },
  { name: 'stranger', tenant: 'other', role: 'client' },
  { name: 'narrow', tenant: 'default', role: 'client', agents: ['writer'] },
].map((entry) => ({ ...entry, key: `${entry.name}-key-0123456789abcdef` }));

const app = stage({
  subagents: { maxChildrenPerAgent: 3, maxConcurrent: 50, allowAgents: ['*'] },
  config: { auth: { keys }, agents: { list: [{ id: 'main' }, { id: 'writer' }] } },
});

const as = (name: string) => restClient(app.url, `${name}-key-0123456789abcdef`);
const routes = Object.values(endpoints).map((endpoint) => ({
  ...endpoint,
  url: endpoint.path.replace(/:\w+/g, randomUUID()),
  sent: endpoint.method === 'GET' ? undefined : {},
}));

describe('errors', () => {
  test('are problem+json', async () => {
    const { headers, body } = await app.send('GET', '/v1/nothing');
    expect(headers.get('content-type')).toContain('application/problem+json');
    expect(body).toMatchObject({ type: 'about:blank', title: 'Not Found', status: 404, code: 'not_found' });
  });

  test('at /mcp are too', async () => {
    await expectProblem(app.post('/mcp', '{"jsonrpc":'), 400, 'invalid_request', 'not valid JSON');
    await expectProblem(app.post('/mcp', { text: 'x'.repeat(2 ** 20) }), 413, 'body_too_large');
  });

  test('a path that takes other methods names them', async () => {
    const { status, headers, body } = await app.send('PUT', '/v1/sessions?limit=1', {});
    expect([status, body.code, headers.get('allow')]).toEqual([405, 'method_not_allowed', 'GET, HEAD, POST']);
    expect((await app.send('GET', '/v1/sessions/any/spawn')).headers.get('allow')).toBe('POST');
    expect((await fetch(`${app.url}/v1/sessions`, { method: 'QUERY' })).status).toBe(405);
    expect((await app.post('/v1/nothing')).status).toBe(404);
  });

  test.each(['', 'json', 'a/b/c'])('a body is read, though its Content-Type is "%s"', async (type) => {
    const headers = { 'content-type': type };
    await app.ok(app.post('/v1/sessions', { kind: 'external', name: randomUUID() }, headers));
    expect(await app.ok(app.post('/v1/files?name=a.txt', 'abc', headers))).toMatchObject({ mediaType: 'text/plain' });
  });

  test('only a POST takes null as no body', async () => {
    const path = `/v1/sessions/${await app.external()}`;
    expect((await app.send('PATCH', path, 'null')).status).toBe(400);
    expect((await app.send('PUT', '/v1/admin/tenants/null', 'null')).status).toBe(400);
    expect((await app.send('POST', `${path}/stop`, 'null')).status).toBeLessThan(300);
  });

  test.each([
    ['{"task":', 'not valid JSON'],
    ['[]', 'object'],
    [{}, 'task'],
    [{ task: ' ' }, 'task'],
    [{ task: 'a', colour: 'red' }, 'colour'],
    [{ task: 'a', label: null }, 'label'],
    [{ task: 'a', thinking: 'default' }, 'thinking'],
    [{ task: 'a', background: true }, 'background'],
    [{ task: 'a', taskName: 'Big' }, 'taskName'],
    [{ task: 'a', taskName: 'all' }, 'taskName'],
    [{ task: 'a', metadata: { n: 1 } }, 'metadata.n'],
    [{ task: 'a', budget: { tokens: 0 } }, 'budget.tokens'],
    [{ task: 'a', threadId: 't' }, 'only the requester delivers'],
    [{ task: 'a', runTimeoutSeconds: 5 }, 'not set per call'],
    [`{"task":"a","outputSchema":${'{"a":'.repeat(100)}1${'}'.repeat(101)}`, 'nested deeper'],
  ])('a spawn with %j is refused by name, and starts nothing', async (body, named) => {
    const key = await app.external();
    await expectProblem(app.post(`/v1/sessions/${key}/spawn`, body), 400, 'invalid_request', named);
    expect(await app.children(key)).toEqual([]);
  });

  test.each(['limit=0', 'limit=1001', 'wait=61', 'after=-1', 'after=x', 'after=99999999999', 'page=2'])(
    'a feed refuses %s',
    async (query) => {
      const answer = app.send('GET', `/v1/sessions/${await app.external()}/announcements?${query}`);
      await expectProblem(answer, 400, 'invalid_request', query.split('=')[0]);
    },
  );

  test.each(['status=late', 'from=yesterday', 'cursor=nonsense', 'includeArchived=maybe'])(
    'a list refuses %s',
    (query) => expectProblem(app.send('GET', `/v1/runs?${query}`), 400, 'invalid_request', query.split('=')[0]),
  );

  test('no route fails on an id that is not one', async () => {
    const key = await app.external();
    for (const id of ['nonsense', '%00', '%ff']) {
      for (const { method, path, sent } of routes.filter((route) => /:(key|id)\b/.test(route.path))) {
        const url = path.replace(/:key(?=.*:)/, key).replace(/:\w+/g, id);
        expect([400, 404], `${method} ${url}`).toContain((await app.send(method, url, sent)).status);
      }
    }
  });

  test('a body over 1 MiB is 413', async () => {
    await expectProblem(app.trySpawn(await app.external(), { task: 'x'.repeat(2 ** 20) }), 413, 'body_too_large');
  });

  test('of racing spawns, those past the child limit get 429 with Retry-After', async () => {
    const key = await app.external();
    const answers = await Promise.all(
      Array.from({ length: 6 }, () => app.trySpawn(key, { task: script(forever).tag })),
    );
    const refused = answers.filter(({ status }) => status !== 202);
    expect(refused.map(({ headers }) => headers.get('retry-after'))).toEqual(['1', '1', '1']);
    await expectProblem(refused[0]!, 429, 'child_limit', 'maxChildrenPerAgent');
  });

  test('text that Postgres cannot hold is mended, and other text is kept', async () => {
    const run = await app.finish(`${script('a\u0000b 🌱').tag} \u0000 \ud800 '); --`);
    expect(run).toMatchObject({ task: expect.stringContaining("\ufffd \ufffd '); --"), result: 'a\ufffdb 🌱' });
  });
});

describe('Idempotency-Key', () => {
  const spawn = (key: string, body: object) => app.post(`/v1/sessions/${key}/spawn`, body, { 'idempotency-key': 'k' });

  test('gives racing repeats one answer, refuses another body, and is per session', async () => {
    const key = await app.external();
    const repeats = await Promise.all([1, 2, 3].map(() => spawn(key, { task: 'a', label: 'b' })));
    repeats.push(await spawn(key, { label: 'b', task: 'a' }));
    for (const { status, body } of repeats) expect([status, body]).toEqual([202, repeats[0]!.body]);
    expect(await app.children(key)).toHaveLength(1);
    await expectProblem(spawn(key, { task: 'other' }), 409, 'idempotency_conflict');
    expect((await spawn(await app.external(), { task: 'other' })).status).toBe(202);
  });

  test('does not remember a refusal, and its answer wins over a later one', async () => {
    const key = await app.external();
    const pause = (paused: boolean) => app.ok(app.send('PUT', '/v1/admin/spawning', { paused }));
    await pause(true);
    await expectProblem(spawn(key, { task: 'a' }), 409, 'spawning_paused');
    await pause(false);
    const accepted = await app.ok(spawn(key, { task: 'a' }));
    await pause(true);
    const repeat = await spawn(key, { task: 'a' });
    await pause(false);
    expect(repeat.body).toEqual(accepted);
  });

  test.each([
    ['closed', 'POST', '/close', 409],
    ['erased', 'DELETE', '', 410],
  ])('starts afresh when the name of a session that was %s is used again', async (name, method, action, status) => {
    const key = await app.session({ name });
    const old = await app.ok(spawn(key, { task: 'a' }));
    await app.ended(old.runId);
    await app.ok(app.send(method, `/v1/sessions/${key}${action}`));
    await app.session({ name });
    const { runId } = await app.ok(spawn(key, { task: 'a' }));
    expect(runId).not.toBe(old.runId);
    expect(await app.children(key)).toMatchObject([{ runId }]);

    await app.ended(runId);
    await app.ok(app.send(method, `/v1/sessions/${key}${action}`));
    expect((await app.trySpawn(key, {})).status).toBe(status);
  });

  test('covers sessions, messages and batches', async () => {
    const twice = async (path: string, body: object) => {
      const [first, second] = [
        await app.post(path, body, { 'idempotency-key': path }),
        await app.post(path, body, { 'idempotency-key': path }),
      ];
      expect([second.status, second.body]).toEqual([first.status, first.body]);
      return first;
    };
    const { status, body } = await twice('/v1/sessions', { name: 'repeated' });
    expect(status).toBe(201);
    await twice(`/v1/sessions/${body.sessionKey}/messages`, { text: 'Hello' });
    await twice(`/v1/sessions/${body.sessionKey}/delegate`, { goal: 'a' });
    const types = (await app.events(body.sessionKey)).map(({ type }) => type);
    expect(types.filter((type) => /^(message|delegation)\./.test(type))).toHaveLength(2);
  });
});

describe('keys', () => {
  test('every route needs one, and a role that has its access', async () => {
    for (const { method, url, sent, access } of routes) {
      await expectProblem(as('nobody').send(method, url, sent), 401, 'unauthorized');
      if (access !== 'read') await expectProblem(as('auditor').send(method, url, sent), 403, 'forbidden');
      if (access === 'admin' || access === 'operator')
        await expectProblem(as('client').send(method, url, sent), 403, 'forbidden');
      if (method !== 'GET') expect(access, url).not.toBe('read');
    }
    expect((await fetch(`${app.url}/v1/runs`)).headers.get('www-authenticate')).toBe('Bearer');
  });

  test('one that may not see a session cannot spawn there, though another just has', async () => {
    const key = await app.external();
    await as('client').spawn(key, 'a');
    for (const name of ['narrow', 'stranger'])
      await expectProblem(as(name).post(`/v1/sessions/${key}/spawn`, { task: 'a' }), 404, 'not_found');
  });

  test("an auditor reads what a client did, under that key's name", async () => {
    const key = await app.external();
    const { runId } = await as('client').spawn(key, 'a');
    expect((await as('auditor').ended(runId)).result).toBe('done');
    const spawned = (await as('auditor').events(key)).find(({ type }) => type === 'run.spawned');
    expect(spawned.actor).toEqual({ type: 'key', id: 'client' });
  });

  test.each(['stranger', 'narrow'])("to the key %s, another's things do not exist", async (name) => {
    const key = await app.external();
    const { delegationId, runIds } = await app.ok(app.delegate(key, { goal: script(forever).tag }));
    const owned = routes.filter(({ method, path }) => method === 'GET' && /^\/v1\/\w+\/:/.test(path));
    for (const { path } of owned) {
      const id = path.includes('delegations') ? delegationId : runIds[0];
      const url = path.replace(':key', key).replace(':id', id).replace(':step', '1');
      await expectProblem(as(name).send('GET', url), 404, 'not_found');
    }
    await expectProblem(as(name).post(`/v1/delegations/${delegationId}/stop`), 404, 'not_found');
    await expectProblem(as(name).control(key, runIds[0], 'stop'), 404, 'not_found');
    expect((await as(name).get(`/v1/runs?requesterKey=${key}`)).runs).toEqual([]);
    expect((await as(name).get('/v1/sessions?agentId=main')).sessions).toEqual([]);
  });

  test('two tenants may use one session key, and get no unsandboxed terminal', async () => {
    const key = await app.session({ name: 'same' });
    expect(await as('stranger').session({ name: 'same' })).toBe(key);
    await as('stranger').ended((await as('stranger').spawn(key, 'theirs')).runId);
    expect(await app.inbox(key)).toEqual([]);
    const { tools } = await app.get(`/v1/sessions/${key}/tools`);
    expect(tools).toContain('read');
    expect(tools).not.toContain('exec');
  });

  test('`agents` limits the sessions that a key opens and the children that it spawns', async () => {
    const narrow = as('narrow');
    await expectProblem(narrow.post('/v1/sessions', { name: 'n' }), 403, 'forbidden', 'main');
    const key = await narrow.session({ agentId: 'writer' });
    await expectProblem(narrow.post(`/v1/sessions/${key}/spawn`, { task: 'a', agentId: 'main' }), 403, 'forbidden');
    expect((await narrow.get(`/v1/sessions/${key}/agents`)).agents).toMatchObject([{ id: 'writer' }]);
    expect((await narrow.ended((await narrow.spawn(key, 'a')).runId)).agentId).toBe('writer');
  });
});

describe('sessions and lists', () => {
  test('a session is made once, as hosted agent:main:main by default', async () => {
    const [first, second] = [await app.post('/v1/sessions'), await app.post('/v1/sessions')];
    expect([first.status, second.status, second.body]).toEqual([201, 200, first.body]);
    expect(first.body).toEqual({ sessionKey: 'agent:main:main', sessionId: expect.any(String), kind: 'hosted' });
    await expectProblem(app.post('/v1/sessions', { kind: 'external' }), 409, 'session_conflict');
  });

  test.each([
    [{ agentId: 'ghost' }, 'unknown_agent'],
    [{ model: 'scripted/ghost' }, 'unknown_model'],
    [{ route: { channel: 'ghost' } }, 'unknown_channel'],
    [{ name: 'a:subagent:b' }, 'invalid_request'],
    [{ fanOut: { concurrency: 2 } }, 'invalid_request'],
  ])('a session with %j is refused, and does not exist', async (body, code) => {
    await expectProblem(app.post('/v1/sessions', { name: 'refused', ...body }), 400, code);
    await expectProblem(app.send('GET', '/v1/sessions/agent:main:refused'), 404, 'not_found');
  });

  test('runs are listed newest first, a page at a time, and filtered by inherited metadata', async () => {
    const key = await app.external({ metadata: { customer: 'c7' } });
    const runs: Json[] = [];
    for (const part of ['a', 'b', 'c']) {
      const task = part === 'b' ? script({ status: 400 }).tag : part;
      runs.push(await app.ended((await app.spawn(key, task, { metadata: { part } })).runId));
    }
    const list = (query: string) => app.get(`/v1/runs?metadata.customer=c7&${query}`);
    const parts = (page: Json) => page.runs.map(({ metadata }: Json) => metadata.part).join('');
    const first = await list('limit=2');
    const second = await list(`limit=2&cursor=${first.nextCursor}`);
    expect([parts(first), parts(second), second.nextCursor]).toEqual(['cb', 'a', null]);
    expect(parts(await list('metadata.part=a'))).toBe('a');
    expect(parts(await list('status=failed,running'))).toBe('b');
    expect(parts(await list('agentId=writer'))).toBe('');
    expect(parts(await list(`from=${runs[1].createdAt}`))).toBe('cb');
    expect(parts(await list(`to=${runs[0].endedAt}`))).toContain('a');
    expect(runSchema.strict().parse(runs[0])).toEqual(runs[0]);
    const session = sessionSchema.strict().parse(await app.get(`/v1/sessions/${key}`));
    expect(session).toMatchObject({ usage: { total: 0 }, treeUsage: { total: 220 } });
  });

  test("a requester's runs are those of every tree that had its key, in this tenant", async () => {
    const key = await app.external({ name: 'reused' });
    const list = (query = '') => app.get(`/v1/runs?requesterKey=${key}&includeArchived=true${query}`);
    const tasks = (page: Json) => page.runs.map(({ task }: Json) => task);
    await as('stranger').spawn(await as('stranger').session({ name: 'reused' }), 'foreign');
    await app.spawn(key, 'first');
    expect(tasks(await list())).toEqual(['first']);
    await app.ok(app.post(`/v1/sessions/${key}/close`));
    await app.spawn(await app.external({ name: 'reused' }), 'second');
    const first = await list('&limit=1');
    expect([tasks(first), tasks(await list(`&cursor=${first.nextCursor}`))]).toEqual([['second'], ['first']]);
    expect((await app.get('/v1/runs?requesterKey=nobody')).runs).toEqual([]);
  });

  test('sessions are listed the same way', async () => {
    const made = [await app.external(), await app.external()];
    const first = await app.get('/v1/sessions?limit=1');
    const second = await app.get(`/v1/sessions?limit=1&cursor=${first.nextCursor}`);
    expect([second.sessions[0].sessionKey, first.sessions[0].sessionKey]).toEqual(made);
  });
});

test('a prefix finds only the ids that the key may see', async () => {
  const key = await app.external();
  const { sessionId } = await app.get(`/v1/sessions/${key}`);
  const { delegationId, runIds } = await app.ok(app.delegate(key, { goal: 'A task' }));
  const issue = async (agents: string[]) =>
    restClient(app.url, (await app.ok(app.post('/v1/admin/keys', { name: 'narrow', agents }))).key);
  const [own, other] = [await issue(['main']), await issue(['writer'])];
  for (const [kind, id] of Object.entries({ session: sessionId, delegation: delegationId, run: runIds[0] })) {
    const path = `/v1/ids?prefix=${id.slice(0, 9)}`;
    expect([await own.get(path), await other.get(path)]).toEqual([{ matches: [{ kind, id }] }, { matches: [] }]);
  }
  await expectProblem(app.send('GET', '/v1/ids?prefix=abc'), 400, 'invalid_request', 'at least 4');
});

test('OpenAPI describes every route, and /docs loads only what the server has', async () => {
  const { paths } = (await (await fetch(`${app.url}/openapi.json`)).json()) as Json;
  for (const { method, path } of routes) {
    expect(paths[path.replace(/:(\w+)/g, '{$1}')], path).toHaveProperty(method.toLowerCase());
  }
  const page = await (await fetch(`${app.url}/docs`)).text();
  expect(await (await fetch(`${app.url}/docs/`)).text()).toBe(page);
  const assets = [...page.matchAll(/(?:src|href)="([^"]+)"/g)].map(([, path]) => app.send('GET', path!));
  expect((await Promise.all(assets)).map(({ status }) => status)).toEqual([200, 200]);
});
