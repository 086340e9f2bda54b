import { expect, test } from 'vitest';
import { z } from 'zod';
import check from '../src/schemaThread.js';
import { linearRegExp } from '../src/linearRegExp.js';

// Long enough for a busy machine.
const deadlines = { compileMs: 60_000, checkMs: 60_000 };
const checkJson = (schema: object, text: string) => check({ schema, text, ...deadlines });
const schemaProblem = (schema: object) => (check({ schema, ...deadlines }) as { problem?: string }).problem ?? null;

const problem = (pattern: RegExp) => ({ problem: expect.stringMatching(pattern) as string });
const nested = (levels: number) => '['.repeat(levels) + ']'.repeat(levels);

test.each([
  { $schema: 'http://json-schema.org/draft-07/schema#', items: [{ type: 'string' }] },
  { $schema: 'https://json-schema.org/draft/2019-09/schema', items: [{ type: 'string' }] },
  { $schema: 'https://json-schema.org/draft/2020-12/schema', prefixItems: [{ type: 'string' }] },
  { items: [{ type: 'string' }] },
  { prefixItems: [{ $ref: '#/$defs/name' }], $defs: { name: { type: 'string' } }, 'x-note': 1 },
])('applies %j', (schema) => {
  expect(schemaProblem(schema)).toBeNull();
  expect(checkJson(schema, '["a", 1]')).toEqual({ value: ['a', 1] });
  expect(checkJson(schema, '[1]')).toEqual({ problem: 'value/0 must be string' });
});

test.each([
  [[], /must be a JSON object/],
  [{ type: 'strnig' }, /schema\/type must be/],
  [{ $ref: 'https://schemas.invalid/a.json' }, /remote schemas are not fetched/],
  [{ $schema: 'http://json-schema.org/draft-04/schema#' }, /must name draft-07/],
  [{ description: 'x'.repeat(70_000) }, /longer than/],
  [{ default: JSON.parse(nested(5000)) as unknown }, /nested deeper than 64/],
  [{ pattern: '(' }, /Invalid regular expression/],
  [{ allOf: [{ $ref: '#' }] }, /refers to itself/],
  [{ $async: true }, /\$async/],
])('refuses unusable schema %#', (schema, cause) => {
  expect(schemaProblem(schema)).toMatch(cause);
});

test('accepts one code fence and no prose', () => {
  for (const text of ['```json\n{"a":1}\n```', '\uFEFF```JSON\r\n{"a":1}\r\n```\r\n', '```{"a":1}```']) {
    expect(checkJson({}, text)).toEqual({ value: { a: 1 } });
  }
  expect(checkJson({}, 'Here: {"a":1}')).toEqual(problem(/not valid JSON/));
});

test('refuses values that could not be stored', () => {
  expect(checkJson({}, nested(64))).toHaveProperty('value');
  expect(checkJson({}, nested(65))).toEqual(problem(/deeper than 64/));
  expect(checkJson({}, '[1e999]')).toEqual(problem(/too large/));
});

test('names the property at fault', () => {
  expect(checkJson({ additionalProperties: false }, '{"b":1}')).toEqual(problem(/additional properties: "b"/));
  expect(checkJson({ required: ['constructor'] }, '{}')).toEqual(problem(/'constructor'/));
});

test('schemas with one $id do not see each other', () => {
  const $id = 'https://schemas.invalid/shared';
  expect(checkJson({ $id, type: 'string' }, '"a"')).toEqual({ value: 'a' });
  expect(checkJson({ $id, type: 'number' }, '1')).toEqual({ value: 1 });
  expect(schemaProblem({ $ref: $id })).toMatch(/not in the schema/);
});

test('patterns match in linear time, each by its own rule', () => {
  const schema = { prefixItems: [{ pattern: '^(a+)+$' }, { pattern: '\\u0062' }] };
  expect(checkJson(schema, '["aa", "abc"]')).toHaveProperty('value');
  expect(checkJson(schema, `["${'a'.repeat(200)}!"]`)).toEqual(problem(/must match pattern/));
});

test.each(['\\s', '\\S', '[x\\s]', '[^\\s]', '[\\S,]', '[^\\S\\n]', '[\\s\\S]', '\\\\s?'])(
  '%s matches what it does in JavaScript',
  (part) => {
    const pattern = `^${part}$`;
    const [linear, native] = [linearRegExp(pattern, 'u'), new RegExp(pattern, 'u')];
    expect(linear).not.toBeInstanceOf(RegExp);
    const codes = [...Array(0x3100).keys(), 0xfefe, 0xfeff, 0xff00, 0x1f600, 0x10ffff];
    expect(
      codes.map((code) => String.fromCodePoint(code)).filter((each) => linear.test(each) !== native.test(each)),
    ).toEqual([]);
  },
);

test('unusual white space does not make a pattern backtrack', () => {
  const text = JSON.stringify(`${'word'.repeat(50)}\r\n\u00a0!`);
  expect(checkJson({ pattern: '^(\\w+\\s?)+$' }, text)).toEqual(problem(/must match pattern/));
});

test("zod's schemas work, look-arounds included", () => {
  const schema = z.toJSONSchema(z.object({ email: z.email() }));
  expect(checkJson(schema, '{"email":"a@example.com"}')).toHaveProperty('value');
  expect(checkJson(schema, '{"email":".a"}')).toEqual(problem(/value\/email/));
});

test('a check that would take for ever is ended', () => {
  const task = { schema: { pattern: '^(?=(a+)+$)' }, text: `"${'a'.repeat(200)}!"` };
  expect(check({ ...task, ...deadlines, checkMs: 20 })).toBe('too slow');
});

test.each(['allOf', 'anyOf', 'oneOf'])('references that double in %s are refused, wherever they apply', (keyword) => {
  const twice = (n: number) => ({ [keyword]: [{ $ref: `#/$defs/${n}` }, { $ref: `#/$defs/${n}` }] });
  const doubling = (levels: number) => ({
    $defs: Object.fromEntries(Array.from({ length: levels }, (_, n) => [n, n ? twice(n - 1) : { minimum: 0 }])),
    properties: { deep: { items: twice(levels - 1) } },
  });
  expect(schemaProblem(doubling(50))).toMatch(/more than 100000 checks of one value/);
  expect(schemaProblem(doubling(8))).toBeNull();
});

test('a schema may refer to itself for the values inside', () => {
  const tree = { anyOf: [{ type: 'null' }, { properties: { left: { $ref: '#' }, right: { $ref: '#' } } }] };
  expect(schemaProblem(tree)).toBeNull();
});

test('multipleOf holds for decimal fractions, which binary numbers only come near', () => {
  for (const text of ['19.99', '-0.07', '0', '1234567.89', '"text"'])
    expect(checkJson({ multipleOf: 0.01 }, text)).toHaveProperty('value');
  for (const text of ['19.991', '1e-12', '1234567.8901'])
    expect(checkJson({ multipleOf: 0.01 }, text)).toEqual({ problem: 'value must be multiple of 0.01' });
  expect(checkJson({ multipleOf: 2 }, '9007199254740991')).toHaveProperty('problem');
});
