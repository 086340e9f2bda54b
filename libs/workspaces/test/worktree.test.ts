import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { needs } from '#test/programs';
import { scratch } from '#test/scratch';
import { closeWorktree } from '#workspaces/worktree/closeWorktree';
import { gitReadOnlyPaths, gitWritablePaths, openWorktree } from '#workspaces/worktree/openWorktree';
import { setUpWorktree } from '#workspaces/worktree/setUpWorktree';

const COMMIT = 'git -c user.name=test -c user.email=test@example.invalid commit -q --allow-empty -m work';
const sh = (cwd: string, script: string) => execFileSync('sh', ['-ec', script], { cwd, encoding: 'utf8' }).trim();

function repository() {
  const repo = scratch();
  sh(repo, `git init -q -b main; mkdir sub; echo one > sub/file; echo 'out/' > .gitignore; git add .; ${COMMIT}`);
  return repo;
}

async function open(folder: string, id = 'a') {
  const opened = await openWorktree(folder, id);
  if ('warning' in opened) throw new Error(opened.warning);
  return opened.worktree;
}

describe.runIf(needs('git'))('worktrees', () => {
  test('many start and end at once, and leave no trace when untouched', async () => {
    const repo = repository();
    const worktrees = await Promise.all(Array.from({ length: 12 }, (_, n) => open(join(repo, 'sub'), `r${n}`)));
    for (const { folder } of worktrees) expect(sh(folder, 'cat file; git status --porcelain')).toBe('one');
    expect(sh(repo, 'git status --porcelain')).toBe('');
    const reports = await Promise.all(worktrees.map(closeWorktree));
    expect(reports.filter(({ pruned }) => !pruned)).toEqual([]);
    expect(await closeWorktree(worktrees[0]!)).toEqual(reports[0]);
    expect(sh(repo, 'git branch --format="%(refname:short)"; ls -A .worktrees; git worktree list | wc -l')).toMatch(
      /^main\s+1$/,
    );
  });

  test.each([
    [COMMIT, { commits: 1, dirty: false }],
    [`git checkout -q --detach; ${COMMIT}`, { commits: 1, note: expect.stringContaining('not at the tip') as string }],
    [`git checkout -q --detach; ${COMMIT}; git checkout -q -`, { note: expect.stringContaining('no branch holds') }],
    ['git config status.showUntrackedFiles no; touch new', { commits: 0, dirty: true }],
    ['echo two > sub/file', { dirty: true }],
    ['mkdir sub/out; touch sub/out/report', { dirty: false, note: expect.stringContaining('sub/out/') as string }],
    [`cd sub; git init -q; ${COMMIT}`, { dirty: false, note: expect.stringContaining('"sub/.git"') as string }],
    [`rm .git; git init -q; ${COMMIT}`, { dirty: false, note: expect.stringContaining('".git"') as string }],
    [`git init -q new; cd new; ${COMMIT}`, { dirty: true }],
    [`git init -q out; cd out; ${COMMIT}`, { note: expect.stringContaining('out/') as string }],
    ['git update-index --assume-unchanged sub/file; echo two > sub/file', { inspectionFailed: true }],
    ['echo broken > "$(git rev-parse --git-dir)/index"', { inspectionFailed: true }],
  ])('keeps the worktree after: %s', async (script, expected) => {
    const worktree = await open(repository());
    sh(worktree.path, script);
    expect(await closeWorktree(worktree)).toMatchObject({ ...expected, pruned: false });
    expect(existsSync(worktree.path)).toBe(true);
  });

  test.each([
    ['true', true],
    ['touch out/deep/report', false],
    ['echo patched > out/deep/module', false],
  ])("what the set-up left is not the child's work: after %s, pruned is %s", async (script, pruned) => {
    const worktree = await open(repository());
    const install = () => Promise.resolve(sh(worktree.path, 'mkdir -p out/deep; touch out/deep/module') || null);
    expect(await setUpWorktree(worktree, () => Promise.resolve('no network'))).toBe('no network');
    expect(await setUpWorktree(worktree, install)).toBeNull();
    expect(await setUpWorktree(worktree, () => Promise.resolve('run again'))).toBeNull();
    sh(worktree.path, script);
    expect(await closeWorktree(worktree)).toMatchObject({ pruned });
  });

  test('opening again keeps the work and the base', async () => {
    const repo = repository();
    const worktree = await open(repo);
    sh(worktree.path, `${COMMIT}; touch draft`);
    sh(repo, `${COMMIT} -m other`);
    expect(await open(repo)).toEqual(worktree);
    expect(await closeWorktree(worktree)).toMatchObject({ commits: 1, dirty: true });
  });

  test.each([
    'mkdir -p .git/refs/heads/offshoot; touch .git/refs/heads/offshoot/subagent-a.lock',
    'git branch offshoot/subagent-a',
    'mkdir -p .git/worktrees/subagent-a .worktrees/subagent-a; cd .git/worktrees/subagent-a; touch locked gitdir commondir',
    'git worktree add -q --no-checkout -b offshoot/subagent-a .worktrees/subagent-a; touch .git/worktrees/subagent-a/index.lock',
  ])('finishes what a crash left: %s', async (leftovers) => {
    const repo = repository();
    sh(repo, leftovers);
    const { path } = await open(repo);
    expect(sh(path, 'cat sub/file; git status --porcelain; git branch --show-current')).toBe(
      'one\noffshoot/subagent-a',
    );
  });

  test("a grandchild starts from its parent's HEAD, beside it", async () => {
    const repo = repository();
    const parent = await open(repo);
    const baseCommit = sh(parent.path, `${COMMIT}; git rev-parse HEAD`);
    expect(await open(parent.folder, 'b')).toMatchObject({
      repo,
      baseCommit,
      path: join(repo, '.worktrees/subagent-b'),
    });
  });

  test('warns where there is nothing to branch from', async () => {
    const folder = scratch();
    await expect(open(folder)).rejects.toThrow(/shares the folder.*not a git repository/);
    sh(folder, 'git init -q; mkdir new');
    await expect(open(folder)).rejects.toThrow(/no commit yet/);
    sh(folder, COMMIT);
    await expect(open(join(folder, 'new'))).rejects.toThrow(/no committed file/);
  });

  test("runs none of the repository's hooks, monitors or filters", async () => {
    const repo = repository();
    const marks = scratch();
    sh(
      repo,
      `echo '* filter=mark' > .gitattributes; git add .; ${COMMIT}; mkdir -p .git/hooks; cd .git/hooks
       printf '#!/bin/sh\\ntouch ${marks}/ran\\n' > mark; chmod +x mark
       for hook in post-checkout reference-transaction post-index-change; do cp mark $hook; done
       for key in core.fsmonitor filter.mark.clean filter.mark.smudge; do git config $key "$PWD/mark"; done
       git config filter.mark.required true`,
    );
    const worktree = await open(repo);
    sh(worktree.path, 'touch -t 200001010000 sub/file');
    expect(await closeWorktree(worktree)).toMatchObject({ pruned: true });
    expect(sh(marks, 'ls')).toBe('');
  });

  test.runIf(needs('bwrap'))('the listed paths are enough to commit in a sandbox', async () => {
    const repo = repository();
    const worktree = await open(join(repo, 'sub'));
    sh(repo, 'git pack-refs --all');
    const mounts = [
      ...['/usr', '/bin', '/lib', '/lib64', ...(await gitReadOnlyPaths(worktree))].flatMap((path) => [
        '--ro-bind-try',
        path,
        path,
      ]),
      ...(await gitWritablePaths(worktree)).flatMap((path) => ['--bind', path, path]),
    ];
    const script = `echo two > file; git add file; ${COMMIT}`;
    execFileSync('bwrap', [...mounts, '--dev', '/dev', '--chdir', worktree.folder, 'sh', '-ec', script]);
    expect(await closeWorktree(worktree)).toMatchObject({ commits: 1, dirty: false });
  });
});
