import { expect, test } from 'vitest';
import { createRedactor } from '#config/redact';
import { Turn } from '#runtime/acp/turn';

function start(redact = (text: string) => text) {
  const blocks: string[] = [];
  const turn = new Turn(({ text }) => blocks.push(text), redact);
  const say = (...chunks: string[]) => {
    for (const text of chunks) turn.accept({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } });
    turn.flush();
  };
  return { turn, blocks, say };
}

test('a long message that comes in one chunk is reported whole', () => {
  const { blocks, say } = start();
  const message = `a${'🌱'.repeat(20_000)}`;
  say(message);
  expect(blocks.map(({ length }) => length)).toEqual([15_999, 16_000, 8002]);
  expect(blocks.join('')).toBe(message);
});

test('no block ends inside a word, where half a secret would escape redaction', () => {
  const { turn, blocks, say } = start();
  const filler = 'word '.repeat(3198);
  say(filler, 'sk-0123', '456789abcdef', ' and more');
  const rawOutput = `${filler.slice(15)}sk-0123456789abcdef`;
  turn.accept({ sessionUpdate: 'tool_call_update', toolCallId: 'a', title: 'env', status: 'completed', rawOutput });
  expect(blocks.join('\n').match(/sk-\w*/g)).toEqual(['sk-0123456789abcdef']);
});

test('a call is known by its command, however many others are open', () => {
  const { turn } = start();
  const call = { title: 'Run', kind: 'execute', rawInput: { command: 'rm -r build' } } as const;
  for (let id = 0; id < 500; id++) turn.accept({ sessionUpdate: 'tool_call', toolCallId: String(id), ...call });
  expect(turn.noteCall({ toolCallId: '0' })).toEqual({ title: 'Run', kind: 'execute', command: 'rm -r build' });
});

test('the input and output of a call are reported, whichever update brings them', () => {
  const { turn, blocks } = start();
  const update = { sessionUpdate: 'tool_call_update', toolCallId: 'a' } as const;
  const rawInput = { command: 'ls' };
  turn.accept({ sessionUpdate: 'tool_call', toolCallId: 'a', title: 'bash', rawInput: {} });
  turn.accept({ ...update, rawInput });
  turn.accept({ ...update, rawInput, content: [{ type: 'content', content: { type: 'text', text: 'a.txt' } }] });
  turn.accept({ ...update, status: 'completed' });
  expect(blocks).toEqual(['bash {}', 'bash {"command":"ls"}', 'bash: completed\na.txt']);
});

test('a secret of several words is hidden where a block ends too', () => {
  const { blocks, say } = start(createRedactor(['correct horse battery staple']));
  say(`${'word '.repeat(3198)}correct horse battery staple`);
  expect(blocks.join('').replaceAll('word ', '')).toBe('[redacted]');
});

test('the diff that a call set out with is not the result of its failure', () => {
  const { turn, blocks } = start();
  turn.accept({
    sessionUpdate: 'tool_call',
    toolCallId: 'a',
    title: 'Edit',
    content: [{ type: 'diff', path: '/a', newText: '' }],
  });
  turn.accept({ sessionUpdate: 'tool_call_update', toolCallId: 'a', status: 'failed' });
  expect(blocks.at(-1)).toBe('Edit: failed');
});
