import { readlink, realpath, stat } from 'node:fs/promises';
import { basename, dirname, join, relative, resolve, sep } from 'node:path';
import { FileError } from './files.js';

/** Whether `path` is `folder` or lies below it. Both must be absolute and normalised. */
export function isInside(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

export function isMissing(error: unknown): boolean {
  const { code } = error as NodeJS.ErrnoException;
  return code === 'ENOENT' || code === 'ENOTDIR';
}

export async function isFolder(path: string): Promise<boolean> {
  try {
    return (await stat(path)).isDirectory();
  } catch (error) {
    if (isMissing(error)) return false;
    throw error;
  }
}

/** As many as Linux follows. */
const MAX_LINKS = 40;

/** Where a path leads once every link is followed, whether or not anything is there yet. */
export async function resolveLinks(path: string, links = 0): Promise<string> {
  try {
    return await realpath(path);
  } catch (error) {
    if (!isMissing(error) || links > MAX_LINKS) throw error;
  }
  const parent = await resolveLinks(dirname(path), links);
  const here = join(parent, basename(path));
  const target = await readlink(here).catch(() => null);
  return target === null ? here : resolveLinks(resolve(parent, target), links + 1);
}

/** The real path of `path`, which must lie in `folder`, and its name from there. */
export async function confine(path: string, folder: string): Promise<{ real: string; name: () => string }> {
  const real = await resolveLinks(resolve(folder, path));
  // A real path has no links in it, so a folder that it starts with is real too: the usual case needs no second look.
  const root = isInside(real, folder) ? folder : await realpath(folder);
  if (!isInside(real, root)) throw new FileError(path, 'outside');
  return { real, name: () => relative(root, real) || '.' };
}
