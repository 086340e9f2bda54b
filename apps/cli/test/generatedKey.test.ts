import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratch } from '#test/scratch';
import { generatedKey } from '../src/serve/generatedKey.js';

test("the key stays the same, and out of the project's repository", () => {
  const project = scratch();
  const git = (...args: string[]) => execFileSync('git', args, { cwd: project, encoding: 'utf8' });
  git('init', '-q');
  const dataDir = join(project, '.offshoot');
  expect(generatedKey(dataDir)).toEqual(generatedKey(dataDir));
  expect(git('status', '--porcelain')).toBe('');
});
