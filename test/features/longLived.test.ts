// What a backend needs from a session that it keeps for months.
import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { Offshoot } from '#client/index';
import { gate, tool } from '#test/model';
import { restClient, type Json } from '#test/rest';
import { until } from '#test/until';
import { startWebhookSink } from '#test/webhookSink';
import { after, callerTool, expectProblem, look, script, stage } from './stage.js';

let sinkStatus = 500;
const sink = await startWebhookSink(() => sinkStatus);
afterAll(() => sink.close());

const app = stage({
  subagents: { allowAgents: ['*'], announceRetry: { attempts: 1 } },
  config: { channels: { hook: sink.channel }, agents: { list: [{ id: 'main', default: true }, { id: 'writer' }] } },
});
const REFUSED = { status: 400 };
const keyed = (key: string) => ({ 'idempotency-key': key });

describe('retries', () => {
  test('a run goes on after its side effect, once for each Idempotency-Key', async () => {
    const child = script(tool('exec', { command: 'echo once >> effects' }), REFUSED, 'recovered');
    const { runId } = await app.finish(child.tag);
    const retry = (key: string) => app.post(`/v1/runs/${runId}/retry`, { model: 'scripted/large' }, keyed(key));

    const again = await app.ok(retry('a'));
    expect(await app.ok(retry('a'))).toEqual(again);
    await expectProblem(retry('b'), 409, 'not_retryable', again.runId);

    expect(await app.ended(again.runId)).toMatchObject({
      result: 'recovered',
      retryOf: runId,
      model: 'scripted/large',
    });
    expect(await app.run(runId)).toMatchObject({ status: 'failed', retriedBy: again.runId });
    expect(readFileSync(join(app.workspace, 'effects'), 'utf8')).toBe('once\n');
  });

  test("a batch's failed tasks keep their places, through the client and the CLI", async () => {
    const session = await new Offshoot({ url: app.url, apiKey: app.key }).session();
    const first = await session.delegate([script('a').tag, script(REFUSED, REFUSED, 'b').tag]);
    await first.results();
    const second = await first.retry();
    expect(await second.results()).toMatchObject([{ ok: false, run: { taskIndex: 1 } }]);

    const { stdout } = await app.cli('retry', '--batch', second.delegationId);
    expect(await app.ended(stdout.trim())).toMatchObject({ taskIndex: 1, result: 'b' });
  });

  test('a reply whose delivery failed is posted again, under the same id', async () => {
    const key = await app.hosted({ route: { channel: 'hook' } });
    await app.turn(key, script('hello').tag);
    const delivery = (state: string) =>
      until(`a ${state} reply`, async () => (await app.replies(key)).find((reply) => reply.delivery === state));
    const { id } = await delivery('failed');
    const redeliver = () => app.post(`/v1/sessions/${key}/replies/${id}/redeliver`);

    sinkStatus = 200;
    await app.ok(redeliver());
    await delivery('delivered');
    expect(sink.received.map((post) => post.id)).toEqual([id, id]);
    await expectProblem(redeliver(), 409, 'not_redeliverable');
  });
});

