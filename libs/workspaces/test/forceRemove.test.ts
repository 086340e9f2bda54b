import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratch } from '#test/scratch';

const BUILT = new URL('../../../dist/libs/workspaces/src/cleanup/forceRemove.js', import.meta.url).href;

// In a process of its own, which gives up root: root may remove anything.
const SCRIPT = `
  import { execSync } from 'node:child_process';
  import { forceRemove } from ${JSON.stringify(BUILT)};
  if (process.getuid() === 0) process.setuid('nobody');
  execSync('mkdir -p outside tree/cache/module; touch tree/cache/module/file; ln -s ../../outside tree/cache/link');
  execSync('chmod 500 outside tree/cache/module tree/cache');
  await forceRemove('tree');`;

test('read-only folders are removed, and what a link in them leads to is left as it is', () => {
  const cwd = scratch();
  chmodSync(cwd, 0o777);
  execFileSync(process.execPath, ['--input-type=module', '-e', SCRIPT], { cwd });
  expect(existsSync(join(cwd, 'tree'))).toBe(false);
  expect(statSync(join(cwd, 'outside')).mode & 0o777).toBe(0o500);
});
