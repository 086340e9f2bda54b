import { randomUUID } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { forever, tool } from '#test/model';
import { until } from '#test/until';
import { startWebhookSink } from '#test/webhookSink';
import { expectProblem, lastResult, look, script, stage, type Script } from './stage.js';

const sink = await startWebhookSink();
const app = stage({
  subagents: { maxConcurrent: 50, maxSpawnDepth: 2 },
  config: {
    auxiliary: { review: { model: 'large' } },
    channels: {
      chat: sink.channel,
      flat: { ...sink.channel, threadBindings: { enabled: false }, tools: { deny: ['exec'] } },
      manual: { ...sink.channel, threadBindings: { spawnSessions: false } },
    },
  },
});
afterAll(() => sink.close());

async function command(key: string, text: string, route?: object): Promise<string> {
  const { status, body } = await app.post(`/v1/sessions/${key}/messages`, { text, route });
  expect(status).toBe(200);
  return body.text;
}

describe('slash commands', () => {
  test('inspect children, and start no turn', async () => {
    const key = await app.hosted();
    const done = await app.spawn(key, script(look(), 'All clear.').tag, { taskName: 'audit', announce: false });
    await app.ended(done.runId);
    const below = script(forever);
    await app.spawn(key, script(tool('delegate_task', { goal: below.tag })).tag, { label: 'Lead' });
    await below.call(0);

    expect(await command(key, '/subagents list')).toMatch(/^1\. "Lead" • waiting.*\n2\. "audit" • completed/);
    const info = await command(key, '/subagents info 2');
    for (const part of [done.runId, done.childSessionKey, 'Cleanup: keep', '/transcript']) expect(info).toContain(part);
    expect(await command(key, '/subagents log audit 1')).toBe('assistant: All clear.');
    expect(await command(key, '/subagents log audit')).not.toContain('missing.txt');
    expect(await command(key, '/subagents log audit 9 tools')).toContain('missing.txt');
    for (const name of ['/agents', '/tasks']) {
      expect(await command(key, name)).toMatch(/\n- "Lead".*in "delegate_task".*unbound.*\n {2}- .*running/);
    }
    expect((await command(key, '/tools')).split('\n')).toEqual((await app.get(`/v1/sessions/${key}/tools`)).tools);
    expect((await app.get(`/v1/sessions/${key}`)).usage.total).toBe(0);
  });

  test('steer and stop', async () => {
    const key = await app.external();
    const [first, second] = [await app.stuck(key, { taskName: 'first' }), await app.stuck(key)];
    expect(await command(key, '/steer first Use metres')).toContain(first.runId);
    await command(key, '/stop first');
    expect(await app.children(key)).toMatchObject([
      { runId: second.runId, endedAt: null },
      { missedSteers: ['Use metres'] },
    ]);
    expect(await command(key, ' /STOP ')).toContain('Stopped 1');
    expect(await command(key, '/stop')).toBe('Nothing was running.');
  });

  test.each([
    ['/dance', 'There is no command "/dance"'],
    ['/help', '/focus'],
    ['/subagents', 'No active'],
    ['/subagents info', 'usage'],
    ['/subagents info ghost', 'ghost'],
    ['/subagents log 1 many', 'limit'],
    ['/steer', 'usage'],
    ['/review', 'no conversation'],
    ['/focus 1', 'threadId'],
    ['/unfocus', 'not bound'],
    ['/session idle soon', 'not a duration'],
  ])('answer %s with a hint, and change nothing', async (text, hint) => {
    const key = await app.hosted();
    expect(await command(key, text)).toContain(hint);
    expect(await app.events(key)).toHaveLength(1);
  });
});

test('/review shows a reviewer the last ten messages, and its whole report comes back', async () => {
  mkdirSync(join(app.workspace, 'skills/deploying'), { recursive: true });
  writeFileSync(join(app.workspace, 'skills/deploying/SKILL.md'), 'skill-body');
  writeFileSync(join(app.workspace, 'notes.txt'), 'tool-output');
  writeFileSync(join(app.workspace, 'AGENTS.md'), 'project-rules');
  const main = script('oldest-reply', tool('read', { path: 'notes.txt' }));
  const key = await app.hosted();
  for (const text of [main.tag, 'ask-1', 'ask-2', 'ask-3', 'ask-4', 'ask-5']) await app.turn(key, text);
  const report = 'finding '.repeat(4000).trim();
  const reviewer = script(report);
  expect(await command(key, `/review security ${reviewer.tag}`)).toContain('scripted/large');
  expect((await main.call(7)).lastUser).toContain(report);
  const { all, toolNames, model } = await reviewer.call(0);
  for (const part of ['security', 'ask-1', 'ask-5', 'deploying', 'project-rules']) expect(all).toContain(part);
  expect(all).not.toMatch(/oldest-reply|tool-output|skill-body/);
  expect([model, toolNames.includes('exec')]).toEqual(['large', true]);
});

