import { spawn } from 'node:child_process';
import type { Socket } from 'node:net';

/**
 * Runs a shell script, with `args` as $1 and on, once this process is gone. Test runners kill their workers, so an exit
 * hook would not do: a shell waits for our end of a pipe to close. Returns the way to call it off.
 */
export function afterExit(script: string, ...args: string[]): () => void {
  const watcher = spawn('/bin/sh', ['-c', `read -r _ || { ${script}; }`, 'sh', ...args], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  watcher.unref();
  (watcher.stdin as Socket).on('error', () => undefined).unref();
  return () => void watcher.stdin.end('\n');
}
