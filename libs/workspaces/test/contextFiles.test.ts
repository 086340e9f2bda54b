import { mkdirSync, mkdtempSync, rmSync, symlinkSync, truncateSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { readContextFiles } from '#workspaces/context/contextFiles';
import { SharedReads } from '#workspaces/context/sharedReads';
import { listSkills } from '#workspaces/context/skills';

function tree(files: Record<string, string>) {
  const root = mkdtempSync(join(tmpdir(), 'offshoot-context-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  }
  const read = (workspace: string, folder = workspace, kind: 'main' | 'subagent' = 'subagent') =>
    readContextFiles({ workspace: join(root, workspace), folder: join(root, folder), kind, ceilings: [] });
  const texts = async (...args: Parameters<typeof read>) => (await read(...args)).map(({ text }) => text);
  return { root, read, texts };
}

test('only a top-level agent gets the persona files', async () => {
  const { texts } = tree({ 'w/AGENTS.md': 'rules', 'w/TOOLS.md': 'tools', 'w/SOUL.md': 'soul', 'w/USER.md': 'user' });
  expect(await texts('w')).toEqual(['rules', 'tools']);
  expect(await texts('w', 'w', 'main')).toEqual(['rules', 'tools', 'soul', 'user']);
});

test('AGENTS.md files add up from the git root down, and no further', async () => {
  const { read } = tree({
    'AGENTS.md': 'above',
    'r/.git': '',
    'r/AGENTS.md': 'root',
    'r/a/b/AGENTS.md': 'deep',
    'r/a/b/CLAUDE.md': 'other kind',
  });
  expect(await read('missing', 'r/a/b')).toEqual([
    { name: '../../AGENTS.md', text: 'root' },
    { name: 'AGENTS.md', text: 'deep' },
  ]);
});

test('nothing is read from above the outermost ceiling that holds the folder, also through a link', async () => {
  const { root } = tree({ '.git': '', 'AGENTS.md': 'root', 'a/AGENTS.md': 'a', 'a/b/AGENTS.md': 'b', 'ab/x': '' });
  symlinkSync('a', join(root, 'alias'));
  symlinkSync('../../AGENTS.md', join(root, 'a/b/TOOLS.md'));
  async function under(...names: string[]): Promise<string[]> {
    const [folder, ceilings] = [join(root, 'a/b'), names.map((name) => join(root, name))];
    return (await readContextFiles({ workspace: folder, folder, kind: 'subagent', ceilings })).map(({ text }) => text);
  }
  expect(await under('a/b')).toEqual(['b']);
  expect(await under('a/b', 'alias')).toEqual(['b', 'a']);
  expect(await under('ab', 'missing')).toEqual(['b', 'root', 'a']);
});

test('a folder that is reached through a link has the files above its real place', async () => {
  const { root, read } = tree({
    'repo/.git/HEAD': '',
    'repo/AGENTS.md': 'real',
    'repo/deep/AGENTS.md': 'own',
    'other/.git/HEAD': '',
    'other/AGENTS.md': 'above the link',
  });
  symlinkSync(join(root, 'repo/deep'), join(root, 'other/link'));
  expect(await read('missing', 'other/link')).toEqual([
    { name: '../AGENTS.md', text: 'real' },
    { name: 'AGENTS.md', text: 'own' },
  ]);
  expect(await read('other/missing')).toEqual([]);
});

test('the first kind found wins, and outside git only the folder counts', async () => {
  const kinds = ['.hermes.md', 'AGENTS.md', 'CLAUDE.md', '.cursorrules'];
  const { root, texts } = tree({ '.hermes.md': 'above', ...Object.fromEntries(kinds.map((k) => [`p/${k}`, k])) });
  for (const kind of kinds) {
    expect(await texts('w', 'p')).toEqual([kind]);
    rmSync(join(root, 'p', kind));
  }
  expect(await texts('w', 'p')).toEqual([]);
});

test('a BOM, CRLF and another letter case change nothing', async () => {
  const { read } = tree({ 'w/agents.MD': '\uFEFFone\r\ntwo\r\n' });
  expect(await read('w')).toEqual([{ name: 'AGENTS.md', text: 'one\ntwo' }]);
});

test('a huge file is cut without being read whole', async () => {
  const { root, texts } = tree({ 'w/AGENTS.md': '語'.repeat(30_000) });
  truncateSync(join(root, 'w/AGENTS.md'), 5 * 2 ** 30);
  expect((await texts('w'))[0]).toMatch(/^語{20000}\n\[cut at 20000 characters/);
});

test('a link counts only when it stays inside and is not a persona file', async () => {
  const { root, texts } = tree({ 'w-secret': 'secret', 'w/docs/rules': 'rules', 'w/SOUL.md': 'soul' });
  symlinkSync('../w-secret', join(root, 'w/AGENTS.md'));
  symlinkSync('SOUL.md', join(root, 'w/TOOLS.md'));
  symlinkSync('docs', join(root, 'w/.hermes.md'));
  symlinkSync('docs/rules', join(root, 'w/CLAUDE.md'));
  expect(await texts('w')).toEqual(['rules']);
});

test('callers who arrive during a read share the next one', async () => {
  const reads = new SharedReads<number>();
  let loads = 0;
  const answers = [1, 2, 3, 4].map(() => reads.read('key', () => Promise.resolve(++loads)));
  expect(await Promise.all(answers)).toEqual([1, 2, 2, 2]);
});

test('skills are the folders with a SKILL.md', async () => {
  const { root } = tree({ 'skills/b/SKILL.md': '', 'skills/a/skill.md': '', 'skills/c/x': '', 'skills/README.md': '' });
  expect(await listSkills(root)).toEqual(['a', 'b']);
  expect(await listSkills(join(root, 'missing'))).toEqual([]);
});
