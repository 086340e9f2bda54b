import { execFileSync, spawn } from 'node:child_process';
import { readdirSync, statfsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { scratch } from '#test/scratch';
import { canMount, smallDisk } from '#test/smallDisk';
import { findFault, findFaultByWriting } from '../src/volume.js';

const mounts = canMount();

describe.each([findFault, findFaultByWriting])('$name', (find) => {
  test('passes a sound folder and leaves nothing in it, and one that is yet to be made', async () => {
    const folder = scratch();
    expect(await find(folder)).toBeNull();
    expect(readdirSync(folder)).toEqual([]);
    expect(await find(join(folder, 'not', 'yet'))).toBeNull();
  });

  test.runIf(mounts)('tells a full volume from a read-only one', async () => {
    const folder = smallDisk();
    writeFileSync(join(folder, 'filler'), Buffer.alloc(64 * 1024));
    expect(await find(folder)).toBe('is full');
    execFileSync('mount', ['-o', 'remount,ro', folder]);
    expect(await find(folder)).toBe('is read-only');
    expect(await find(join(folder, 'not', 'yet'))).toBe('cannot be created');
  });
});

test.runIf(mounts)('a volume that turns read-only in the middle of a check loses no room to it', async () => {
  const folder = smallDisk();
  const flips = spawn(
    'sh',
    ['-c', 'for _ in $(seq 50); do mount -o remount,ro "$0"; mount -o remount,rw "$0"; done', folder],
    { stdio: 'ignore' },
  );
  while (flips.exitCode === null) await findFaultByWriting(folder);
  const { bavail, blocks } = statfsSync(folder);
  expect(bavail).toBe(blocks);
});
