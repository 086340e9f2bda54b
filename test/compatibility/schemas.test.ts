import { expect, it } from 'vitest';
import { openApiDocument } from '#contracts/openApi';
import { apiBreaks } from './apiBreaks.js';
import { breaks } from './breaks.js';
import { eventSchemas, inputSchemas, mcpSchemas, migrationHashes, operatorNames, publicNames } from './interfaces.js';
import { fixture, RELEASES, releasesWith } from './releases.js';

const refusedInputs = (released: Record<string, object>, today: Record<string, object>) =>
  Object.entries(released).flatMap(([name, schema]) => breaks(schema, today[name], 'accepted', name));

const missingNames = (released: Record<string, string[]>, today: Record<string, string[]>) =>
  Object.entries(released).flatMap(([group, names]) =>
    names.filter((name) => !today[group]?.includes(name)).map((name) => `${group}: ${name}`),
  );

it.each(RELEASES)('keeps every route, parameter, field and webhook of release $name', (release) => {
  expect(apiBreaks(fixture(release, 'openapi.json'), openApiDocument())).toEqual([]);
});

it.each(RELEASES)('declares every change to the events of release $name, under a later revision', (release) => {
  expect(eventSchemas(release.formatRevision)).toEqual(fixture(release, 'events.schema.json'));
});

it.each(releasesWith('inputs.schema.json'))('takes every command, flag and setting of release $name', (release) => {
  expect(refusedInputs(fixture(release, 'inputs.schema.json'), inputSchemas())).toEqual([]);
});

it.each(releasesWith('mcp.schema.json'))('takes every MCP tool call of release $name', (release) => {
  expect(refusedInputs(fixture(release, 'mcp.schema.json'), mcpSchemas())).toEqual([]);
});

it.each(releasesWith('names.json'))("keeps the clients' exports and the error codes of release $name", (release) => {
  expect(missingNames(fixture(release, 'names.json'), publicNames())).toEqual([]);
});

it.each(releasesWith('operatorNames.json'))('keeps the metrics and tool names of release $name', async (release) => {
  expect(missingNames(fixture(release, 'operatorNames.json'), await operatorNames())).toEqual([]);
});

it.each(releasesWith('migrations.json'))('starts with the migrations of release $name, unedited', async (release) => {
  const released: string[] = fixture(release, 'migrations.json');
  expect(await migrationHashes(released.length)).toEqual(released);
});
