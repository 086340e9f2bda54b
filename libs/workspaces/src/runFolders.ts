import { join, resolve } from 'node:path';
import { Refusal } from '#domain/refusal';
import type { AgentSettings, Settings } from '#domain/settings';
import { placeOf } from '#domain/spawning/agents';
import { quote } from '#domain/text/quote';
import type { TreeHead } from '#domain/tree/commit';
import { isInside } from './files/confine.js';
import { resolveCwd } from './files/resolveCwd.js';

interface FolderConfig {
  workspacesDir: string;
  settings: Settings;
  tools: { roots: readonly string[] };
}

type TreeRef = Pick<TreeHead, 'tenant' | 'treeId'>;

/** The agent's workspace, or else the tree's own folder. */
export function workspaceOf(
  config: Pick<FolderConfig, 'workspacesDir'>,
  { tenant, treeId }: TreeRef,
  configured: string | null,
): string {
  return configured ?? join(config.workspacesDir, tenant, treeId);
}

/** The absolute folder that a spawn's `cwd` names, once it is known to be allowed. */
export async function checkCwd(config: FolderConfig, ref: TreeRef, agent: AgentSettings, cwd: string): Promise<string> {
  const workspace = workspaceOf(config, ref, agent.workspace);
  const { roots } = config.tools;
  // A remote folder cannot be looked at from here. If it is missing, its run fails.
  if (!config.settings.backends[placeOf(config.settings, agent, false).backend].localFiles) {
    const folder = resolve(workspace, cwd);
    if ([workspace, ...roots].some((root) => isInside(folder, root))) return folder;
    throw new Refusal('invalid_cwd', `cwd ${quote(cwd)} is outside the workspace and tools.fs.roots`);
  }
  const found = await resolveCwd(cwd, workspace, roots);
  if ('problem' in found) throw new Refusal('invalid_cwd', found.problem);
  return found.folder;
}
