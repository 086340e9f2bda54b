import { posix } from 'node:path';
import type { Invocation } from './invocation.js';
import { isShell, readsScriptFromInput } from './wrappers.js';

export interface Hazard {
  kind: 'dangerous' | 'forbidden';
  reason: string;
  applies: (invocation: Invocation) => boolean;
}

const DISK = /^\/dev\/(sd|hd|vd|xvd|nvme|mmcblk|r?disk|md|dm-|mapper\/)/;
const SYSTEM_FILE = /^\/(etc|boot|bin|sbin|lib|usr|proc|sys)(\/|$)/;
const LOGIN_FILE =
  /(^|\/)\.ssh(\/|$)|^(~|\$HOME|\$\{HOME\}|\/root|\/home\/[^/]+)\/\.(bashrc|zshrc|profile|bash_profile)$/;
const VITAL_FOLDER = /^(\/(bin|boot|etc|home|lib|root|sbin|usr|var)?|~|\$HOME|\$\{HOME\})\/?\*?$/;
const DISK_TOOL = /^(mkfs(\..+)?|mke2fs|mkswap|wipefs|blkdiscard|fdisk|sfdisk|sgdisk|parted|shred)$/;
/** For each, the option that has code or a module attached, as in `-mjson.tool`, after any that take no value. */
const INTERPRETERS = new Map(
  Object.entries({
    python: /^-[bBdEIOPqsSuv]*[cm](?=.)/s,
    node: /^--(eval|print)=/,
    perl: /^-[alnptw\d]*[eE](?=.)/s,
    ruby: /^-[alnpw\d]*e(?=.)/s,
    php: /^-[rR](?=.)/s,
  }),
);
const SQL_CLIENT = /^(psql|mysql|mariadb|sqlite3?|sqlcmd|duckdb|clickhouse(-client)?)$/;
const CONTAINER_TOOL = /^((docker|podman)(-compose)?|kubectl)$/;
const CONTAINER_OPTION_WITH_VALUE =
  /^(-[fpnH]|--(file|project-name|profile|env-file|namespace|context|kubeconfig|host))$/;

const forbidden = (reason: string, applies: Hazard['applies']): Hazard => ({ kind: 'forbidden', reason, applies });
const dangerous = (reason: string, applies: Hazard['applies']): Hazard => ({ kind: 'dangerous', reason, applies });

const HAZARDS: readonly Hazard[] = [
  forbidden(
    'it deletes the root, a system or the home folder',
    (it) => deletesRecursively(it) && paths(it).some((path) => VITAL_FOLDER.test(path)),
  ),
  forbidden('it overwrites a disk', (it) => written(it).some((path) => DISK.test(path))),
  forbidden(
    'it formats a disk',
    (it) => /^(mkfs|mke2fs|blkdiscard)/.test(it.program) && paths(it).some((path) => DISK.test(path)),
  ),
  forbidden('it is a fork bomb', isForkBomb),

  dangerous('a function in it starts copies of itself in the background', (it) => it.recursion?.inBackground === true),
  dangerous('it deletes recursively', deletesRecursively),
  dangerous('it deletes many files at once', deletesInBulk),
  dangerous(
    'it writes to a disk or destroys data on it',
    (it) => DISK_TOOL.test(it.program) || (it.program === 'dd' && written(it).some((path) => path !== '/dev/null')),
  ),
  dangerous('it changes system or login files', (it) =>
    written(it).some((path) => SYSTEM_FILE.test(path) || LOGIN_FILE.test(path)),
  ),
  dangerous(
    'it runs downloaded code',
    (it) => runsItsSources(it) && it.sources.some(({ program }) => program === 'curl' || program === 'wget'),
  ),
  dangerous(
    'it gives a shell commands that cannot be checked',
    (it) => readsScriptFromInput(it) && it.input.length === 0,
  ),
  dangerous('it kills processes in bulk', killsInBulk),
  dangerous('it stops the machine or a service', stopsSystem),
  dangerous('it drops or empties a database or table', destroysData),
  dangerous(
    'it makes files writable by everyone',
    (it) =>
      it.program === 'chmod' && it.args.some((arg) => /^[0-7]{2,3}[2367]$|^[ug]*[oa][ugoa]{0,3}[+=][rx]*w/.test(arg)),
  ),
  dangerous('it changes owners recursively', (it) => it.program === 'chown' && hasOption(it, 'R', '--recursive')),
  dangerous('it discards work in git', discardsGitWork),
  dangerous('it removes or stops containers', removesContainers),
  dangerous('it removes the crontab', (it) => it.program === 'crontab' && hasOption(it, 'r')),
];

export function findHazards(invocation: Invocation): Hazard[] {
  return HAZARDS.filter(({ applies }) => applies(invocation));
}

/** Short options may be clustered, and long ones abbreviated. */
function hasOption({ args }: Invocation, letters: string, long = ''): boolean {
  const options = args.includes('--') ? args.slice(0, args.indexOf('--')) : args;
  return options.some((arg) =>
    arg.startsWith('--')
      ? long.startsWith(arg)
      : arg.startsWith('-') && [...letters].some((letter) => arg.includes(letter)),
  );
}

