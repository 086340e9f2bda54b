import type { CommandConfig } from './config.js';
import type { FileConfig } from './schema/file.js';
import type { Source } from './source.js';

/** Installed programs, not `npx`: a spawn should not download and run whatever is newest. */
const PRESETS: Record<string, readonly [string, ...string[]]> = {
  claude: ['claude-agent-acp'],
  codex: ['codex-acp'],
  droid: ['droid', 'exec', '--output-format', 'acp'],
  gemini: ['gemini', '--acp'],
  opencode: ['opencode', 'acp'],
};

export function resolveHarnesses({ acp }: FileConfig, source: Source): Map<string, CommandConfig> {
  const harnesses = new Map<string, CommandConfig>(
    Object.entries(PRESETS).map(([id, [command, ...args]]) => [id, { command, args, env: {} }]),
  );
  for (const [id, own] of Object.entries(acp?.agents ?? {})) {
    // A preset's arguments belong to its command.
    const preset = own.command === undefined ? harnesses.get(id) : undefined;
    const command = own.command ?? preset?.command ?? source.fail(`acp.agents.${id}.command`, 'is required');
    harnesses.set(id, { command, args: own.args ?? preset?.args ?? [], env: own.env ?? {} });
  }
  const allowed = acp?.allowedAgents?.map((id) => id.toLowerCase()) ?? [];
  const isAllowed = (id: string): boolean =>
    allowed.length === 0 || allowed.includes('*') || allowed.includes(id.toLowerCase());
  return new Map([...harnesses].filter(([id]) => isAllowed(id)));
}
