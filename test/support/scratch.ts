import { mkdtempSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterExit } from './afterExit.js';

// A pid file can outlive its server, so look at what has that pid now.
const STOP_POSTGRES = `find "$1" -name postmaster.pid | while read -r file; do
  read -r pid < "$file"
  case $(cat "/proc/$pid/comm" || ps -o comm= -p "$pid") in *postgres) kill -QUIT "$pid" ;; esac
done`;

let root: string | undefined;

/** A new empty folder that goes when this process does. */
export function scratch(): string {
  if (!root) {
    root = realpathSync(mkdtempSync(join(tmpdir(), 'offshoot-test-')));
    // Any Postgres that still runs in there goes first. The pause lets servers finish their last writes.
    afterExit([STOP_POSTGRES, 'sleep 2', 'chmod -R u+rwX "$1"', 'rm -rf "$1"'].join('; '), root);
  }
  return mkdtempSync(join(root, 'scratch-'));
}
