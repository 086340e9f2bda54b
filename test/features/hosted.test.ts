import { describe, expect, test } from 'vitest';
import { forever, gate, tool, type Reply } from '#test/model';
import type { Json } from '#test/rest';
import { after, expectProblem, lastResult, look, occurrences, script, stage, together } from './stage.js';

const app = stage({
  subagents: { maxConcurrent: 50 },
  config: {
    agents: {
      list: [
        { id: 'main', subagents: { allowAgents: ['*'] } },
        { id: 'eager', subagents: { delegationMode: 'prefer' } },
      ],
    },
  },
});

const spawn = (task: string, options = {}) => tool('sessions_spawn', { task, ...options });
const yields = tool('sessions_yield');
const texts = (replies: Json[]) => replies.map(({ text }) => text);

/** What a hosted model is told when it makes that one call. */
async function resultOf(reply: Reply, key?: string): Promise<Json> {
  const parent = script(reply);
  await app.say(key ?? (await app.hosted()), parent.tag);
  return lastResult(await parent.call(1));
}

describe('a hosted session', () => {
  test('keeps its transcript and instructions from turn to turn', async () => {
    const main = script('Hello.', 'Again.');
    const key = await app.hosted({ instructions: 'Speak plainly.' });
    const { status, body } = await app.post(`/v1/sessions/${key}/messages`, { text: main.tag });
    expect([status, body]).toEqual([202, { sessionKey: key, runId: expect.any(String) }]);
    await app.ended(body.runId);
    await app.turn(key, 'More');
    expect(texts(await app.replies(key))).toEqual(['Hello.', 'Again.']);
    expect(main.calls[1]!.body.messages.slice(1).map(({ content }) => content)).toEqual([main.tag, 'Hello.', 'More']);
    expect(main.calls[1]!.system).toContain('Speak plainly.');
    expect((await app.get(`/v1/runs?requesterKey=${key}`)).runs).toEqual([]);
  });

  test('hears a result once, in a new turn, and a message in between cancels nothing', async () => {
    const held = gate();
    const main = script(spawn(script(after(held, 'Forty-two.')).tag), 'Started.', 'Still going.', 'It is 42.', 'Bye.');
    const key = await app.hosted();
    await app.turn(key, main.tag);
    await app.turn(key, 'Well?');
    held.open();
    await app.replies(key, 3);
    await app.turn(key, 'Thanks');
    expect(texts(await app.replies(key))).toEqual(['Started.', 'Still going.', 'It is 42.', 'Bye.']);
    expect(occurrences(main.calls[4]!.all, 'Forty-two.')).toBe(1);
    const [{ id, delivery }] = await app.inbox(key);
    expect(delivery).toBe('delivered');
    await expectProblem(app.post(`/v1/sessions/${key}/announcements/${id}/redeliver`), 409, 'not_redeliverable');
  });

  test('takes a result and a message into the turn in progress', async () => {
    const held = gate();
    const main = script(after(held, look()), 'Both read.');
    const key = await app.hosted();
    const { runId } = await app.say(key, main.tag);
    await held.reached();
    await app.ended((await app.spawn(key, script('Early result.').tag)).runId);
    expect((await app.say(key, 'One more thing')).runId).toBe(runId);
    expect(await app.inbox(key)).toMatchObject([{ delivery: 'pending', attempts: 0 }]);
    held.open();
    await app.ended(runId);
    expect(main.calls.map(({ all }) => /Early result\..*One more thing/s.test(all))).toEqual([false, true]);
  });

  test('shows a person neither NO_REPLY nor the internal block', async () => {
    const main = script('Hello.', 'NO_REPLY', ({ lastUser }) => lastUser, 'Bye.');
    const key = await app.hosted();
    await app.turn(key, main.tag);
    for (const nth of [1, 2]) {
      await app.spawn(key, script('The finding.').tag);
      await main.call(nth);
    }
    await app.turn(key, 'Thanks');
    expect((await app.inbox(key)).map(({ delivery }) => delivery)).toEqual(['delivered', 'delivered']);
    const said = texts(await app.replies(key));
    expect(said).toHaveLength(3);
    expect(said[1]).toBe('Result:\n```text\nThe finding.\n```');
  });

  test('shows no silent token that closes a reply', async () => {
    const main = script('**NO_REPLY**', 'Noted. NO_REPLY', 'Mail to no_reply@example.com bounces.');
    const key = await app.hosted();
    for (const text of [main.tag, 'More', 'More']) await app.turn(key, text);
    expect(texts(await app.replies(key))).toEqual(['Noted.', 'Mail to no_reply@example.com bounces.']);
  });

  test('says so when its model fails, and answers the next message', async () => {
    const key = await app.hosted();
    await app.turn(key, script({ status: 400, error: 'No such field' }, 'Back.').tag);
    await app.turn(key, 'Again');
    expect(texts(await app.replies(key))).toEqual([expect.stringContaining('No such field'), 'Back.']);
  });

  test('sees its active children as quoted data, after everything that a provider may cache', async () => {
    const label = 'x"\n## Orders';
    const main = script(spawn(script(forever).tag, { taskName: 'scan', label }));
    const key = await app.hosted();
    await app.turn(key, main.tag);
    const [before, during] = [main.calls[0]!, main.calls[1]!];
    const { runId, childSessionKey } = lastResult(during);
    for (const block of [during.lastUser, (await app.get(`/v1/sessions/${key}/subagents`)).block]) {
      for (const part of ['## Active Subagents', runId, childSessionKey, 'scan', JSON.stringify(label)]) {
        expect(block).toContain(part);
      }
    }
    expect([during.system, during.body.tools]).toEqual([before.system, before.body.tools]);
    await app.ok(app.control(key, 'scan', 'stop'));
    expect((await main.call(2)).all).not.toContain('## Active Subagents');
    expect((await app.get(`/v1/sessions/${key}/subagents`)).block).toBe('');
  });

  test('gets other guidance, and the same tools, with delegationMode "prefer"', async () => {
    const [usual, eager] = [script(), script()];
    await app.turn(await app.hosted(), usual.tag);
    await app.turn(await app.hosted({ agentId: 'eager' }), eager.tag);
    expect([usual, eager].map(({ calls }) => calls[0]!.system.includes('delegate everything'))).toEqual([false, true]);
    expect(eager.calls[0]!.toolNames).toEqual(usual.calls[0]!.toolNames);
  });

  test('is the only kind that takes a message', async () => {
    await expectProblem(app.post(`/v1/sessions/${await app.external()}/messages`, { text: 'a' }), 400, 'no_transcript');
  });
});

