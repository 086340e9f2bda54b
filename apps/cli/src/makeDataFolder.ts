import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** It holds keys and the database, and by default lies in the user's project, where `git add` would find it. */
export function makeDataFolder(dataDir: string): void {
  const isNew = mkdirSync(dataDir, { recursive: true, mode: 0o700 }) !== undefined;
  if (isNew) writeFileSync(join(dataDir, '.gitignore'), '*\n');
}
