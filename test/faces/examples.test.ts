import { execFile } from 'node:child_process';
import { resolve } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startOffshoot, type Offshoot } from '#test/offshoot';
import { needs } from '#test/programs';
import { scratch } from '#test/scratch';

const run = promisify(execFile);
const repo = scratch();
let server: Offshoot;

// With the example's own configuration, which names no model: the offline test mode answers.
beforeAll(async () => {
  server = await startOffshoot({ env: { OFFSHOOT_CONFIG: resolve('examples/worktrees.json5'), REPO: repo } });
});
afterAll(() => server.close());

async function example(name: string, ...args: string[]) {
  const env = { OFFSHOOT_URL: server.api.url, OFFSHOOT_API_KEY: server.key };
  const { stdout } = await run(process.execPath, [`examples/${name}.mjs`, ...args], { env });
  return stdout.trim().split('\n').sort();
}

test('the research example fans out past the child limit, and its tool is called', async () => {
  const topics = ['BullMQ', 'a', 'b', 'c', 'd', 'e', 'f'];
  expect(await example('research', ...topics)).toEqual(
    topics.map((each) => `${each} (low): Scripted finding on ${each}`),
  );
  const answers = await server.sql(`select data::text from events where type = 'tool_call.resolved'`);
  expect(answers).toHaveLength(topics.length);
  expect(JSON.stringify(answers)).toContain('our mail service');
});

describe.runIf(needs('git'))('the worktrees example', () => {
  const git = async (...args: string[]) => (await run('git', ['-C', repo, ...args])).stdout.trim();

  test('gives back a branch for each change, and leaves the checkout alone', async () => {
    await git('init');
    await git('-c', 'user.name=Test', '-c', 'user.email=test@localhost', 'commit', '--allow-empty', '-m', 'Start');
    const lines = await example('worktrees', repo, 'A', 'B', 'C');
    expect(lines).toHaveLength(3);
    for (const [index, line] of lines.entries()) {
      const [, branch] = line.split(': 1 commit(s) on ');
      expect(await git('diff', '--name-only', `HEAD..${branch}`)).toBe(`change-${index + 1}.txt`);
    }
    expect(await git('status', '--porcelain')).toBe('');
  });
});