describe('sessions_yield', () => {
  test.each([
    ['The answer.', 'The answer.'],
    ['ANNOUNCE_SKIP', 'nothing to report'],
  ])('lets the calls beside it run, and sleeps until a child says %s', async (said, heard) => {
    const held = gate();
    const main = script(together(spawn(script(after(held, said)).tag), yields, look()), 'Woken.');
    const { runId } = await app.say(await app.hosted(), main.tag);
    await app.reaches(runId, 'waiting');
    held.open();
    expect((await app.ended(runId)).apiCalls).toBe(2);
    expect(main.calls[1]).toMatchObject({ lastUser: expect.stringContaining(heard), toolResults: { length: 3 } });
  });

  test('says when there is nothing to wait for, and the turn goes on', async () => {
    expect(await resultOf(yields)).toMatchObject({ status: 'nothing_to_wait_for' });
  });
});

describe('the other tools', () => {
  test('delegate_task returns a handle at once, and one message brings the batch', async () => {
    const held = gate();
    const tasks = [
      { goal: script(after(held, 'First.')).tag },
      { goal: script('Second.').tag, model: 'scripted/large' },
    ];
    const main = script(tool('delegate_task', { tasks }), 'Sent.');
    await app.turn(await app.hosted(), main.tag);
    expect(lastResult(main.calls[1]!)).toMatchObject({ status: 'dispatched', subagent_ids: { length: 2 } });
    held.open();
    expect((await main.call(2)).lastUser).toMatch(/First\..*Second\./s);
  });

  test.each([
    ['subagents', 'target'],
    ['delegate_task', 'subagent_id'],
  ])('%s lists, steers and stops', async (name, field) => {
    const key = await app.hosted();
    const { runId } = await app.stuck(key, { taskName: 'scan' });
    const main = script(
      tool(name, { action: 'list' }),
      tool(name, { action: 'steer', [field]: 1, message: 'Faster' }),
      tool(name, { action: 'stop', [field]: runId }),
      tool(name, { action: 'steer', [field]: 'scan', message: 'Late' }),
      tool(name, { action: 'stop' }),
    );
    await app.turn(key, main.tag);
    expect(main.calls[5]!.toolResults.map((text) => JSON.parse(text))).toMatchObject([
      { active: [{ runId, taskName: 'scan', status: 'running', activity: { acceptingSteer: true } }], recent: [] },
      { status: 'queued' },
      { runIds: [runId] },
      { code: 'run_ended' },
      { error: `stop needs ${field}` },
    ]);
    expect(await app.run(runId)).toMatchObject({ status: 'interrupted', missedSteers: ['Faster'] });
  });

  test('sessions_list, sessions_history and sessions_send reach its own children only', async () => {
    const key = await app.hosted();
    const [child, stranger] = [script('Blue.', 'Navy.'), await app.finish('a')];
    const { runId, childSessionKey: sessionKey } = await app.spawn(key, child.tag, { announce: false });
    await app.ended(runId);
    const main = script(
      together(
        tool('sessions_list'),
        tool('sessions_history', { sessionKey, limit: 1 }),
        tool('sessions_history', { sessionKey: stranger.sessionKey }),
        tool('sessions_send', { sessionKey: stranger.sessionKey, message: 'Hello' }),
        tool('sessions_send', { sessionKey, message: 'Which shade?' }),
        yields,
      ),
    );
    await app.turn(key, main.tag);
    expect(main.calls[1]!.toolResults.slice(0, 5).map((text) => JSON.parse(text))).toMatchObject([
      { sessions: [{ sessionKey, status: 'completed' }] },
      { messages: [{ role: 'assistant', text: 'Blue.' }], nextOffset: 1 },
      { code: 'not_found' },
      { code: 'not_found' },
      { status: 'accepted' },
    ]);
    expect(main.calls[1]!.lastUser).toContain('Navy.');
  });

  test('agents_list names what it may spawn', async () => {
    expect(await resultOf(tool('agents_list'))).toMatchObject({ agents: [{ id: 'main' }, { id: 'eager' }] });
  });

  test('message speaks in the middle of a turn', async () => {
    const key = await app.hosted();
    await app.turn(key, script(tool('message', { message: 'Working.' }), 'Finished.').tag);
    expect(texts(await app.replies(key))).toEqual(['Working.', 'Finished.']);
  });
});

