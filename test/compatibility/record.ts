// `npm run release:fixtures`: writes those fixtures of the newest release that come from the code alone.
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { openApiDocument } from '#contracts/openApi';
import { requestBody } from '#models/requestBody';
import { eventSchemas, inputSchemas, mcpSchemas, migrationHashes, operatorNames, publicNames } from './interfaces.js';
import { fixturePath, RELEASES } from './releases.js';
import { hashBodies } from './wireCases.js';

const release = RELEASES.at(-1)!;
const { formatRevision, wireRevision } = release;

/** JSON with a line for each entry down to `depth`, so that it is short and can still be searched. */
function lines(value: unknown, depth: number): string {
  if (depth === 0 || typeof value !== 'object' || value === null) return JSON.stringify(value);
  if (Array.isArray(value)) return `[\n${value.map((item) => lines(item, 0)).join(',\n')}\n]`;
  const entries = Object.entries(value).map(([key, item]) => `${JSON.stringify(key)}: ${lines(item, depth - 1)}`);
  return `{\n${entries.join(',\n')}\n}`;
}

function withoutProse(document: object): unknown {
  const isProse = (key: string, value: unknown) =>
    ['description', 'summary'].includes(key) && typeof value === 'string';
  return JSON.parse(JSON.stringify(document, (key, value) => (isProse(key, value) ? undefined : value)));
}

const files = {
  'openapi.json': lines(withoutProse(openApiDocument()), 3),
  'inputs.schema.json': lines(withoutProse(inputSchemas()), 3),
  'mcp.schema.json': lines(withoutProse(mcpSchemas()), 1),
  'events.schema.json': lines(eventSchemas(formatRevision), 1),
  'names.json': lines(publicNames(), 2),
  'operatorNames.json': lines(await operatorNames(), 2),
  'migrations.json': lines(await migrationHashes(), 1),
  'wireBodies.json': lines(
    hashBodies((model, request) => requestBody(model, { ...request, wireRevision })),
    1,
  ),
};

mkdirSync(fixturePath(release, ''), { recursive: true });
for (const [file, text] of Object.entries(files)) {
  const path = fixturePath(release, file);
  const isKept = existsSync(path);
  if (!isKept) writeFileSync(path, `${text}\n`);
  console.log(`${isKept ? 'kept' : 'wrote'} ${path}`);
}
