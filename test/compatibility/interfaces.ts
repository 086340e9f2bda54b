// What today's code offers, in the forms that the fixtures hold.
import { hash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import type { Argument, Command, Option } from 'commander';
import type { QueryRunner } from 'typeorm';
import ts from 'typescript';
import { z } from 'zod';
import { environmentSchema } from '#config/environment';
import { fileSchema } from '#config/schema/file';
import { PROBLEM_STATUS } from '#contracts/problems';
import { eventDefinitions } from '#domain/events/event';
import { additions } from '#domain/events/revisions';
import { KNOWN_TOOL_NAMES } from '#domain/tools/toolNames';
import { tools as mcpTools } from '#mcp/tools';
import { migrations } from '#migrations/all';
import { Metrics } from '#observability/metrics';
import { createProgram } from '../../apps/cli/src/program.js';

const inRepository = (path: string): string => fileURLToPath(new URL(`../../${path}`, import.meta.url));

/** A schema without what it declares as added after that revision. */
function schemaAt(revision: number, schema: z.ZodType): unknown {
  const addedLater = (part: z.core.$ZodType) => {
    const addition = additions.get(part);
    return addition && addition.revision > revision ? addition : undefined;
  };
  const json = z.toJSONSchema(schema, {
    override: ({ zodSchema, jsonSchema }) => {
      const added = zodSchema._zod.def.type === 'enum' && addedLater(zodSchema)?.values;
      if (added) jsonSchema.enum = jsonSchema.enum?.filter((value) => !added.includes(value as string));
      if (zodSchema._zod.def.type !== 'object') return;
      for (const [name, field] of Object.entries(zodSchema._zod.def.shape)) {
        const addition = addedLater(field);
        if (addition && !addition.values) delete jsonSchema.properties?.[name];
      }
    },
  });
  return JSON.parse(JSON.stringify(json));
}

/** The event types that a format revision added or changed, as it left them. */
export function eventSchemas(revision: number): Record<string, unknown> {
  const changed = Object.entries(eventDefinitions).filter(([, { revisions }]) => revisions.includes(revision));
  return Object.fromEntries(changed.map(([type, { schema }]) => [type, schemaAt(revision, schema)]));
}

/** For each of the first `count` migrations, its name and a hash of the SQL that it runs. */
export function migrationHashes(count = Infinity): Promise<string[]> {
  return Promise.all(
    migrations.slice(0, count).map(async (Migration) => {
      const migration = new Migration();
      const statements: unknown[] = [];
      await migration.up({ query: async (...call: unknown[]) => statements.push(call) } as unknown as QueryRunner);
      return `${migration.name} ${hash('sha256', JSON.stringify(statements)).slice(0, 16)}`;
    }),
  );
}

const valueOf = ({ argChoices }: Argument | Option): object => ({ type: 'string', enum: argChoices });

/** A command as a JSON Schema whose fields are its flags, its arguments by position and its subcommands. */
function commandSchema({ options, registeredArguments, commands }: Command): object {
  const properties: Record<string, object> = {};
  const required: string[] = [];
  for (const option of options) {
    const names = [option.long, option.short].filter((name) => name !== undefined);
    for (const name of names) properties[name] = option.required ? valueOf(option) : { type: 'boolean' };
    if (option.mandatory) required.push(names[0]!);
  }
  for (const [index, argument] of registeredArguments.entries()) {
    properties[`$${index + 1}`] = valueOf(argument);
    if (argument.required) required.push(`$${index + 1}`);
  }
  for (const command of commands) {
    for (const name of [command.name(), ...command.aliases()]) properties[name] = commandSchema(command);
  }
  return { properties, required };
}

function accepted(schema: z.core.$ZodType): object {
  const { $schema: _, ...json } = z.toJSONSchema(schema, {
    io: 'input',
    unrepresentable: 'any',
    // Zod describes the first check of a pipe, and a channel's keys are in the second.
    override({ zodSchema: { _zod }, jsonSchema }) {
      if (_zod.def.type !== 'pipe' || !(_zod.def.out instanceof z.ZodDiscriminatedUnion)) return;
      for (const key of Object.keys(jsonSchema)) delete jsonSchema[key];
      Object.assign(jsonSchema, accepted(_zod.def.out));
    },
  });
  return json;
}

/** JSON Schemas of what an operator may write. */
export const inputSchemas = (): Record<string, object> => ({
  offshoot: commandSchema(createProgram()),
  configuration: accepted(fileSchema),
  environment: accepted(environmentSchema),
});

/** JSON Schemas of what an MCP host may send, by tool. */
export const mcpSchemas = (): Record<string, object> =>
  Object.fromEntries(Object.entries(mcpTools).map(([name, { inputSchema }]) => [name, accepted(inputSchema)]));

/** The exports of the TypeScript client, types too, and the public members of those that are its own. */
function clientNames(): string[] {
  const folder = inRepository('libs/client/src');
  // Following its imports would load the types of the whole domain, which takes seconds.
  const options = { noResolve: true, noLib: true, types: [], module: ts.ModuleKind.NodeNext };
  const program = ts.createProgram(
    readdirSync(folder).map((file) => `${folder}/${file}`),
    options,
  );
  const checker = program.getTypeChecker();
  const index = checker.getSymbolAtLocation(program.getSourceFile(`${folder}/index.ts`)!)!;
  const isPublic = ({ valueDeclaration }: ts.Symbol) =>
    valueDeclaration &&
    !(ts.getCombinedModifierFlags(valueDeclaration) & ts.ModifierFlags.NonPublicAccessibilityModifier);
  return checker.getExportsOfModule(index).flatMap((exported) => {
    const type = checker.getDeclaredTypeOfSymbol(checker.getAliasedSymbol(exported));
    const members = type.isClassOrInterface() ? type.getProperties().filter(isPublic) : [];
    return [exported.name, ...members.map(({ name }) => `${exported.name}.${name}`)];
  });
}

/** The exports of the Python client, and the methods of its asyncio classes, from which the others are generated. */
function pythonNames(): string[] {
  const read = (file: string) => readFileSync(inRepository(`sdks/python/src/offshoot/${file}`), 'utf8');
  const found = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map(([, name]) => name!);
  const exported = found(read('__init__.py'), /^ {4}"(\w+)",$/gm);
  // The other two are `client.runs` and `client.files`. `client.api` follows the routes.
  const reachable = [...exported, 'AsyncRuns', 'AsyncFiles'];
  const methods = readdirSync(inRepository('sdks/python/src/offshoot/_async'))
    .filter((file) => file.endsWith('.py'))
    .flatMap((file) => read(`_async/${file}`).split(/^class /m))
    .flatMap((body) => {
      const [name = ''] = /^\w+/.exec(body) ?? [];
      const own = reachable.includes(name) ? found(body, /^ {4}(?:async )?def ([a-z]\w*)/gm) : [];
      return own.map((method) => `${name}.${method}`);
    });
  return [...new Set([...exported, ...methods])];
}

/** The names that programs use. */
export const publicNames = (): Record<string, string[]> => ({
  client: clientNames(),
  python: pythonNames(),
  problems: Object.entries(PROBLEM_STATUS).map(([code, status]) => `${code} ${status}`),
});

/** The names in an operator's alerts and tool policies. A metric's comes with its type. */
export async function operatorNames(): Promise<Record<string, string[]>> {
  const page = await new Metrics().render([]);
  return { metrics: page.match(/(?<=^# TYPE )offshoot_.*/gm) ?? [], tools: [...KNOWN_TOOL_NAMES] };
}
