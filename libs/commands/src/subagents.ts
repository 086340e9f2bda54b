import { Injectable } from '@nestjs/common';
import { parseInput } from '#contracts/parseInput';
import { historyQuery } from '#contracts/sessions';
import { quote } from '#domain/text/quote';
import type { Decider } from '#domain/tree/decision';
import { HistoryService } from '#sessions/historyService';
import { RunService } from '#subagents/runService';
import { RunViews } from '#subagents/runViews';
import { TargetResolver } from '#subagents/targetResolver';
import type { Requester } from '#tenants/caller';
import { firstWord, runLine, says, usageError, type CommandCall, type SlashCommand } from './command.js';

@Injectable()
export class SubagentsCommand implements SlashCommand {
  readonly names = ['subagents'];
  readonly usage = '/subagents list | info <target> | log <target> [limit] [tools]';

  constructor(
    private readonly runs: RunService,
    private readonly views: RunViews,
    private readonly targets: TargetResolver,
    private readonly history: HistoryService,
  ) {}

  async prepare({ session, rest: text }: CommandCall): Promise<Decider<string>> {
    const [word, rest] = firstWord(text);
    const action = word.toLowerCase() || 'list';
    const [target = '', ...options] = rest.split(/\s+/);
    if (action === 'list') return says(await this.list(session));
    if (action === 'info' && rest) return says(await this.info(session, rest));
    if (action === 'log' && rest) return says(await this.log(session, target, options));
    throw usageError(this);
  }

  private async list(session: Requester): Promise<string> {
    const { runs } = await this.runs.listChildren(session);
    return runs.map((run, index) => `${index + 1}. ${runLine(run)}`).join('\n') || 'No active or recent sub-agents.';
  }

  private async info(session: Requester, target: string): Promise<string> {
    const views = await this.views.live([await this.targets.find(session, target)]);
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

  private async log(session: Requester, target: string, options: string[]): Promise<string> {
    const [limit = '20', ...unknown] = options.filter((option) => option.toLowerCase() !== 'tools');
    if (unknown.length > 0) throw usageError(this);
    const query = parseInput(historyQuery, { limit, includeTools: /\btools\b/i.test(options.join(' ')) });
    const { sessionKey } = await this.targets.find(session, target);
    const { messages } = await this.history.read({ ...session, sessionKey }, query);
    return messages.map(({ role, text }) => `${role}: ${text.replaceAll('\n', '\n  ')}`).join('\n') || 'Nothing yet.';
  }
}
