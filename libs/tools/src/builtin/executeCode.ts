import { z } from 'zod';
import type { TerminalState } from '#domain/values';
import { defineTool, type RunContext } from '../defineTool.js';
import type { ToolResult } from '../tool.js';

const SCRIPTABLE = ['read', 'write', 'edit', 'search_files', 'exec', 'process', 'web_fetch', 'web_search'];

export const executeCode = defineTool({
  name: 'execute_code',
  description:
    'Run JavaScript that calls your other tools, to loop over many of them or to filter large results before you see ' +
    `them. Call one as await tools.read({ path }), with its usual arguments: it returns the text, or throws it. Of ${SCRIPTABLE.join(', ')}, those that ` +
    'you have are available. Only what the script prints with console.log comes back. There is no require, import, ' +
    'process or fetch. Limits: 300 seconds, 50 tool calls, 50 KB of output.',
  input: z.object({ code: z.string().min(1).max(200_000).describe('JavaScript. Top-level await is allowed.') }),
  readOnly: false,
  async run({ code }, context, call) {
    const { runScript } = await import('../code/runScript.js');
    const tools = SCRIPTABLE.filter((name) => context.options.offered.includes(name));
    const touched = new Set<string>();
    const calls: Promise<unknown>[] = [];
    const onProgress = (): void => call.onProgress();
    let terminal: TerminalState | undefined;

    async function callTool(name: string, input: unknown, signal: AbortSignal): Promise<ToolResult> {
      const refusal = tools.includes(name)
        ? await denial(name, input, context)
        : `${name} cannot be called from a script.`;
      if (refusal) return { text: refusal, isError: true };
      const result = await context.toolbox.call(name, input, { signal, onProgress, isForScript: true });
      result.filesTouched?.forEach((path) => touched.add(path));
      terminal = result.terminal ?? terminal;
      return result;
    }

    const result = await runScript(code, {
      tools,
      callTool(name, input, signal) {
        const pending = callTool(name, input, signal);
        // Not the result, which may be a whole file.
        calls.push(Promise.allSettled([pending]).then(() => undefined));
        return pending;
      },
      signal: call.signal,
      onProgress,
    });
    // A call that the script's end cut short may still have changed something.
    await Promise.all(calls);
    return { ...result, ...(touched.size > 0 && { filesTouched: [...touched] }), ...(terminal && { terminal }) };
  },
});

async function denial(name: string, input: unknown, { toolbox, options }: RunContext): Promise<string | null> {
  const verdict = await toolbox.screen(name, input);
  if (verdict.kind === 'allowed' || (verdict.kind === 'dangerous' && options.scriptsMayRunDangerous)) return null;
  return `Command denied: ${verdict.reason}.`;
}
