import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { access, constants, mkdir, open, statfs, unlink } from 'node:fs/promises';
import { dirname, join } from 'node:path';

const MIN_FREE_BYTES = 2 ** 20;

export type VolumeFault = 'is read-only' | 'is full' | 'cannot be created' | `cannot be used (${string})`;

function faultOf(error: unknown, folder: string): VolumeFault {
  const { code = 'unknown error' } = error as NodeJS.ErrnoException;
  const isRefused = ['EROFS', 'EACCES', 'EPERM'].includes(code);
  // A recursive `mkdir` reports a read-only volume as ENOENT.
  if ((isRefused || code === 'ENOENT') && !existsSync(folder)) return 'cannot be created';
  if (isRefused) return 'is read-only';
  return ['ENOSPC', 'EDQUOT'].includes(code) ? 'is full' : `cannot be used (${code})`;
}

/** For a folder that is Offshoot's own. Only a real write shows a quota, or a network volume's refusal. */
export async function findFaultByWriting(folder: string): Promise<VolumeFault | null> {
  const probe = join(folder, `.probe-${randomUUID()}`);
  try {
    await mkdir(folder, { recursive: true });
    const file = await open(probe, 'w');
    // Unlinked first, so that a volume that turns read-only, or a kill, leaves no bytes behind.
    await unlink(probe)
      .then(() => file.writeFile(Buffer.alloc(4096)))
      .finally(() => file.close());
  } catch (error) {
    return faultOf(error, folder);
  }
  return findFault(folder);
}

/** For a folder of the user's, where a probe would show up in `git status`. If it is not there yet, its parent counts. */
export async function findFault(folder: string, nearest = folder): Promise<VolumeFault | null> {
  try {
    await access(nearest, constants.W_OK);
    const { bavail, blocks, bsize, files, ffree } = await statfs(nearest);
    // Some network volumes report no size, and some no inodes.
    const lacksSpace = bavail * bsize < Math.min(MIN_FREE_BYTES, (blocks * bsize) / 100);
    return lacksSpace || (files > 0 && ffree === 0) ? 'is full' : null;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ENOENT'
      ? findFault(folder, dirname(nearest))
      : faultOf(error, folder);
  }
}
