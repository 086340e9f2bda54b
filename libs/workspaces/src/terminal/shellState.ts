import type { TerminalState } from '#domain/values';
import { quote } from './quote.js';
import { REPORT_FD } from './supervisor.js';

type Variables = TerminalState['env'];

/** The state is written to the event log with each command. */
const MAX_VARIABLES_CHARS = 32 * 1024;
/** The last three are the script's own, which `set -a` exports. */
const SHELL_OWNED = new Set(['_', 'PWD', 'OLDPWD', 'SHLVL', 'SHELLOPTS', 'BASHOPTS', 'IFS', '__name', '__status']);
/** Nobody is there to page, type a password or see colours. */
const UNATTENDED = { TERM: 'dumb', NO_COLOR: '1', PAGER: 'cat', GIT_PAGER: 'cat', GIT_TERMINAL_PROMPT: '0' };

/**
 * A script that restores the terminal, runs `command`, and reports `before NAME=value`, `after NAME=value` and last
 * `cwd PATH`. It reports from a trap, for a command that calls `exit`, and at the end, for one that sets its own trap.
 */
export function commandScript(command: string, cwd: string, variables: Variables): string {
  const restore = Object.entries<string | null>({ ...UNATTENDED, ...variables }).map(([name, value]) =>
    value === null ? `unset ${quote(name)}` : `export ${quote(`${name}=${value}`)}`,
  );
  return String.raw`
cd -- ${quote(cwd)} || { printf 'lost\0' >&${REPORT_FD}; exit 1; }
${restore.join('\n')}
__variables() {
  local __name IFS=$'\n'
  for __name in $(compgen -e); do printf '%s %s=%s\0' "$1" "$__name" "${'$'}{!__name-}"; done
}
__report() { __variables after; printf 'cwd %s\0' "$PWD"; }
__variables before >&${REPORT_FD}
trap '{ __report >&${REPORT_FD}; } 2>/dev/null' EXIT
eval -- ${quote(command)}
{ __status=$?; set +x; __report >&${REPORT_FD}; } 2>/dev/null
exit $__status`;
}

/** What a command changed, or `null` if it ended without saying, as after `exec`. */
export function readChanges(reports: readonly string[]): { cwd: string; variables: Variables } | null {
  const end = reports.findIndex((report) => report.startsWith('cwd '));
  const cwd = reports[end]?.slice('cwd '.length);
  if (cwd === undefined) return null;
  const before = variablesIn(reports.slice(0, end), 'before');
  const after = variablesIn(reports.slice(0, end), 'after');
  const changed = [...new Set([...before.keys(), ...after.keys()])].filter(
    (name) => before.get(name) !== after.get(name),
  );
  return { cwd, variables: Object.fromEntries(changed.map((name) => [name, after.get(name) ?? null])) };
}

function variablesIn(reports: readonly string[], moment: string): Map<string, string> {
  const variables = new Map<string, string>();
  for (const report of reports) {
    const [, kind, name, value] = /^(\w+) (\w+)=(.*)$/s.exec(report) ?? [];
    if (kind === moment && name && !SHELL_OWNED.has(name)) variables.set(name, value ?? '');
  }
  return variables;
}

/** Adds changes to the variables that carry over, and names those that are too large or secret to be recorded. */
export function carryOver(
  current: Variables,
  changes: Variables,
  isSecret: (value: string) => boolean,
): { variables: Variables; dropped: string[] } {
  const unchanged = Object.entries(current).filter(([name]) => !Object.hasOwn(changes, name));
  const kept: [string, string | null][] = [];
  const dropped: string[] = [];
  let room = MAX_VARIABLES_CHARS;
  for (const [name, value] of [...unchanged, ...Object.entries(changes)]) {
    const size = name.length + (value?.length ?? 0);
    if (size > room || isSecret(value ?? '')) {
      dropped.push(name);
    } else {
      kept.push([name, value]);
      room -= size;
    }
  }
  return { variables: Object.fromEntries(kept), dropped };
}
