import { lstat, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { gitInCheckout, type Checkout } from './checkout.js';
import { exists } from './git.js';

/** Whether it has uncommitted changes or untracked files. Throws where a clean status would prove nothing. */
export async function isDirty(checkout: Checkout): Promise<boolean> {
  // Looking inside a submodule would run git with that submodule's configuration.
  const status = ['status', '--porcelain', '--untracked-files=normal', '--ignore-submodules=dirty'];
  if ((await gitInCheckout(checkout, status)) !== '') return true;
  await assertNothingHidden(checkout);
  return false;
}

/** What git does not track, whether or not it ignores it. A folder with nothing tracked in it is one entry. */
export async function listUntracked(checkout: Checkout): Promise<string[]> {
  const listing = await gitInCheckout(checkout, ['ls-files', '--others', '--directory', '--no-empty-directory', '-z']);
  return listing.split('\0').filter(Boolean);
}

/** The `.git` of a repository that was made in a tracked folder of a clean worktree. Git never lists one. */
export async function findNestedRepository(checkout: Checkout): Promise<string | null> {
  // The worktree's own is a file.
  if ((await lstat(join(checkout.path, '.git')).catch(() => null))?.isDirectory()) return '.git';
  const folders = await gitInCheckout(checkout, ['ls-tree', '-r', '-d', '--name-only', '-z', 'HEAD']);
  for (const folder of folders.split('\0').filter(Boolean)) {
    if (await exists(join(checkout.path, folder, '.git'))) return `${folder}/.git`;
  }
  return null;
}

async function assertNothingHidden(checkout: Checkout): Promise<void> {
  const entries = await gitInCheckout(checkout, ['ls-files', '--stage', '-v', '-z']);
  for (const entry of entries.split('\0')) {
    if (!entry || (entry.startsWith('H ') && !entry.startsWith('H 160000'))) continue;
    const name = entry.slice(entry.indexOf('\t') + 1);
    const path = join(checkout.path, name);
    if (!(await exists(path))) continue;
    if (!entry.startsWith('H ')) throw new Error(`git was told to overlook changes to ${name}`);
    if ((await readdir(path)).length > 0) throw new Error(`the submodule ${name} may hold changes`);
  }
}
