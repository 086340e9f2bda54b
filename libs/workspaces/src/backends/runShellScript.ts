import { once } from 'node:events';
import { Readable } from 'node:stream';
import { quote } from '../terminal/quote.js';
import type { StartShell } from './backend.js';

const DEADLINE_MS = 60_000;
const MAX_ERROR_CHARS = 2000;

export type ScriptInput = AsyncIterable<Buffer> | Iterable<Buffer>;

export interface ScriptResult {
  ok: boolean;
  output: Buffer;
  errorText: string;
}

/** Runs one of Offshoot's own scripts, which end by themselves and bound their own output. Never rejects. */
export async function runShellScript(
  startShell: StartShell,
  script: string,
  { signal, input = [] }: { signal?: AbortSignal; input?: ScriptInput } = {},
): Promise<ScriptResult> {
  const chunks: Buffer[] = [];
  let errorText = '';
  try {
    // The NUL separates the script's output from whatever a remote login prints first.
    const child = startShell(`printf '\\0'\n${script}`);
    const giveUp = (): void => {
      errorText = `no answer in ${DEADLINE_MS / 1000} seconds`;
      child.kill('SIGKILL');
    };
    // The start of a sandbox has a deadline of its own.
    let deadline: NodeJS.Timeout | undefined;
    child.once('spawn', () => (deadline = setTimeout(giveUp, DEADLINE_MS)));
    child.stdout.on('data', (chunk: Buffer) => chunks.push(chunk));
    child.stderr.setEncoding('utf8').on('data', (text: string) => {
      errorText = (errorText + text).slice(-MAX_ERROR_CHARS);
    });
    const source = Readable.from(input, { objectMode: false });
    source
      .on('data', () => deadline?.refresh())
      .on('error', ({ message }) => {
        errorText = `${message}. `;
        child.stdin.end();
      })
      .pipe(child.stdin);
    await once(child, 'close', { signal }).finally(() => {
      clearTimeout(deadline);
      source.destroy();
      child.kill();
    });
    const output = Buffer.concat(chunks);
    return {
      ok: child.exitCode === 0,
      output: output.subarray(output.indexOf(0) + 1),
      errorText: errorText.trim() || `the shell ended with ${child.signalCode ?? `status ${child.exitCode}`}`,
    };
  } catch (error) {
    return { ok: false, output: Buffer.alloc(0), errorText: (error as Error).message };
  }
}

/** The backend answered, so this is no outage to wait out. */
export class FolderNotMade extends Error {}

/** `Backend.ensureFolder`, for a folder that only the backend's shell can see. */
export async function ensureShellFolder(
  backend: string,
  startShell: StartShell,
  folder: string,
  create: boolean,
): Promise<boolean> {
  const path = quote(folder);
  const script = `if [ -d ${path} ]${create ? ` || mkdir -p -- ${path} 2>&1` : ''}; then printf yes; fi`;
  const { ok, output, errorText } = await runShellScript(startShell, script);
  if (!ok) throw new Error(`The ${backend} backend cannot reach ${folder}: ${errorText}`);
  const answer = output.toString().trim();
  if (create && answer && answer !== 'yes') throw new FolderNotMade(`on the ${backend} backend, ${answer}`);
  return answer === 'yes';
}
