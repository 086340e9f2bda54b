import { execFile } from 'node:child_process';
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { KEY } from '#test/deployment';
import { freshDatabase } from '#test/postgres';
import { launch, onFreePort, untilUp, type Launched } from '#test/processes';
import { scratch } from '#test/scratch';

const run = promisify(execFile);
const project = scratch();
const installed = join(project, 'node_modules', 'offshoot');
let bin: string;
let server: Launched;
let url: string;

const node = (...args: string[]) =>
  run(process.execPath, args, { cwd: project, env: { OFFSHOOT_URL: url, OFFSHOOT_API_KEY: KEY } });

// As `npm install` leaves it, without the network: the tarball's files, beside only the packages that it declares.
beforeAll(async () => {
  const { stdout } = await run('npm', ['pack', '--ignore-scripts', '--silent', '--pack-destination', project]);
  mkdirSync(installed, { recursive: true });
  await run('tar', ['-xzf', join(project, stdout.trim()), '-C', installed, '--strip-components=1']);
  const manifest = JSON.parse(readFileSync(join(installed, 'package.json'), 'utf8'));
  for (const name of Object.keys(manifest.dependencies)) {
    const link = join(project, 'node_modules', name);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(resolve('node_modules', name), link);
  }
  bin = join(installed, manifest.bin.offshoot);

  const env = { PATH: process.env.PATH, HOME: project, DATABASE_URL: await freshDatabase(), OFFSHOOT_API_KEY: KEY };
  await onFreePort(async (port) => {
    url = `http://127.0.0.1:${port}`;
    server = launch(process.execPath, [bin, 'serve'], { cwd: project, env: { ...env, PORT: String(port) } });
    await untilUp(server, 'the installed server to start', () => server.output.includes(url));
  });
});
afterAll(() => server?.stop());

test('the installed command runs a task', async () => {
  expect((await node(bin, 'run', '[[tool execute_code {"code": "1"}]] [[say Hello]]')).stdout).toBe('Hello\n');
});

test('the installed server has its dashboard', async () => {
  const page = await (await fetch(url)).text();
  const assets = page.match(/\/assets\/[^"]+/g) ?? [];
  expect(assets).toContainEqual(expect.stringMatching(/\.js$/));
  for (const asset of assets) expect((await fetch(url + asset, { method: 'HEAD' })).status).toBe(200);
});

test('a TypeScript program that imports the client type-checks and runs', async () => {
  const program = `
    import { Offshoot } from 'offshoot/client';
    import { z } from 'zod';

    const session = await new Offshoot().session();
    const done = await session.run('[[say {"city": "Lima"}]]', { output: z.object({ city: z.string() }) });
    // @ts-expect-error: the output is typed
    done.output.country;
    // @ts-expect-error: and so is the run
    done.usage.words;
    console.log(done.output.city);`;
  writeFileSync(join(project, 'program.mts'), program);
  const tsc = resolve('node_modules/typescript/bin/tsc');
  const checked = node(tsc, '--strict', '--module', 'nodenext', '--skipLibCheck', 'program.mts');
  await expect(checked).resolves.toMatchObject({ stdout: '' });
  expect((await node('program.mjs')).stdout).toBe('Lima\n');
});
