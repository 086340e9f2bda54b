import { resolve } from 'node:path';
import { isFolder, isInside, resolveLinks } from './confine.js';

/** The folder that a spawn's `cwd` names: an existing one inside the workspace or one of `roots`. */
export async function resolveCwd(
  cwd: string,
  workspace: string,
  roots: readonly string[],
): Promise<{ folder: string } | { problem: string }> {
  const named = `cwd ${JSON.stringify(cwd)}`;
  try {
    const folder = await resolveLinks(resolve(workspace, cwd));
    const allowed = await Promise.all([workspace, ...roots].map((root) => resolveLinks(root)));
    if (!allowed.some((root) => isInside(folder, root))) {
      return { problem: `${named} is outside the workspace and tools.fs.roots` };
    }
    return (await isFolder(folder))
      ? { folder }
      : {
          problem: `${named} is not an existing folder of the server, where a relative path starts at the session's workspace`,
        };
  } catch (error) {
    return { problem: `${named} cannot be resolved (${(error as NodeJS.ErrnoException).code ?? 'unknown error'})` };
  }
}
