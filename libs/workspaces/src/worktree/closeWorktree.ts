import { realpath, rename, rm } from 'node:fs/promises';
import { basename } from 'node:path';
import type { Worktree, WorktreeReport } from '#domain/values';
import { forceRemove } from '../cleanup/forceRemove.js';
import { locateCheckout, type Checkout } from './checkout.js';
import { commitOf, exists, git } from './git.js';
import { findNestedRepository, isDirty, listUntracked } from './inspectCheckout.js';
import { isAsSetUp } from './setUpWorktree.js';

const MAX_NAMED = 5;

/** Reports what a run left, and prunes a worktree that is proven untouched. Never rejects, and may be repeated. */
export async function closeWorktree({ repo, path, branch, baseCommit }: Worktree): Promise<WorktreeReport> {
  const report: WorktreeReport = { path, branch, commits: 0, dirty: false, pruned: false };
  try {
    const checkout = await locateCheckout(repo, path);
    const tip = await commitOf(repo, `refs/heads/${branch}`);
    const headRef = `worktrees/${basename(path)}/HEAD`;
    const head = await commitOf(repo, headRef);
    const tips = [tip, head].filter((commit) => commit !== null);
    report.commits = Number(await git(repo, ['rev-list', '--count', `^${baseCommit}`, ...tips, '--']));
    if (head && head !== tip) report.note = `The worktree is at ${head}, not at the tip of its branch.`;

    if (await exists(path)) {
      if (!head) throw new Error('its HEAD cannot be read');
      if ((await realpath(path)) !== path) throw new Error('its path now leads elsewhere');
      report.dirty = await isDirty(checkout);
      if (report.commits > 0 || report.dirty) return report;
      const nested = await findNestedRepository(checkout);
      if (nested) return { ...report, note: `It holds a repository of its own, ${JSON.stringify(nested)}.` };
      const ignored = await listUntracked(checkout);
      if (ignored.length > 0 && !(await isAsSetUp(checkout, ignored))) {
        const named = ignored.slice(0, MAX_NAMED).map((name) => JSON.stringify(name));
        return { ...report, note: `It holds files that git ignores, such as ${named.join(', ')}.` };
      }
    }
    if (report.commits > 0) return report;

    const stray = head && (await findStrayCommit(repo, headRef));
    if (stray) return { ...report, note: `Its HEAD has been at ${stray}, which no branch holds.` };

    await prune(checkout);
    if (tip) await git(repo, ['update-ref', '-d', `refs/heads/${branch}`, tip]);
    return { path, branch, commits: 0, dirty: false, pruned: true };
  } catch (error) {
    return { ...report, inspectionFailed: true, note: `The worktree was left as it is: ${(error as Error).message}` };
  }
}

/** One that only the worktree's log of its HEAD leads to, and that would be lost with it. */
async function findStrayCommit(repo: string, headRef: string): Promise<string> {
  const visited = new Set((await git(repo, ['rev-list', '--walk-reflogs', headRef, '--'])).split('\n').filter(Boolean));
  return visited.size > 1 ? git(repo, ['rev-list', '--max-count=1', ...visited, '--not', '--glob=refs/*', '--']) : '';
}

async function prune({ path, gitDir }: Checkout): Promise<void> {
  // Moved first: after a crash, a half-deleted worktree would pass for one with changes.
  const trash = `${path}.pruned`;
  if (await exists(path)) await rename(path, trash);
  await forceRemove(trash);
  await rm(gitDir, { recursive: true, force: true });
}
