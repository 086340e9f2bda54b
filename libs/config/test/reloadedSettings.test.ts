import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadConfig } from '../src/loadConfig.js';
import { reloadedSettings } from '../src/reloadedSettings.js';
import { folderWith, local, subagents } from './load.js';

/** `after` is the file's new text, or `null` to delete it. */
function reload(before: object, after: object | string | null) {
  const folder = folderWith({ 'offshoot.json': JSON.stringify(before) });
  const current = loadConfig({}, folder);
  const file = join(folder, 'offshoot.json');
  if (after === null) rmSync(file);
  else writeFileSync(file, typeof after === 'string' ? after : JSON.stringify(after));
  return reloadedSettings(current, loadConfig({}, folder));
}

test('a secret that left the file is still hidden', () => {
  const withKey = (apiKey: string) => ({ models: { providers: { local: { ...local, apiKey } } } });
  const { secrets, credentialsFor } = reload(withKey('the-former-key'), withKey('the-present-key'));
  expect(credentialsFor('main', 'local')).toMatchObject([{ key: 'the-present-key' }]);
  expect(secrets).toEqual(['the-present-key', 'the-former-key']);
});

test.each([
  [{ cluster: { leaseSeconds: 30 } }, 'a change to cluster needs a restart'],
  [{ cluster: { workerConcurrency: 3 } }, 'a change to cluster needs a restart'],
  [{ approvals: { deny: ['rm *'] } }, 'a change to approvals or tools.exec.mode needs a restart'],
  [{ tools: { fs: { roots: ['/srv'] } } }, 'a change to tools.fs.roots needs a restart'],
  [{ tools: { exec: { timeoutSeconds: 5 } } }, 'a change to tools.exec.timeoutSeconds needs a restart'],
  [{ acp: { allowedAgents: ['codex'] } }, 'a change to acp.agents or acp.allowedAgents needs a restart'],
  [{ mcp: { servers: { docs: { command: 'docs' } } } }, 'a change to mcp.servers needs a restart'],
  [subagents({ maxConcurrent: 3 }), 'a change to subagents.maxConcurrent needs a restart'],
  [{ ...subagents({ maxConcurrent: 3 }), cluster: { workerConcurrency: 8 } }, 'subagents.maxConcurrent needs'],
  [{ ...subagents({ maxConcurrent: 3 }), cluster: { workerConcurrency: 2 } }, 'subagents.maxConcurrent, cluster needs'],
  [' \n', 'offshoot.json: is empty'],
  [null, 'offshoot.json: is gone'],
])('%j is refused', (after, reason) => {
  expect(() => reload({}, after)).toThrow(reason);
});
