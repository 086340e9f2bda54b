import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

export function findProgram(name: string): string | undefined {
  // Debian keeps sshd in /usr/sbin, which only root has on PATH.
  const folders = [...(process.env.PATH ?? '').split(delimiter), '/usr/sbin'];
  return folders.map((folder) => join(folder, name)).find((path) => existsSync(path));
}

/** Whether tests that need this program can run. CI may skip none. */
export function needs(name: string): boolean {
  if (findProgram(name)) return true;
  if (process.env.CI) throw new Error(`${name} is not on PATH, and CI skips no test`);
  console.warn(`${name} is not on PATH: skipping the tests that need it`);
  return false;
}
