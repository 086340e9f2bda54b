import { historyQuery } from '#contracts/sessions';
import { quote } from '#domain/text/quote';
import { parseInput } from '../parseInput.js';
import { listSubagents } from '../runs/readRuns.js';
import { liveRunViews } from '../runs/runView.js';
import { findTarget } from '../runs/targets.js';
import { readHistory } from '../sessions/history.js';
import { firstWord, misused, runLine, says, type CommandCall, type SlashCommand } from './command.js';

async function list({ engine, session }: CommandCall): Promise<string> {
  const { runs } = await listSubagents(engine, session);
  return runs.map((run, index) => `${index + 1}. ${runLine(run)}`).join('\n') || 'No active or recent sub-agents.';
}

async function info({ engine, session }: CommandCall, target: string): Promise<string> {
  const views = await liveRunViews(engine, [await findTarget(engine, session, target)]);
  const lines = views.flatMap((run) => [
    runLine(run),
    `Run: ${run.runId}`,
    `Session: ${run.sessionKey} (id ${run.sessionId})`,
    `Task: ${quote(run.task, 500)}`,
    `Model: ${run.model}`,
    `Cleanup: ${run.cleanup}`,
    `Created: ${run.createdAt}`,
    run.startedAt && `Started: ${run.startedAt}`,
    run.endedAt && `Ended: ${run.endedAt} (${run.exitReason})`,
    run.error && `Cause: ${quote(run.error.message, 500)}`,
    `Transcript: ${run.transcriptUrl}`,
  ]);
  return lines.filter(Boolean).join('\n');
}

async function log({ engine, session }: CommandCall, target: string, options: string[]): Promise<string> {
  const [limit = '20', ...unknown] = options.filter((option) => option.toLowerCase() !== 'tools');
  if (unknown.length > 0) throw misused(subagentsCommand);
  const query = parseInput(historyQuery, { limit, includeTools: /\btools\b/i.test(options.join(' ')) });
  const { sessionKey } = await findTarget(engine, session, target);
  const { messages } = await readHistory(engine, { ...session, sessionKey }, query);
  return messages.map(({ role, text }) => `${role}: ${text.replaceAll('\n', '\n  ')}`).join('\n') || 'Nothing yet.';
}

export const subagentsCommand: SlashCommand = {
  usage: '/subagents list | info <target> | log <target> [limit] [tools]',
  async prepare(call) {
    const [word, rest] = firstWord(call.rest);
    const action = word.toLowerCase() || 'list';
    const [target = '', ...options] = rest.split(/\s+/);
    if (action === 'list') return says(await list(call));
    if (action === 'info' && rest) return says(await info(call, rest));
    if (action === 'log' && rest) return says(await log(call, target, options));
    throw misused(subagentsCommand);
  },
};