/** The word after an option that `takesValue` is no operand. */
function operands({ args }: Invocation, takesValue?: RegExp): string[] {
  return args.filter((arg, at) => !arg.startsWith('-') && !takesValue?.test(args[at - 1] ?? ''));
}

function paths(invocation: Invocation): string[] {
  return operands(invocation).map((path) => posix.normalize(path));
}

function written(invocation: Invocation): string[] {
  const { program, args, writes } = invocation;
  const targets = [...writes];
  if (program === 'dd') targets.push(...args.filter((arg) => arg.startsWith('of=')).map((arg) => arg.slice(3)));
  if (/^(tee|rm|mv|truncate|shred)$/.test(program)) targets.push(...operands(invocation));
  if (/^(cp|install|ln)$/.test(program)) targets.push(...operands(invocation).slice(-1));
  if (program === 'sed' && hasOption(invocation, 'i', '--in-place')) targets.push(...operands(invocation).slice(1));
  return targets.map((path) => posix.normalize(path));
}

function isForkBomb({ recursion, args, sources }: Invocation): boolean {
  if (!recursion) return false;
  if (!recursion.isConditional) return recursion.inPipeline || recursion.inBackground;
  // A condition is trusted to end it, unless copies that were told nothing new run side by side.
  const isToldNothingNew = args.every((arg) => /^\$[@*\d]$/.test(arg));
  return isToldNothingNew && (recursion.inBackground || sources.some((source) => source.recursion));
}

function deletesRecursively(invocation: Invocation): boolean {
  return invocation.program === 'rm' && hasOption(invocation, 'rR', '--recursive');
}

function deletesInBulk({ program, args, via }: Invocation): boolean {
  if (program === 'find') return args.includes('-delete');
  if (program === 'rsync') return args.some((arg) => arg.startsWith('--delete'));
  return (program === 'rm' || program === 'unlink') && via.some((outer) => /^(find|xargs|parallel)$/.test(outer));
}

function runsItsSources(invocation: Invocation): boolean {
  const { program, path, args } = invocation;
  const isSubstituted = (word: string): boolean => /^(\$\(|<\(|`)/.test(word);
  if (isSubstituted(path) || readsScriptFromInput(invocation)) return true;
  const attached = INTERPRETERS.get(/^([a-z]+)[\d.]*$/.exec(program)?.[1] ?? '');
  if (attached) {
    const code = args.map((arg) => arg.replace(attached, '')).find((arg) => !/^-./s.test(arg)) ?? '-';
    return code === '-' || code === '/dev/stdin' || isSubstituted(code);
  }
  const [code] = operands(invocation);
  return (
    (isShell(program) || ['eval', 'source', '.'].includes(program)) &&
    (code === '/dev/stdin' || isSubstituted(code ?? ''))
  );
}

function killsInBulk({ program, args, via, sources }: Invocation): boolean {
  if (/^(pkill|killall5?)$/.test(program)) return true;
  if (program !== 'kill') return false;
  const byName = via.includes('xargs') || sources.some((source) => /^(pgrep|pidof|ps)$/.test(source.program));
  return byName || args.slice(1).includes('-1') || args.includes('1');
}

function stopsSystem({ program, args }: Invocation): boolean {
  if (/^(shutdown|reboot|halt|poweroff|telinit|init)$/.test(program)) return true;
  const stops = /^(stop|restart|disable|mask|kill|reboot|poweroff|halt)$/;
  return (program === 'systemctl' || program === 'service') && args.some((arg) => stops.test(arg));
}

function removesContainers(invocation: Invocation): boolean {
  if (!CONTAINER_TOOL.test(invocation.program)) return false;
  const words = operands(invocation, CONTAINER_OPTION_WITH_VALUE);
  return words.slice(0, 2).some((word) => /^(rm|rmi|kill|stop|down|prune|delete)$/.test(word));
}

function destroysData(invocation: Invocation): boolean {
  const { program, args } = invocation;
  if (program === 'dropdb') return true;
  if (program === 'redis-cli') return args.some((arg) => /^flush(all|db)$/i.test(arg));
  const throughContainer = CONTAINER_TOOL.test(program) && args.some((arg) => SQL_CLIENT.test(arg));
  if (!SQL_CLIENT.test(program) && !throughContainer) return false;
  return [invocation, ...invocation.sources]
    .flatMap((it) => [...it.args, ...it.input])
    .flatMap((text) => text.split(';'))
    .some(
      (sql) => /\bdrop\s+\w|\btruncate\s+\S/i.test(sql) || (/\bdelete\s+from\b/i.test(sql) && !/\bwhere\b/i.test(sql)),
    );
}

function discardsGitWork(invocation: Invocation): boolean {
  const { program, args } = invocation;
  if (program !== 'git') return false;
  const [action] = operands(invocation, /^(-[cC]|--git-dir|--work-tree)$/);
  if (action === 'reset') return args.includes('--hard');
  if (action === 'clean') return hasOption(invocation, 'f', '--force');
  return action === 'push' && (hasOption(invocation, 'f') || args.some((arg) => /^(--force|--mirror|\+)/.test(arg)));
}
