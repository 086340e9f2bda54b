import fs from 'node:fs';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import { applyEdits } from '#tools/builtin/applyEdits';
import { resolveCwd } from '#workspaces/files/resolveCwd';
import { openToolbox, SECRET } from './support/toolbox.js';

function withFiles(files: Record<string, string | Buffer>) {
  const opened = openToolbox();
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(opened.folder, name)), { recursive: true });
    fs.writeFileSync(join(opened.folder, name), content);
  }
  return { ...opened, text: async (tool: string, input: unknown) => (await opened.call(tool, input)).text };
}

describe('read', () => {
  test('of text does not ask whether a model can see, which may load one', async () => {
    const options = { signal: new AbortController().signal, onProgress: () => undefined, wantsImages: vi.fn() };
    expect((await withFiles({ a: 'text' }).toolbox.call('read', { path: 'a' }, options)).text).toBe('text');
    expect(options.wantsImages).not.toHaveBeenCalled();
  });

  test('pages by line and says how to go on', async () => {
    const { text } = withFiles({ a: '1\n2\n3\n4', long: `${'x'.repeat(60_000)}\nend`, empty: '' });
    expect(await text('read', { path: 'a', offset: 2, limit: 2 })).toBe('2\n3\n[Lines 2-3. Continue with offset 4.]');
    expect(await text('read', { path: 'a', offset: 4, limit: null })).toBe('4');
    expect(await text('read', { path: 'a', offset: 5 })).toContain('the last line is 4');
    expect((await text('read', { path: 'long' })).slice(50_000)).toBe(
      '\n[Line 1 is cut at 50000 characters. Continue with offset 2.]',
    );
    expect(await text('read', { path: 'empty' })).toBe('(empty file)');
  });

  test('shows no BOM, carriage return or secret', async () => {
    const { text } = withFiles({ a: `\uFEFFshort\r\n${SECRET}\r\n` });
    expect(await text('read', { path: 'a' })).toBe('short\n[redacted]\n');
  });

  test('works in a folder that is reached through a link', async () => {
    const { base, folder } = withFiles({ a: 'text' });
    fs.symlinkSync(folder, join(base, 'link'));
    const { call } = openToolbox({ folder: join(base, 'link') });
    expect((await call('read', { path: 'a' })).text).toBe('text');
    expect((await call('write', { path: 'b/c', content: '' })).filesTouched).toEqual(['b/c']);
  });
});

describe('edit', () => {
  test('gives the same result with a BOM and CRLF as without', () => {
    const text = fc.string({ unit: fc.constantFrom('a', 'é', '\n', '$&') });
    const windows = (plain: string) => `\uFEFF${plain.replaceAll('\n', '\r\n')}`;
    fc.assert(
      fc.property(text, text, text, text, (before, middle, after, newText) => {
        const edits = [
          { oldText: '\nEND', newText },
          { oldText: `<${middle}>\n`, newText },
        ];
        const original = `${before}<${middle}>\n${after}\nEND`;
        const expected = before + newText + after + newText;
        expect(applyEdits(original, edits)).toBe(expected);
        expect(applyEdits(windows(original), edits)).toBe(windows(expected));
      }),
      { seed: 1 },
    );
  });

  test('leaves mixed line endings as they were', () => {
    expect(applyEdits('a\r\nb\nc\r\n', [{ oldText: 'b', newText: 'B' }])).toBe('a\r\nB\nc\r\n');
  });

  test.each([
    ['one two', ['one', 'three'], 'edits[1].oldText is not in the file'],
    ['aaa', ['aa'], 'more than once'],
    ['one two', ['one t', 'two'], 'overlap'],
    [Buffer.from('café', 'latin1'), ['caf'], 'not valid UTF-8'],
  ])('changes nothing in %s for %j', async (content, olds, cause) => {
    const { text, folder } = withFiles({ a: content });
    expect(await text('edit', { path: 'a', edits: olds.map((oldText) => ({ oldText, newText: '' })) })).toContain(
      cause,
    );
    expect(fs.readFileSync(join(folder, 'a'))).toEqual(Buffer.from(content));
  });

  test('calls made side by side all count', async () => {
    const { text } = withFiles({ a: 'x y z' });
    await Promise.all([...'xyz'].map((oldText) => text('edit', { path: 'a', edits: [{ oldText, newText: '1' }] })));
    expect(await text('read', { path: 'a' })).toBe('1 1 1');
  });
});

