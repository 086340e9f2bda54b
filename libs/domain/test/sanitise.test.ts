import { describe, expect, it } from 'vitest';
import { redactCredentials } from '#domain/text/redact';
import { sanitise, visibleText } from '#domain/text/sanitise';

describe('sanitise', () => {
  it.each([
    ['<thinking>plan</thinking>Answer', 'Answer'],
    ['<THINK depth="2">a <think> b</think>Answer', 'Answer'],
    ['A<relevant-memories>m</relevant-memories>B<relevant_memories>m</relevant_memories>', 'AB'],
    ['A<function_calls><invoke name="x">1</invoke></function_calls>B', 'AB'],
    ['A<invoke name="x"><parameter>1</parameter></invoke></minimax:tool_call>B', 'AB'],
    ['Answer <tool_call>{"name":"cut', 'Answer'],
    ['A<tool_calls />B', 'AB'],
    ['<|im_start|>A<｜end▁of▁sentence｜>', 'A'],
    ['A<thi<|x|>nk>hidden</think>', 'A'],
    ['[Tool Call: read (ID: 1)]\nArguments: {\n  "path": "a"\n}\nAnswer', 'Answer'],
    ['Answer\n[Tool Result for ID 1]\nfile contents', 'Answer'],
    ['[Historical context: an earlier model called a tool]\nAnswer', 'Answer'],
    ['Use `<tool_call>` here, if a < b', 'Use `<tool_call>` here, if a < b'],
    ['key sk-proj-abcdefghijklmnopqrstuvwx', 'key [redacted]'],
  ])('%j', (text, expected) => expect(sanitise(text)).toBe(expected));
});

describe('visibleText', () => {
  it.each([
    [' <think>plan</think>\nAnswer<|im_end|>', 'Answer'],
    ['<think>never finished', ''],
    ['<think>plan</think>\n{"stop":"<|im_end|>"}', '{"stop":"<|im_end|>"}'],
  ])('drops from %j', (text, expected) => expect(visibleText(text)).toBe(expected));

  it.each([
    'The parser mishandles <think> tags, and more follows.',
    'Example:\n```\n<think>x</think><|eot|>\n```',
    '{"prompt":"Reason in <thinking> and </thinking> tags.","stop":"<|im_end|>"}',
    '<tool_call>x</tool_call> password=hunter2hunter2',
  ])('keeps %j', (text) => expect(visibleText(text)).toBe(text));
});

describe('redactCredentials', () => {
  it.each([
    [`ghp_${'a'.repeat(36)}.`, '[redacted].'],
    [`"line\\nsk-${'a'.repeat(30)}"`, '"line\\n[redacted]"'],
    [`AKIA${'A'.repeat(16)}`, '[redacted]'],
    ['eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2ln', '[redacted]'],
    ['Authorization: Basic dTpw', 'Authorization: Basic [redacted]'],
    ['postgres://app:hunter2@db/app', 'postgres://app:[redacted]@db/app'],
    ['DB_PASSWORD=hunter2 next', 'DB_PASSWORD=[redacted] next'],
    ['{"apiKey": "two words", "n": 1}', '{"apiKey": "[redacted]", "n": 1}'],
    ['login --token abcdef123', 'login --token [redacted]'],
    ['a -----BEGIN RSA PRIVATE KEY-----\nMII\n-----END RSA PRIVATE KEY----- b', 'a [redacted] b'],
    ['a -----BEGIN PRIVATE KEY-----\nMII', 'a [redacted]'],
  ])('hides the secret in %j', (text, expected) => expect(redactCredentials(text)).toBe(expected));

  it.each(['task-management-for-everyone', 'max_tokens: 128000', 'http://localhost:7420/a@b', 'the token expired'])(
    'keeps %j',
    (text) => expect(redactCredentials(text)).toBe(text),
  );
});

// At this size, quadratic work would outlast the test's deadline many times over.
it.each([
  '<think>',
  '<think ',
  '</think>',
  '<|',
  '`',
  '``` ',
  '[Tool Call:',
  '[Tool Result]',
  'eyJ-',
  'token=',
  '://a:',
  ' ',
])('gets through a megabyte of %j', (piece) => {
  const text = `${piece.repeat(1_000_000 / piece.length)}<`;
  expect(sanitise(text).length).toBeLessThanOrEqual(text.length);
  expect(visibleText(text).length).toBeLessThanOrEqual(text.length);
});
