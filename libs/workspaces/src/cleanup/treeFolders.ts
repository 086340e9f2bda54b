import { opendir, realpath, rename } from 'node:fs/promises';
import { join } from 'node:path';
import { validate as isUuid } from 'uuid';
import { listFolder } from '../context/folder.js';
import { isMissing } from '../files/confine.js';
import { findWork, type WorkRule } from './findWork.js';
import { forceRemove } from './forceRemove.js';

const TRASH = '.removing';

export interface TreeFolder {
  treeId: string;
  path: string;
}

/** The folders `<tenant>/<tree id>` in `workspacesDir`, a page at a time. Half-removed ones are included. */
export async function* listTreeFolders(workspacesDir: string, pageSize: number): AsyncGenerator<TreeFolder[]> {
  let page: TreeFolder[] = [];
  for (const tenant of await listFolder(workspacesDir)) {
    if (!tenant.isDirectory() || tenant.name === 'lost+found') continue;
    for await (const entry of await opendir(join(workspacesDir, tenant.name))) {
      const treeId = entry.name.endsWith(TRASH) ? entry.name.slice(0, -TRASH.length) : entry.name;
      if (!entry.isDirectory() || !isUuid(treeId)) continue;
      if (page.push({ treeId, path: join(workspacesDir, tenant.name, entry.name) }) < pageSize) continue;
      yield page;
      page = [];
    }
  }
  if (page.length > 0) yield page;
}

/** Removes a closed tree's folder, unless it holds work: then it says what. Several workers may call it at once. */
export async function removeTreeFolder(path: string, rule: WorkRule): Promise<{ keptFor: string | null }> {
  const trash = path.endsWith(TRASH) ? path : path + TRASH;
  if (path !== trash) {
    try {
      const keptFor = await findWork(await realpath(path), rule);
      if (keptFor) return { keptFor };
      // Moved first: after a crash, a half-deleted repository would pass for one with changes.
      await rename(path, trash);
    } catch (error) {
      const isGone = await realpath(path).then(() => false, isMissing);
      if (!isGone) return { keptFor: `it cannot be inspected: ${(error as Error).message}` };
    }
  }
  await forceRemove(trash);
  return { keptFor: null };
}