describe('threads', () => {
  /** A hosted session whose model has put a child in a thread, and has heard its first result. */
  async function bound(child: Script, options = {}) {
    const main = script(tool('sessions_spawn', { task: child.tag, thread: true, ...options }), tool('sessions_yield'));
    const key = await app.hosted();
    await app.turn(key, `${main.tag} The code word is heron.`, { channel: 'chat', to: 'room' });
    const spawned = lastResult(main.calls[1]!);
    return { key, main, ...spawned, thread: { channel: 'chat', threadId: spawned.threadId } };
  }
  const answerer = async (key: string, thread: object) => (await app.turn(key, 'Who is there?', thread)).sessionKey;

  test('a child forks into its thread, and answers there as it is', async () => {
    const child = script('Ready.', 'It was heron.');
    const { key, main, thread, childSessionKey, threadId } = await bound(child, { cleanup: 'delete' });
    expect(child.calls[0]!.all).toContain('heron');
    expect(await command(key, '/agents')).toContain(`thread:${threadId}`);
    const heard = main.calls.length;
    expect(await answerer(key, thread)).toBe(childSessionKey);
    const reply = { text: 'It was heron.', route: { ...thread, to: 'room' } };
    expect((await app.replies(key)).at(-1)).toMatchObject(reply);
    const post = await until('its post', () => sink.received.find(({ body }) => body.data.text === reply.text));
    expect(post.body).toMatchObject({ type: 'reply', sessionKey: key, route: reply.route });
    expect([main.calls.length, (await app.inbox(key)).length]).toEqual([heard, 1]);
    expect((await app.get(`/v1/sessions/${childSessionKey}`)).archivedAt).toBeNull();
  });

  test('/unfocus gives the thread to the main session, and /focus binds one again', async () => {
    const { key, thread, childSessionKey, runId } = await bound(script(), { label: 'Deep dive' });
    await command(key, '/unfocus', thread);
    expect(await answerer(key, thread)).toBe(key);
    for (const target of ['deep dive', (await app.run(runId)).sessionId]) {
      const other = { channel: 'chat', threadId: randomUUID() };
      await command(key, `/focus ${target}`, other);
      expect(await answerer(key, other)).toBe(childSessionKey);
    }
  });

  test.each(['idle', 'max-age'])('/session %s shows and sets a limit, which ends the binding', async (limit) => {
    const { key, thread } = await bound(script());
    expect(await command(key, `/session ${limit}`, thread)).toContain(limit === 'idle' ? '24h' : 'off');
    expect(await command(key, `/session ${limit} off`, thread)).toContain('off');
    await command(key, `/session ${limit} 1ms`, thread);
    expect(await answerer(key, thread)).toBe(key);
    await until('the sweep', async () => (await command(key, '/agents')).includes('unbound'));
  });

  test('mode "run" gives the thread back when the run ends', async () => {
    const { key, thread } = await bound(script(), { mode: 'run' });
    expect(await answerer(key, thread)).toBe(key);
  });

  test("an external session's child is announced in its thread, where /stop stops only it", async () => {
    const key = await app.external({ route: { channel: 'chat', to: 'room' } });
    const [{ threadId }, sibling] = [await app.stuck(key, { thread: true }), await app.stuck(key)];
    await command(key, '/stop', { channel: 'chat', threadId });
    const post = await until('its post', () => sink.received.find(({ body }) => body.sessionKey === key));
    expect(post.body).toMatchObject({ type: 'announcement', route: { to: 'room', threadId } });
    expect((await app.run(sibling.runId)).status).toBe('running');
  });

  test.each(['flat', 'manual'])('the channel %s refuses one, with a hint', async (channel) => {
    const key = await app.external({ route: { channel } });
    await expectProblem(app.trySpawn(key, { thread: true }), 400, 'threads_unavailable', 'mode: "run"');
    expect(await app.children(key)).toEqual([]);
  });
});

test("a channel's tool filter holds for its conversations and their children", async () => {
  const child = script();
  const main = script(tool('sessions_spawn', { task: child.tag }));
  await app.turn(await app.hosted(), main.tag, { channel: 'flat' });
  for (const { toolNames } of [main.calls[0]!, await child.call(0)]) {
    expect([toolNames.includes('read'), toolNames.includes('exec')]).toEqual([true, false]);
  }
});
