import { expect, it, type TestContext } from 'vitest';
import type { Message, ModelRequest } from '#domain/model';
import { assistant, connect, model, request, result, user } from './harness.js';

const offline = model('scripted', 'offline/scripted');
const task = (text: string) => user(`[Subagent Task]\n${text}`);
const ask = (test: TestContext, messages: Message[], fields: Partial<ModelRequest> = {}) =>
  connect(test, {}).call(offline, { request: request({ messages, ...fields }) });

it('streams a labelled echo when there is no directive', async (test) => {
  const { call, seen } = connect(test, {});
  const reply = await call(offline, { request: request({ messages: [task('See [[Wiki page]]')] }) });
  expect(reply.text).toBe('[offline/scripted] Test mode, no model was called. Received: See [[Wiki page]]');
  expect(seen.text).toBe(reply.text);
  expect(reply.tokens.output).toBe(20);
});

it('takes one tool round a step, then says its last words', async (test) => {
  const messages = [task('[[think Hm]] [[say First]] [[tool read {"rows":[[1]]}]] [[wait 0.01]] [[SAY Done]]')];
  const first = await ask(test, messages);
  expect(first).toMatchObject({
    text: 'First',
    thinking: [{ text: 'Hm' }],
    calls: [{ name: 'read', arguments: '{"rows":[[1]]}' }],
  });
  expect(await ask(test, [...messages, assistant(first), result('[[fail]]')])).toMatchObject({
    text: 'Done',
    finish: 'stop',
  });
  expect(await ask(test, messages, { toolChoice: 'none' })).toMatchObject({ text: 'Done', calls: [] });
});

it('spawns children with their own scripts, and runs nothing that they send back', async (test) => {
  const messages = [user('[[spawn [[spawn [[say deep]]]] [[yield]]]] [[spawn plain]] [[yield]]')];
  const spawning = await ask(test, messages);
  expect(spawning.calls.map((call) => call.arguments)).toEqual([
    '{"task":"[[spawn [[say deep]]]] [[yield]]"}',
    '{"task":"plain"}',
  ]);

  messages.push(assistant(spawning), result('accepted'), result('accepted'), user('[Notice] [[fail]]'));
  const yielding = await ask(test, messages, { ephemeral: '[[fail]]' });
  expect(yielding.calls).toMatchObject([{ name: 'sessions_yield' }]);

  messages.push(assistant(yielding), result('waiting'), user('[Subagent Result]\n[[fail]]'));
  expect((await ask(test, messages)).text).toBe('[offline/scripted] Results received: 1\n\n[[fail]]');
});

it('follows a steer only if it has directives, and a task over a forked past', async (test) => {
  const messages = [user('[[fail]]'), task('[[say A]]')];
  expect((await ask(test, [...messages, user('[Steer] hurry')])).text).toBe('A');
  expect((await ask(test, [...messages, user('[Steer] [[say B]]')])).text).toBe('B');
});

it.for([
  ['[[fail out of cheese]]', 'offline/scripted: out of cheese'],
  ['[[wait soon]]', 'seconds, not "soon"'],
  ['[[tool read {oops}]]', 'takes a name and JSON'],
  ['[[say open', 'is not closed'],
] as const)('fails on %s', async ([script, cause], test) => {
  await expect(ask(test, [task(script)])).rejects.toThrow(cause);
});

it('stops waiting when aborted', async (test) => {
  const stop = new AbortController();
  const messages = [task('[[say Hold]] [[wait 9999]]')];
  const onDelta = () => setImmediate(() => stop.abort('stopped'));
  const outcome = connect(test, {}).call(offline, { request: request({ messages }), signal: stop.signal, onDelta });
  await expect(outcome).rejects.toBe('stopped');
});