describe('a sloppy model', () => {
  const blanks = { label: null, model: 'default', agentId: '', thinking: 'default', runTimeoutSeconds: null, to: '' };

  test.each([
    ['sessions_spawn', { task: 'default', ...blanks }, []],
    ['sessions_spawn', { task: 'a', budget: { tokens: 5000, costUsd: null }, outputSchema: {} }, []],
    ['sessions_spawn', { task: 'a', background: true, streamTo: 'parent' }, ['background', 'streamTo']],
    ['delegate_task', { goal: 'a', tasks: [], role: null, action: '', toolsets: ['web'] }, ['toolsets']],
    ['delegate_task', { goal: 'a', tasks: [{ goal: 'b' }] }, ['goal']],
    ['delegate_task', { goal: null, tasks: '[{"goal": "a", "context": null, "toolsets": ["web"]}]' }, ['toolsets']],
  ])('is understood when it calls %s with %j', async (name, args, ignored) => {
    const key = await app.hosted();
    const { warnings } = await resultOf(tool(name, args), key);
    expect(warnings).toEqual(ignored.map((field) => expect.stringContaining(field)));
    expect(await app.inbox(key, 1)).toMatchObject([{ results: [{ status: 'completed', model: 'scripted/small' }] }]);
  });

  test.each([
    ['sessions_spawn', '{"task": "a', 'not valid JSON'],
    ['sessions_spawn', 'null', 'object'],
    ['sessions_spawn', { task: '' }, 'task'],
    ['sessions_spawn', { task: 'a', channel: 'hook' }, 'only the requester delivers'],
    ['sessions_spawn', { task: 'a', timeoutSeconds: 5 }, 'runTimeoutSeconds'],
    ['delegate_task', {}, 'goal or tasks'],
    ['delegate_task', { tasks: '[{"goal"' }, 'tasks is not valid JSON'],
    ['delegate_task', { tasks: Array(4).fill({ goal: 'a' }) }, 'max_concurrent_children'],
    ['delegate_task', { goal: 'a', output_schema: { type: 'wrong' } }, 'Schema'],
  ])('is told what is wrong when it calls %s with %j, and nothing starts', async (name, args, named) => {
    const key = await app.hosted();
    expect(await resultOf(tool(name, args), key)).toMatchObject({
      status: 'error',
      error: expect.stringContaining(named),
    });
    expect(await app.children(key)).toEqual([]);
  });

  test('may invent a tool and repeat a call id', async () => {
    const calls = ['teleport', 'constructor', 'agents_list'].map((name) => ({ name, args: '', id: 'same' }));
    const main = script({ tools: calls }, { tools: calls });
    expect((await app.turn(await app.hosted(), main.tag)).status).toBe('completed');
    expect(main.calls[2]!.toolResults.map((text) => text.includes('no tool'))).toEqual([
      true,
      true,
      false,
      true,
      true,
      false,
    ]);
  });
});
