// An ACP harness for tests: `node scriptedHarness.mjs [--hang] [--no-resume]`. Words in the prompt choose what it does,
// in this order. With none of them, it answers "Harness done."
//
//   @work        think, plan, speak and run a tool first
//   @ask(CMD)    ask permission to run CMD, and answer "permission: allow", "reject" or "cancelled"
//   @always      with @ask, offer no way to allow it once
//   @whoami      answer with JSON: its session, model, folder, environment and process ids
//   @say(TEXT)   answer TEXT
//   @long        answer 50,000 characters
//   @wait        say "Waiting." and go on until cancelled
//   @hang        say "Waiting." and ignore a cancel
//   @exit        exit with code 3
//   @garbage     print lines that are not ACP, and never answer
//   @flood       print a line that is too long to be a message, and never answer
//   @fail        answer with an error
//   @refuse      end with the stop reason "refusal"
//   @ponder      report tokens of thinking beside the output
//   @tire        end with the stop reason "max_turn_requests"
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import process from 'node:process';
import { Readable, Writable } from 'node:stream';
import { agent, methods, ndJsonStream, PROTOCOL_VERSION, RequestError } from '@agentclientprotocol/sdk/unstable';

const forever = new Promise(() => {});
const usage = { inputTokens: 100, outputTokens: 20, cachedReadTokens: 30, totalTokens: 150 };
let model = 'small';
let onCancel = () => {};

const configOptions = () => [
  {
    id: 'model',
    name: 'Model',
    category: 'model',
    type: 'select',
    currentValue: model,
    options: ['small', 'large'].map((value) => ({ value, name: value })),
  },
];

function speaker(client, sessionId) {
  const send = (update) => client.notify(methods.client.session.update, { sessionId, update });
  const say = async (text, sessionUpdate = 'agent_message_chunk') => {
    for (const word of text.split(/(?<= )/)) await send({ sessionUpdate, content: { type: 'text', text: word } });
  };
  return { send, say };
}

async function answer({ params: { sessionId, prompt }, client }) {
  const { send, say } = speaker(client, sessionId);
  const text = prompt.map((block) => block.text).join('');
  const has = (word) => text.includes(`@${word}`);
  const argument = (word) => text.split(`@${word}(`)[1]?.split(')')[0];
  const cancelled = new Promise((resolve) => (onCancel = resolve));
  let reply = argument('say') ?? 'Harness done.';

  if (has('work')) {
    await say('Let me think.', 'agent_thought_chunk');
    await send({ sessionUpdate: 'plan', entries: [{ content: 'Read', priority: 'high', status: 'pending' }] });
    await say('I will read it.');
    await send({
      sessionUpdate: 'tool_call',
      toolCallId: 'read',
      title: 'Read',
      kind: 'read',
      rawInput: { path: 'a' },
    });
    const content = [{ type: 'content', content: { type: 'text', text: 'contents' } }];
    await send({ sessionUpdate: 'tool_call_update', toolCallId: 'read', status: 'completed', content });
  }
  if (has('ask')) {
    const rawInput = { command: argument('ask') };
    await send({ sessionUpdate: 'tool_call', toolCallId: 'run', title: 'Run', kind: 'execute', rawInput });
    const options = [
      { optionId: 'always', name: 'Always', kind: 'allow_always' },
      { optionId: 'allow', name: 'Allow', kind: 'allow_once' },
      { optionId: 'reject', name: 'Reject', kind: 'reject_once' },
    ].filter(({ kind }) => !has('always') || kind !== 'allow_once');
    const request = { sessionId, toolCall: { toolCallId: 'run' }, options };
    const { outcome } = await client.request(methods.client.session.requestPermission, request);
    reply = `permission: ${outcome.optionId ?? outcome.outcome}`;
  }
  if (has('whoami')) {
    const pids = [process.pid, spawn('sleep', ['600'], { stdio: 'ignore' }).pid];
    reply = JSON.stringify({ sessionId, model, folder: process.cwd(), env: process.env, pids });
  }
  if (has('long')) reply = `${'x'.repeat(99)} `.repeat(500);
  if (has('wait') || has('hang')) {
    await say('Waiting.');
    await (has('hang') ? forever : cancelled);
    return { stopReason: 'cancelled' };
  }
  if (has('exit')) process.stderr.write('the harness broke', () => process.exit(3));
  if (has('garbage')) process.stdout.write('not a message\n'.repeat(1000));
  if (has('flood')) process.stdout.write(`{${' '.repeat(11 * 2 ** 20)}`);
  if (has('exit') || has('garbage') || has('flood')) await forever;
  if (has('fail')) throw RequestError.internalError({ details: 'no credit left' });
  await say(reply);
  if (has('ponder')) return { stopReason: 'end_turn', usage: { ...usage, thoughtTokens: 50, totalTokens: 200 } };
  return { stopReason: has('refuse') ? 'refusal' : has('tire') ? 'max_turn_requests' : 'end_turn', usage };
}

process.stdout.write('Scripted harness 1.0\n');
agent({ name: 'scripted' })
  .onRequest(methods.agent.initialize, () => {
    // Like Qwen Code 0.15, it advertises session/resume and implements only session/load.
    const resumable = { loadSession: true, sessionCapabilities: { resume: {} } };
    const agentCapabilities = process.argv.includes('--no-resume') ? {} : resumable;
    return process.argv.includes('--hang') ? forever : { protocolVersion: PROTOCOL_VERSION, agentCapabilities };
  })
  .onRequest(methods.agent.session.new, () => ({ sessionId: randomUUID(), configOptions: configOptions() }))
  .onRequest(methods.agent.session.load, async ({ params, client }) => {
    await speaker(client, params.sessionId).say('Replayed history.');
    return { configOptions: configOptions() };
  })
  .onRequest(methods.agent.session.setConfigOption, ({ params }) => {
    model = params.value;
    return { configOptions: configOptions() };
  })
  .onRequest(methods.agent.session.prompt, answer)
  .onNotification(methods.agent.session.cancel, () => onCancel())
  .connect(ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));
