import type * as QuickJs from 'quickjs-emscripten-core';
import type { ThreadMain } from './thread.js';

declare const WebAssembly: {
  Memory: new (pages: { initial: number; maximum: number }) => { grow(pages: number): number };
};

export interface ScriptJob {
  code: string;
  tools: readonly string[];
  /** The source text of `startScript`. */
  starter: string;
  limits: { toolCalls: number; outputBytes: number; inputChars: number; memoryMiB: number };
}

export type ScriptMessage =
  | { kind: 'output'; text: string }
  | { kind: 'call'; id: number; name: string; inputJson: string }
  | { kind: 'end'; error: string | null };

export interface ScriptAnswer {
  id: number;
  text: string;
  isError: boolean;
}

/** Hosts QuickJS. The limits are applied here, outside the script's reach and before anything floods the main thread. */
export const scriptThread: ThreadMain<ScriptJob> = async ({ code, tools, starter, limits }, port, load) => {
  const quickJs = load('quickjs-emscripten-core') as typeof QuickJs;
  const build = load('@jitl/quickjs-wasmfile-release-sync') as { default: QuickJs.QuickJSSyncVariant };
  // The size of the WebAssembly memory, in 64 KiB pages, is a limit that no kind of allocation escapes.
  const wasmMemory = new WebAssembly.Memory({ initial: 256, maximum: limits.memoryMiB * 16 });
  const grow = wasmMemory.grow.bind(wasmMemory);
  let isMemoryFull = false;
  wasmMemory.grow = (pages) => {
    isMemoryFull = true;
    const before = grow(pages);
    isMemoryFull = false;
    return before;
  };
  const engine = await quickJs.newQuickJSWASMModuleFromVariant(quickJs.newVariant(build.default, { wasmMemory }));
  const vm = engine.newContext();
  vm.runtime.setMaxStackSize(512 * 1024);

  const send = (message: ScriptMessage): void => port.postMessage(message);
  // Out of memory, QuickJS may throw null, lose a promise or crash, depending on which allocation failed.
  const fail = (error: string): void =>
    send({ kind: 'end', error: isMemoryFull ? `out of memory (${limits.memoryMiB} MiB)` : error.slice(0, 4000) });
  process.on('uncaughtException', (error) => fail(error.message));

  let room = limits.outputBytes;
  let calls = 0;
  let answers = 0;
  let hasFinished = false;

  const host = vm.newObject();
  const expose = (name: string, work: (...texts: string[]) => number | void): void => {
    const wrapper = vm.newFunction(name, (...handles) =>
      vm.newNumber(work(...handles.map((h) => vm.getString(h))) ?? 0),
    );
    vm.setProp(host, name, wrapper);
  };
  const print = (line: string): void => {
    if (room < 0) return;
    const bytes = Buffer.from(`${line.slice(0, room)}\n`);
    const text = new TextDecoder().decode(bytes.subarray(0, room), { stream: true });
    room -= bytes.length;
    send({ kind: 'output', text: room < 0 ? `${text}\n[output cut at ${limits.outputBytes} bytes]\n` : text });
  };
  expose('print', (lineJson) => print(JSON.parse(lineJson) as string));
  expose('request', (name, inputJson) => {
    if (!tools.includes(name)) throw new Error(`tools.${name} is not available`);
    if (calls === limits.toolCalls) throw new Error(`A script may make ${limits.toolCalls} tool calls`);
    if (inputJson.length > limits.inputChars) throw new Error(`A tool's input may be ${limits.inputChars} characters`);
    send({ kind: 'call', id: ++calls, name, inputJson });
    return calls;
  });
  expose('finish', (error?: string) => {
    hasFinished = true;
    if (error !== undefined) fail(error);
  });

  // QuickJS reports no unhandled rejection, so an error after which the script does nothing more is taken for one.
  let unheeded: string | undefined;
  const runUntilIdle = (failedCall?: string): void => {
    const before = { room, calls, hasFinished };
    vm.unwrapResult(vm.runtime.executePendingJobs());
    if (room !== before.room || calls !== before.calls) unheeded = undefined;
    else if (before.hasFinished) unheeded ??= failedCall;
    // As in Node, calls that the script did not await still run to their end.
    if (answers < calls) return;
    if (unheeded !== undefined) print(`[A call failed in code that was not awaited: ${unheeded.slice(0, 4000)}]`);
    if (hasFinished) send({ kind: 'end', error: null });
    else fail('it awaits a promise that nothing will resolve');
  };

  // The wrapper shares the script's first line, so line numbers hold.
  const script = vm.evalCode(`(async () => {${code}\n})`, 'script.js', { type: 'global' });
  if (script.error) {
    const { name, message, lineNumber } = vm.dump(script.error) as Error & { lineNumber?: number };
    return fail(`${name}: ${message}${lineNumber ? ` (line ${lineNumber})` : ''}`);
  }
  const start = vm.unwrapResult(vm.evalCode(`(${starter})`, 'globals.js'));
  const settle = vm.unwrapResult(
    vm.callFunction(start, vm.undefined, host, vm.newString(JSON.stringify(tools)), script.value),
  );
  port.on('message', ({ id, text, isError }: ScriptAnswer) => {
    answers++;
    vm.newString(JSON.stringify(text)).consume((handle) =>
      vm.unwrapResult(vm.callFunction(settle, vm.undefined, vm.newNumber(id), handle, isError ? vm.true : vm.false)),
    );
    runUntilIdle(isError ? text : undefined);
  });
  runUntilIdle();
};
