import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { ApiKey } from '#config/config';
import { makeDataFolder } from '../makeDataFolder.js';

/** The admin key of tenant `default` when no OFFSHOOT_API_KEY is set. It is made once, and only its owner can read it. */
export function generatedKey(dataDir: string): ApiKey {
  const file = join(dataDir, 'api-key');
  if (!existsSync(file)) {
    makeDataFolder(dataDir);
    // Whole or not at all, whenever the process dies.
    writeFileSync(`${file}.new`, `osk_${randomBytes(24).toString('base64url')}\n`, { mode: 0o600 });
    renameSync(`${file}.new`, file);
  }
  const key = readFileSync(file, 'utf8').trim();
  if (!key) throw new Error(`${file} is empty. Delete it to have a new key made.`);
  return { key, name: 'default', tenant: 'default', role: 'admin', agents: null };
}
