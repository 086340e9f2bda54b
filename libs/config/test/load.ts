import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { modelName } from '#domain/model';
import type { ModelChoice } from '#domain/settings';
import type { Config } from '../src/config.js';
import { loadConfig } from '../src/loadConfig.js';

export function folderWith(files: Record<string, string | Uint8Array>): string {
  const folder = mkdtempSync(join(tmpdir(), 'offshoot-config-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

/** Loads an object as a JSON file, and a string as a YAML file. */
export function load(content: object | string, env: NodeJS.ProcessEnv = {}): Config {
  const files: Record<string, string> =
    typeof content === 'string' ? { 'offshoot.yaml': content } : { 'offshoot.json': JSON.stringify(content) };
  return loadConfig(env, folderWith(files));
}

export const agentOf = (config: Config, id = 'main') => config.settings.agents.get(id)!;
export const names = (choice: ModelChoice | null) => choice?.map(modelName) ?? null;
export const keysOf = (config: Config, provider: string, agentId = 'main') =>
  config.credentialsFor(agentId, provider).map(({ key }) => key);

export const subagents = (section: object) => ({ agents: { defaults: { subagents: section } } });
export const local = {
  baseUrl: 'http://127.0.0.1:9000/v1',
  apiKey: 'local-provider-key',
  models: [
    { id: 'small', cost: { input: 1, output: 2 } },
    { id: 'large', contextWindow: 32_000, maxTokens: 900 },
  ],
};
