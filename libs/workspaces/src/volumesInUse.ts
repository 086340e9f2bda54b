import { existsSync } from 'node:fs';
import type { AgentSettings, Settings } from '#domain/settings';
import { placeOf } from '#domain/spawning/agents';
import { findFault, findFaultByWriting, type VolumeFault } from './volume.js';

export interface Volume {
  /** `/readyz` shows it without a key, so it is no path. */
  name: string;
  path: string;
  findFault(): Promise<VolumeFault | null>;
}

/** Operators mount a folder read-only for agents that only read it. */
const isMeantToBeReadOnly = async (folder: string): Promise<boolean> =>
  existsSync(folder) && (await findFault(folder)) === 'is read-only';

/** The folders of this machine that agents must be able to write to. */
export async function volumesInUse(config: { settings: Settings; workspacesDir: string }): Promise<Volume[]> {
  const volumes: Volume[] = [];
  const { settings, workspacesDir } = config;
  const isLocal = (agent: AgentSettings): boolean =>
    [true, false].some((isMain) => settings.backends[placeOf(settings, agent, isMain).backend].localFiles);
  const agents = new Map([...settings.agents.values()].filter(isLocal).map((agent) => [agent.workspace, agent.id]));
  for (const [path, agentId] of agents) {
    if (path === null) {
      const name = 'OFFSHOOT_WORKSPACES_DIR';
      volumes.push({ name, path: workspacesDir, findFault: () => findFaultByWriting(workspacesDir) });
    } else if (!(await isMeantToBeReadOnly(path))) {
      volumes.push({ name: `the workspace of agent ${agentId}`, path, findFault: () => findFault(path) });
    }
  }
  return volumes;
}
