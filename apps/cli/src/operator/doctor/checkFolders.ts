import { existsSync } from 'node:fs';
import type { Config } from '#config/config';
import { findFault } from '#workspaces/volume';
import { volumesInUse } from '#workspaces/volumesInUse';
import type { Finding } from './finding.js';

/** What a worker on this machine checks before it takes a job. */
export async function* checkFolders(config: Config): AsyncGenerator<Finding> {
  for (const volume of await volumesInUse(config)) {
    // A folder that doctor made might belong to another user than the worker.
    const fault = await (existsSync(volume.path) ? volume.findFault() : findFault(volume.path));
    const named = `${volume.name} (${volume.path})`;
    if (fault) yield { is: 'problem', text: `${named} ${fault}, so a worker here takes no work` };
    else yield { is: 'ok', text: `${named} can be written to` };
  }
}
