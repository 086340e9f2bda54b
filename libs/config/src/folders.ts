import { dirname, join, sep } from 'node:path';
import { ConfigError } from './configError.js';
import type { Environment } from './environment.js';
import { absolutePath } from './source.js';

export const contains = (folder: string, path: string): boolean => join(path, sep).startsWith(join(folder, sep));

/** Agents can read their workspaces, so those stay apart from the database and the generated key. */
export function resolveFolders(
  variables: Environment,
  cwd: string,
  env: NodeJS.ProcessEnv,
): { dataDir: string; workspacesDir: string } {
  const dataDir = absolutePath(variables.OFFSHOOT_DATA_DIR, cwd, env);
  const workspacesDir = absolutePath(
    variables.OFFSHOOT_WORKSPACES_DIR ?? join(dirname(dataDir), 'workspaces'),
    cwd,
    env,
  );
  if (contains(dataDir, workspacesDir) || contains(workspacesDir, dataDir)) {
    throw new ConfigError(null, [
      `OFFSHOOT_DATA_DIR (${dataDir}) and OFFSHOOT_WORKSPACES_DIR (${workspacesDir}) must not lie one inside the other`,
    ]);
  }
  return { dataDir, workspacesDir };
}
