import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { z } from 'zod';
import { openApiDocument } from '#contracts/openApi';
import { eventSchemas } from '#domain/events/event';
import { breaks } from './breaks.js';

const fixture = (name: string) => JSON.parse(readFileSync(new URL(`fixtures/${name}`, import.meta.url), 'utf8'));
const schemaIn = (part: any) => part?.content?.['application/json']?.schema;

function operationBreaks(was: any, is: any, at: string): string[] {
  if (!is) return [`${at} is gone`];
  const parameters = was.parameters.flatMap(({ name, schema }: any) =>
    breaks(schema, is.parameters.find((each: any) => each.name === name)?.schema, 'accepted', `${at} ${name}`),
  );
  const body = was.requestBody
    ? breaks(schemaIn(was.requestBody), schemaIn(is.requestBody), 'accepted', `${at} body`)
    : [];
  const answers = Object.entries(was.responses).flatMap(([status, answer]) =>
    breaks(
      schemaIn(answer) ?? {},
      is.responses[status] && (schemaIn(is.responses[status]) ?? {}),
      'answered',
      `${at} ${status}`,
    ),
  );
  return [...parameters, ...body, ...answers];
}

it('keeps every released route, parameter and field', () => {
  const [was, is]: any[] = [fixture('openapi.json'), openApiDocument()];
  const inRoutes = Object.entries<any>(was.paths).flatMap(([path, operations]) =>
    Object.keys(operations).flatMap((method) =>
      operationBreaks(operations[method], is.paths[path]?.[method], `${method} ${path}`),
    ),
  );
  const inObjects = Object.entries<any>(was.components.schemas).flatMap(([name, schema]) =>
    breaks(schema, is.components.schemas[name], 'answered', name),
  );
  expect([...inRoutes, ...inObjects]).toEqual([]);
});

it('accepts the data of every released event, and still gives auditors all of it', () => {
  const found = Object.entries<any>(fixture('events.schema.json')).flatMap(([type, was]) => {
    const schema = (eventSchemas as Record<string, z.ZodType>)[type];
    const is = schema && z.toJSONSchema(schema);
    return [...breaks(was, is, 'accepted', type), ...breaks(was, is, 'answered', type)];
  });
  expect(found).toEqual([]);
});

const before = z.object({ name: z.string().max(10), kind: z.enum(['a', 'b']), note: z.string().optional() });

it.each([
  ['accepted', 'a new optional field', before.extend({ more: z.string().optional() }), 0],
  ['accepted', 'a new required field', before.extend({ more: z.string() }), 1],
  ['accepted', 'a removed field', before.omit({ note: true }), 1],
  ['accepted', 'a lower limit', before.extend({ name: z.string().max(5) }), 1],
  ['accepted', 'a lost value', before.extend({ kind: z.enum(['a']) }), 1],
  ['answered', 'a new value', before.extend({ kind: z.enum(['a', 'b', 'c']) }), 0],
  ['answered', 'a field that may now be null', before.extend({ name: z.string().nullable() }), 1],
  ['answered', 'a field that may now be absent', before.partial({ name: true }), 1],
  ['answered', 'another type', before.extend({ name: z.number() }), 1],
] as const)('judges, in what is %s, %s', (use, _change, after, count) => {
  expect(breaks(z.toJSONSchema(before), z.toJSONSchema(after), use, 'it')).toHaveLength(count);
});
