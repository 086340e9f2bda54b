import { json } from 'node:stream/consumers';
import type { CallToolResult } from '@modelcontextprotocol/client';
import { describe, expect, test } from 'vitest';
import { toResult } from '#tools/mcp/translate';
import { http, open, options, sourceOf } from './support/mcp.js';

const object = { type: 'object' };
const says = (...texts: string[]) => texts.map((text) => ({ type: 'text' as const, text }));

const usable = [
  { name: 'plain', inputSchema: object },
  { name: 'no_schema' },
  { name: 'union', inputSchema: { anyOf: [{ required: ['a'] }, { required: ['b'] }] } },
  { name: 'nulls', description: null, annotations: null, inputSchema: { ...object, properties: null, required: null } },
  { name: 'tuple', inputSchema: { ...object, properties: { at: { items: [{ type: 'number' }] } } } },
  { name: 'draft4', inputSchema: { ...object, $schema: 'http://json-schema.org/draft-04/schema#' } },
  { name: 'bad_output', inputSchema: object, outputSchema: 'rows' },
  { name: 'other_output', inputSchema: object, outputSchema: { ...object, required: ['absent'] } },
];
const unusable = [
  [null, 'it has no name'],
  [{ name: '', inputSchema: object }, 'it has no name'],
  [{ name: 'text', inputSchema: 'object' }, '"text" is not an object'],
  [{ name: 'list', inputSchema: { type: 'array' } }, '"list" does not describe an object'],
  [{ name: 'typo', inputSchema: { properties: { a: { type: 'str' } } } }, 'is not JSON Schema: #/properties/a/type'],
  [{ name: 'plain', inputSchema: object }, 'the name s__plain is taken'],
] as const;

/** Written by hand, as the SDKs' servers will not send most of these. It serves one tool a page. */
const serverWith = (era: string, tools: unknown[], answer?: object) =>
  http((request, response) => {
    if (request.method !== 'POST') return void response.writeHead(405).end();
    void json(request).then(({ id, method, params }: any) => {
      const page = Number(params?.cursor ?? 0);
      const capabilities = { tools: {} };
      const result = {
        initialize: { protocolVersion: '2025-06-18', capabilities, serverInfo: { name: 'odd', version: '1' } },
        'server/discover': era === 'modern' && { supportedVersions: ['2026-07-28'], capabilities },
        'tools/list': { tools: [tools[page]], nextCursor: page + 1 < tools.length ? String(page + 1) : undefined },
        'tools/call': answer ?? { content: says(params?.name) },
      }[method as string];
      if (!result) return response.writeHead(id === undefined ? 202 : 400).end();
      const envelope = era === 'modern' && { resultType: 'complete', ttlMs: 0, cacheScope: 'private' };
      response.setHeader('content-type', 'application/json');
      return response.end(JSON.stringify({ jsonrpc: '2.0', id, result: { ...envelope, ...result } }));
    });
  });

test.each(['legacy', 'modern'])('an odd tool of a %s server costs at most itself', async (era) => {
  const source = sourceOf('s', await serverWith(era, [...usable, ...unusable.map(([tool]) => tool)]));
  const { tools, warnings } = await source.list();
  expect(warnings).toEqual(unusable.map(([, why]) => expect.stringContaining(why)));
  expect(tools.map(({ name }) => name)).toEqual(usable.map(({ name }) => `s__${name}`));
  for (const { inputSchema } of tools) expect(inputSchema).toMatchObject({ type: 'object', properties: {} });
  const run = open(source);
  for (const { name } of usable)
    expect(await run.call(`s__${name}`, {}, options)).toEqual({ text: name, isError: false });
});

test('a tool with an invalid header declaration is left out', async () => {
  const inputSchema = { ...object, properties: { a: { type: 'string', 'x-mcp-header': 'two words' } } };
  const server = await serverWith('modern', [{ name: 'header', inputSchema }, usable[0]]);
  expect(await sourceOf('s', server).list()).toMatchObject({
    tools: [{ name: 's__plain' }],
    warnings: [expect.stringContaining('"header" has an invalid x-mcp-header')],
  });
});

describe.each(['legacy', 'modern'])('a result of a %s server', (era) => {
  const call = async (answer: object) => {
    const source = sourceOf('s', await serverWith(era, [usable[0]], answer));
    await source.list();
    return open(source).call('s__plain', {}, options);
  };

  test.each([
    [{ content: says('done'), isError: null, structuredContent: null }, 'done'],
    [{ content: [{ type: 'text', text: 'done', annotations: null, _meta: null }] }, 'done'],
    [{ content: [{ type: 'text', text: 'done', annotations: { audience: null } }] }, 'done'],
    [{ content: [{ type: 'resource', resource: { uri: 'a:b', mimeType: null, text: 'done', blob: null } }] }, 'done'],
    [{ content: null, structuredContent: { owner: null } }, '{"owner":null}'],
  ])('may have null for an absent field: %j', async (answer, text) => {
    expect(await call(answer)).toEqual({ text, isError: false });
  });

  test('that cannot be read says that the tool may have run', async () => {
    expect(await call({ content: [{ type: 'video' }] })).toEqual({
      text: expect.stringMatching(/^.*not a valid MCP result.*may have had its effect.*$/),
      isError: true,
    });
  });
});

const image = { type: 'image' as const, mimeType: 'image/png', data: 'QUJD' };

test.each<[string, CallToolResult['content'], unknown, string]>([
  ['follows a summary', says('1 row'), { rows: [7] }, '1 row\n{"rows":[7]}'],
  ['stands alone', [], { rows: [] }, '{"rows":[]}'],
  ['may be any JSON value', says('count'), 0, 'count\n0'],
  ['is not repeated', says('{ "b": 2, "a": 1 }'), { a: 1, b: 2 }, '{ "b": 2, "a": 1 }'],
  ['is not repeated when it wraps the text', says('hello'), { result: 'hello' }, 'hello'],
  ['is not repeated when it wraps a list', says('1', '2'), { result: [1, 2] }, '1\n2'],
  ['is not repeated when it wraps the blocks', [image], { content: [image] }, '[image: image/png]'],
])('structuredContent %s', (_, content, structuredContent, text) => {
  expect(toResult({ content, structuredContent }).text).toBe(text);
});

test('a long text does not push structuredContent out', () => {
  const { text } = toResult({ content: says('x'.repeat(60_000)), structuredContent: { id: 7 } });
  expect(text).toMatch(/^x{49992}\n\[cut: 10008 more characters\]\n\{"id":7\}$/);
});
