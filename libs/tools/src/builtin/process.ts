import { setTimeout as delay } from 'node:timers/promises';
import { z } from 'zod';
import { defineTool, systemText } from '../defineTool.js';
import type { ShellCommand } from '#workspaces/terminal/shellCommand';
import type { ToolCallOptions } from '../tool.js';

const MAX_WAIT_SECONDS = 600;

export const processTool = defineTool({
  name: 'process',
  description:
    'Manage the commands that you started with exec in the background. list: all of them. poll: the status and any ' +
    'new output, at once. wait: the same, once the command ends or timeout passes; prefer it to polling again and ' +
    'again. log: the output from the start. write: send data to its input. kill: end it and all that it started.',
  input: z.object({
    action: z.enum(['list', 'poll', 'wait', 'log', 'write', 'kill']),
    sessionId: z.string().max(100).optional().describe('As exec returned it. Needed by every action but list.'),
    data: systemText(65_536).optional().describe('For write: the text, with a final newline if a line is expected.'),
    eof: z.boolean().optional().describe('For write: close the input afterwards.'),
    timeout: z.number().min(0).default(60).describe(`For wait: seconds, at most ${MAX_WAIT_SECONDS}.`),
  }),
  readOnly: false,
  async run({ action, sessionId, data, eof, timeout }, { terminal }, call) {
    const listing = (): string =>
      [...terminal.background.values()].map(({ id, status, label }) => `${id} (${status}): ${label}`).join('\n') ||
      'No background commands.';
    if (action === 'list') return terminal.result(listing());

    const command = terminal.background.get(sessionId ?? '');
    if (!command)
      return terminal.result(`sessionId must name one of your background commands.\n${listing()}`, [], true);

    if (action === 'write') {
      if (!command.running) return terminal.result('Not written: the command is over.', [command.status], true);
      if (!command.job.takesInput) return terminal.result('Not written: its input is closed.', [command.status], true);
      if (data !== undefined) command.job.write(data);
      if (eof) command.job.endInput();
      return terminal.result(`Sent ${data?.length ?? 0} characters${eof ? ' and closed the input' : ''}.`);
    }
    if (action === 'wait') await waitFor(command, Math.min(timeout, MAX_WAIT_SECONDS), call);
    if (action === 'kill') await command.job.kill('you killed it');
    return terminal.result(action === 'log' ? command.log : command.takeOutput(), [command.status]);
  },
});

async function waitFor(command: ShellCommand, seconds: number, call: ToolCallOptions): Promise<void> {
  const onOutput = (): void => call.onProgress();
  const over = new AbortController();
  command.listeners.add(onOutput);
  try {
    const signal = AbortSignal.any([call.signal, over.signal]);
    await Promise.race([command.done, delay(seconds * 1000, undefined, { signal })]);
  } finally {
    over.abort();
    command.listeners.delete(onOutput);
  }
}
