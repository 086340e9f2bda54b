import { startScript } from './scriptGlobals.js';
import { scriptThread, type ScriptAnswer, type ScriptMessage } from './scriptThread.js';
import { startThread } from './thread.js';

const TIMEOUT_SECONDS = 300;
const LIMITS = { toolCalls: 50, outputBytes: 50_000, inputChars: 2_000_000, memoryMiB: 128 };

export interface ScriptResult {
  text: string;
  isError: boolean;
}

export interface ScriptOptions {
  tools: readonly string[];
  /** Called for one call at a time. `signal` aborts when the script ends first, as on its timeout. */
  callTool(name: string, input: unknown, signal: AbortSignal): Promise<ScriptResult>;
  signal: AbortSignal;
  onProgress(): void;
}

/** Runs a model's JavaScript in QuickJS, on a thread of its own, and returns what it printed. Never rejects. */
export async function runScript(code: string, options: ScriptOptions): Promise<ScriptResult> {
  if (options.signal.aborted) return { text: 'The script was stopped.', isError: true };
  const job = { code, tools: options.tools, starter: startScript.toString(), limits: LIMITS };
  const thread = startThread(scriptThread, job, { maxOldGenerationSizeMb: 256, stackSizeMb: 16 });
  const over = new AbortController();
  let output = '';
  let timer: NodeJS.Timeout | undefined;

  const answer = async ({ id, name, inputJson }: ScriptMessage & { kind: 'call' }): Promise<void> => {
    if (over.signal.aborted) return;
    const { text, isError } = await options.callTool(name, JSON.parse(inputJson), over.signal);
    options.onProgress();
    thread.postMessage({ id, text, isError } satisfies ScriptAnswer);
  };

  const problem = await new Promise<string | null>((end) => {
    const fail = (error: Error): void => end(`The script failed: ${error.message}`);
    // In order, because the calls share one terminal.
    let calls = Promise.resolve();
    timer = setTimeout(() => end(`The script was stopped after ${TIMEOUT_SECONDS} s.`), TIMEOUT_SECONDS * 1000);
    options.signal.addEventListener('abort', () => end('The script was stopped.'), { signal: over.signal });
    thread.on('error', fail).on('message', (message: ScriptMessage) => {
      if (over.signal.aborted) return;
      if (message.kind === 'end') return end(message.error === null ? null : `The script failed: ${message.error}`);
      if (message.kind === 'output') output += message.text;
      else calls = calls.then(() => answer(message)).catch(fail);
      options.onProgress();
    });
  });
  clearTimeout(timer);
  over.abort();
  await thread.terminate();
  if (problem) return { text: output + problem, isError: true };
  return { text: output.slice(0, -1) || '(no output: only what console.log prints is returned)', isError: false };
}