describe('a named session', () => {
  test('gets new tools, while a run under way keeps its own', async () => {
    const key = await app.external({ tools: [callerTool] });
    const held = gate();
    const [old, fresh] = [script(after(held, look())), script()];
    const { runId } = await app.spawn(key, old.tag);
    await held.reached();
    // The run leaves its worker, so its tools are worked out again when it goes on.
    await app.ok(app.control(key, runId, 'pause'));
    held.open();
    await app.reaches(runId, 'paused');

    const tools = [{ ...callerTool, name: 'find_invoice' }];
    expect(await app.ok(app.send('PATCH', `/v1/sessions/${key}`, { tools }))).toMatchObject({ tools });
    await app.ok(app.control(key, runId, 'resume'));
    await app.spawn(key, fresh.tag);

    const finders = ({ toolNames }: Json) => toolNames.filter((name: string) => name.startsWith('find_'));
    expect([finders(await old.call(1)), finders(await fresh.call(0))]).toEqual([['find_order'], ['find_invoice']]);
  });

  test('says what it ignored when it is created again with other settings', async () => {
    const create = (body: object) => app.ok(app.post('/v1/sessions', { name: 'again', ...body }));
    await create({ tools: [callerTool], metadata: { a: 'b' } });
    expect(await create({ tools: [callerTool] })).not.toHaveProperty('warnings');
    expect((await create({ tools: [], metadata: { a: 'b' } })).warnings).toEqual([
      expect.stringContaining('own tools:'),
    ]);
  });

  test('says that instructions reach no model when it is external', async () => {
    const create = (kind: string) =>
      app.ok(app.post('/v1/sessions', { name: `told-${kind}`, kind, instructions: 'a' }));
    expect(await create('hosted')).not.toHaveProperty('warnings');
    expect((await create('external')).warnings).toEqual([expect.stringContaining('instructions')]);
  });

  test.each(['close', 'reset', 'stop'])('a repeated %s leaves the next tree of that key alone', async (action) => {
    const key = await app.session({ name: action });
    const send = () => app.ok(app.post(`/v1/sessions/${key}/${action}`, {}, keyed('once')));
    const answer = await send();
    if (action !== 'close') await app.ok(app.post(`/v1/sessions/${key}/close`));
    await app.session({ name: action });
    const { runId } = await app.stuck(key);

    expect(await send()).toEqual(answer);
    expect((await app.run(runId)).status).toBe('running');
    await app.ok(app.post(`/v1/sessions/${key}/close`));
  });

  test('a batch and its tasks take cwd and agentId', async () => {
    for (const folder of ['one', 'two']) mkdirSync(join(app.workspace, folder));
    const pwd = () => script(tool('exec', { command: 'basename $PWD' }), ({ toolResults }) => toolResults[0]!).tag;
    const tasks = [{ goal: pwd() }, { goal: pwd(), cwd: 'two' }, { goal: 'Write', agentId: 'writer' }];
    const key = await app.external();
    const { results } = await app.ok(app.delegate(key, { cwd: 'one', tasks }, '?wait=60'));
    expect(results).toMatchObject([{ result: 'one' }, { result: 'two' }, { agentId: 'writer' }]);
    await expectProblem(app.delegate(key, { goal: 'Look', cwd: '..' }), 400, 'invalid_cwd');
  });
});

describe('a change of tools that is still being committed', () => {
  const narrow = stage({ queues: 'postgres', subagents: { maxConcurrent: 1 } });

  test('takes none from a run that starts meanwhile', async () => {
    await narrow.sql(`
      CREATE TABLE hold AS SELECT 1 AS one;
      CREATE FUNCTION wait() RETURNS trigger LANGUAGE plpgsql AS
        'BEGIN WHILE EXISTS (SELECT FROM hold) LOOP PERFORM pg_sleep(0.02); END LOOP; RETURN NEW; END';
      CREATE TRIGGER wait BEFORE INSERT ON events FOR EACH ROW WHEN (NEW.type = 'session.updated') EXECUTE FUNCTION wait()`);
    const [held, child] = [gate(), script()];
    const blocker = await narrow.start(script(after(held)).tag);
    await held.reached();
    const key = await narrow.external({ tools: [callerTool] });
    await narrow.spawn(key, child.tag);
    const patch = narrow.ok(narrow.send('PATCH', `/v1/sessions/${key}`, { tools: [] }));
    const waiting = `SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()`;
    await until('its commit to wait', async () => (await narrow.sql(waiting)).length > 0);
    held.open();
    await narrow.ended(blocker.runId);
    await until(
      'the next job',
      async () => (await narrow.sql(`SELECT FROM bullmq.job WHERE state = 'active'`)).length > 0,
    );
    await narrow.sql('DELETE FROM hold');
    await patch;

    expect((await child.call(0)).toolNames).toContain(callerTool.name);
  });
});

test('a key without an agent can neither retry nor control its runs through their requester', async () => {
  const key = await app.external({ route: { channel: 'hook', to: 'room' } });
  const batch = await app.ok(app.delegate(key, { goal: script(REFUSED).tag, agentId: 'writer' }, '?wait=30'));
  const { runId, threadId } = await app.stuck(key, { agentId: 'writer', thread: true });
  const limited = restClient(
    app.url,
    (await app.ok(app.post('/v1/admin/keys', { name: 'main', agents: ['main'] }))).key,
  );

  await expectProblem(limited.post(`/v1/delegations/${batch.delegationId}/retry`), 403, 'forbidden', 'writer');
  await expectProblem(limited.control(key, runId, 'steer', { message: 'Do this' }), 404, 'not_found');
  await expectProblem(limited.control(key, 'last', 'stop'), 404, 'not_found');
  const message = { text: 'Do this', route: { channel: 'hook', threadId } };
  await expectProblem(limited.post(`/v1/sessions/${key}/messages`, message), 403, 'forbidden', 'writer');
  await app.ok(app.control(key, runId, 'stop'));
});
