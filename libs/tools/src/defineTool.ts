import { z } from 'zod';
import type { ToolsConfig } from '#config/config';
import type { Redactor } from '#config/redact';
import { isRecord } from '#domain/json';
import type { ToolDefinition } from '#domain/model';
import type { Workspace } from '#workspaces/backends/backend';
import type { Terminal } from '#workspaces/terminal/terminal';
import { coerceArguments, type Aliases } from './coerceArguments.js';
import type { RunBrowser } from './browser/runBrowser.js';
import type { Toolbox, ToolboxOptions, ToolCallOptions, ToolResult } from './tool.js';

/** What the tools of one run work with. */
export interface RunContext {
  readonly options: ToolboxOptions;
  readonly config: ToolsConfig;
  readonly workspace: Workspace;
  readonly terminal: Terminal;
  readonly browser: RunBrowser;
  readonly toolbox: Toolbox;
  readonly redact: Redactor;
  /** Runs one change of files at a time, so that calls made side by side lose nothing. */
  withFileLock<T>(change: () => Promise<T>): Promise<T>;
}

interface ToolSpec<Input extends z.ZodObject> {
  name: string;
  description: string;
  input: Input;
  aliases?: Aliases;
  /** Repairs a shape of the arguments that models often send, before they are validated. */
  reshape?: (input: Record<string, unknown>) => Record<string, unknown>;
  /** Whether a call may be run again after a crash. */
  readOnly: boolean;
  /** Without it, the tool is in every deployment's catalog. */
  isConfigured?: (config: ToolsConfig) => boolean;
  /** The shell command that the guard must see before the call. */
  command?: (input: z.output<Input>) => CommandLine;
  /** What it throws becomes an error result. */
  run: (input: z.output<Input>, context: RunContext, call: ToolCallOptions) => Promise<ToolResult>;
}

interface CommandLine {
  command: string;
  workdir?: string;
}

export interface BuiltinTool {
  name: string;
  readOnly: boolean;
  isConfigured(config: ToolsConfig): boolean;
  definition(): ToolDefinition;
  commandOf(input: unknown): CommandLine | undefined;
  run(input: unknown, context: RunContext, call: ToolCallOptions): Promise<ToolResult>;
}

export function defineTool<Input extends z.ZodObject>(spec: ToolSpec<Input>): BuiltinTool {
  const { name, description, readOnly, isConfigured = () => true } = spec;
  const optional = Object.keys(spec.input.shape).filter((key) => z.safeParse(spec.input.shape[key], undefined).success);
  const { $schema: _, ...inputSchema } = z.toJSONSchema(spec.input, { io: 'input' });
  const coerce = (input: unknown): unknown => coerceArguments(input, inputSchema, spec.aliases);
  const parse = (input: unknown): z.ZodSafeParseResult<z.output<Input>> => {
    const fields = coerce(input);
    if (!isRecord(fields)) return spec.input.safeParse(fields);
    return spec.input.safeParse(withoutBlanks(spec.reshape ? coerce(spec.reshape(fields)) : fields, optional));
  };

  return {
    name,
    readOnly,
    definition: () => ({ name, description, inputSchema }),
    isConfigured,
    commandOf(input) {
      if (!spec.command) return undefined;
      const parsed = parse(input);
      return parsed.success ? spec.command(parsed.data) : undefined;
    },
    async run(input, context, call) {
      const parsed = parse(input);
      if (!parsed.success) throw new Error(`Invalid arguments for ${name}:\n${z.prettifyError(parsed.error)}`);
      return spec.run(parsed.data, context, call);
    },
  };
}

/** Models fill the fields that they do not need with `""`. */
function withoutBlanks(input: unknown, optional: readonly string[]): unknown {
  if (!isRecord(input)) return input;
  return Object.fromEntries(Object.entries(input).filter(([key, value]) => value !== '' || !optional.includes(key)));
}

/** Text that can be handed to the operating system, which ends strings at U+0000. */
export const systemText = (maxLength: number): z.ZodString =>
  z
    .string()
    .min(1)
    .max(maxLength)
    .refine((text) => !text.includes('\0'), 'Must not contain U+0000');

export const filePath = systemText(4096).describe('Relative to your working folder, or absolute and inside it.');
export const PATH_ALIASES = ['file_path', 'file', 'filename'];