describe('search_files', () => {
  const files = {
    'src/a.ts': '\uFEFFTide\r\n',
    'src/deep/a.tsx': 'ebb\ntide\n',
    'notes.md': 'tide table\n',
    'node_modules/x/i.ts': 'tide\n',
    'words.txt': 'Größe\n',
    binary: Buffer.from('tide\0'),
  };

  test.each([
    [{ pattern: '^tide$', ignoreCase: true }, ['src/a.ts:1:Tide', 'src/deep/a.tsx:2:tide']],
    [{ pattern: 'Gr\\w+e' }, ['words.txt:1:Größe']],
    [{ pattern: 'tide', path: 'notes.md' }, ['notes.md:1:tide table']],
    [{ pattern: 'tide', path: 'node_modules' }, ['node_modules/x/i.ts:1:tide']],
    [{ glob: '*.{ts,md}', pattern: '', path: null }, ['notes.md', 'src/a.ts']],
    [{ glob: 'src/**/a.*' }, ['src/a.ts', 'src/deep/a.tsx']],
    [{ glob: 'deep/*', path: 'src' }, ['src/deep/a.tsx']],
  ])('%j', async (input, lines) => {
    expect((await withFiles(files).text('search_files', input)).split('\n').sort()).toEqual(lines);
  });

  test.each([
    ['a$|b;$', [1, 2]],
    ['(a|c)($|,)', [1]],
    ['(^a|^c)', [1, 3]],
    ['(?i)^A$', [1]],
    ['(?<!^)[a;]', [2]],
    ['\\s$', [3]],
    ['[^;]$', [1, 3, 4, 5]],
    ['\\\\$', [5]],
    ['\\$\\^|[$][]^]', [4]],
    ['\\Q$^\\E', [4]],
    ['^\\p{^L}[[:punct:]$]$', [4]],
  ])('%s finds the same with a BOM and CRLF as without', async (pattern, numbers) => {
    const plain = 'a\nb;\nc \n$^\n\\\n';
    const { text } = withFiles({ plain, windows: `\uFEFF${plain.replaceAll('\n', '\r\n')}` });
    for (const path of ['plain', 'windows']) {
      const found = await text('search_files', { pattern, path });
      expect(found.match(/(?<=^\w+:)\d/gm)?.map(Number), path).toEqual(numbers);
    }
  });

  test.each(['\\r$', '\\x{0d}$', '\\cM$', '[[:cntrl:]]$', '^\\x{feff}', '^\\p{Cf}', '^\uFEFF', '(?#^)dos'])(
    '%s finds a carriage return or a BOM, as it asks',
    async (pattern) => {
      expect(await withFiles({ a: '\uFEFFdos\r\nunix\n' }).text('search_files', { pattern })).toBe('a:1:dos');
    },
  );

  test.each(['', 'a', 'ab'])('cuts a long line between characters, and says so: %j', async (lead) => {
    const { text } = withFiles({ a: `${lead}${'潮'.repeat(400)}\n潮` });
    expect(await text('search_files', { pattern: '潮' })).toMatch(/^a:1:[ab]*潮{164,165}…\na:2:潮$/);
  });

  test('says when there is more, and when the pattern is broken', async () => {
    const { text, call } = withFiles(files);
    expect((await text('search_files', { limit: 2 })).split('\n').slice(2)).toEqual([
      expect.stringContaining('more than 2'),
    ]);
    expect(await call('search_files', { pattern: '(' })).toEqual({
      isError: true,
      text: expect.stringMatching(/parenthes|Unmatched/),
    });
  });
});

test('cwd must be an existing folder inside the workspace or a root', async () => {
  const { base, folder } = withFiles({ 'sub/file': '', '../root/repo/file': '' });
  fs.symlinkSync(join(base, 'root'), join(folder, 'link'));
  const repo = join(base, 'root/repo');
  expect(await resolveCwd('sub', folder, ['/no/such/root'])).toEqual({ folder: join(folder, 'sub') });
  expect(await resolveCwd(repo, folder, [join(folder, 'link')])).toEqual({ folder: repo });
  const problems = {
    '..': 'outside',
    'link/repo': 'outside',
    none: 'not an existing',
    'sub/file': 'not an existing',
    'a\0': 'cannot',
  };
  for (const [cwd, cause] of Object.entries(problems)) {
    expect(await resolveCwd(cwd, folder, [])).toEqual({ problem: expect.stringContaining(cause) });
  }
});

test('write does not put what a secret is shown as in its place', async () => {
  const { call, text, folder } = withFiles({ '.env': `KEY=${SECRET}\nPORT=1\n` });
  const content = (await text('read', { path: '.env' })).replace('PORT=1', 'PORT=2');
  expect(await call('write', { path: '.env', content })).toMatchObject({
    isError: true,
    text: expect.stringContaining('Use edit'),
  });
  await call('edit', { path: '.env', oldText: 'PORT=1', newText: 'PORT=2' });
  expect(fs.readFileSync(join(folder, '.env'), 'utf8')).toBe(`KEY=${SECRET}\nPORT=2\n`);
});
