// A command that a test can watch start and end, and that runs until the test lets it go.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tool, type Reply } from './model.js';
import type { Offshoot } from './offshoot.js';
import { until } from './until.js';

export const waitingCommand = (name: string): Reply =>
  tool('exec', { command: `echo $$ > ${name}.pid; until [ -e ${name}.go ]; do sleep 0.05; done; echo finished` });

export const letGo = ({ workspace }: Offshoot, name: string): void => writeFileSync(join(workspace, `${name}.go`), '');

/** Resolves with its pid. */
export function commandStarts({ workspace }: Offshoot, name: string): Promise<number> {
  const file = join(workspace, `${name}.pid`);
  return until(`command ${name} to start`, () => existsSync(file) && Number(readFileSync(file, 'utf8')));
}

/** A zombie counts as ended: in a container, nothing may reap an orphan. */
export async function processEnds(pid: number): Promise<void> {
  const state = () => spawnSync('ps', ['-o', 'stat=', '-p', String(pid)], { encoding: 'utf8' }).stdout.trim();
  await until(`process ${pid} to end`, () => !/^[^Z]/.test(state()));
}

export const commandEnds = async (app: Offshoot, name: string): Promise<void> =>
  processEnds(await commandStarts(app, name));
