import type { Run } from '#contracts/runs';
import type { Session } from '#contracts/sessions';
import { shorten } from '#domain/text/quote';
import { connect } from './connect.js';
import { runtimeOf, spendOf, statusOf } from './describeRun.js';
import { print, printJson, table, type JsonOption } from './output.js';
import { findRunOrSession } from './targets.js';

export async function info(target: string, { json }: JsonOption): Promise<void> {
  const offshoot = await connect();
  const { kind, id } = await findRunOrSession(offshoot, target);
  const found = await (kind === 'run' ? offshoot.runs.get(id) : offshoot.call('getSession', { params: { key: id } }));
  if (json) printJson(found);
  else if ('runId' in found) printRun(found);
  else printSession(found);
}

function printFacts(facts: Record<string, string | null | undefined | false>): void {
  print(table(Object.entries(facts).flatMap(([name, value]) => (value ? [[name, value]] : []))).join('\n'));
}

const pairs = (values: object): string =>
  Object.entries(values)
    .map(([name, value]) => `${name}=${String(value)}`)
    .join(' ');

export function printRun(run: Run, now = Date.now()): void {
  const { worktree, exitReason } = run;
  printFacts({
    Run: run.runId,
    Status: statusOf(run) + (exitReason && exitReason !== run.status ? ` (${exitReason})` : ''),
    Provider: run.providerWait?.message,
    Error: run.error?.message,
    Task: shorten(run.task, 500),
    Label: run.label,
    Name: run.taskName,
    Model: run.model,
    Session: run.sessionKey,
    Requester: run.requesterKey,
    Metadata: pairs(run.metadata),
    Created: run.createdAt,
    Runtime: run.startedAt && runtimeOf(run, now),
    Spent: `${spendOf(run.usage)}, in ${run.apiCalls} model call(s)`,
    'With children': run.treeUsage.total > run.usage.total && spendOf(run.treeUsage),
    Files: run.filesTouched.join(', '),
    Attached: run.files.map(({ name, fileId }) => `${name} (${fileId})`).join(', '),
    Worktree: worktree && !worktree.pruned && `${worktree.path} on ${worktree.branch}, ${worktree.commits} commit(s)`,
    'Missed steers': run.missedSteers.join(' | '),
    Warnings: run.warnings.join(' '),
    Archived: run.archivedAt,
  });
  if (run.result) print(`\n${run.result}`);
  if (run.partialResult) print(`\nPartial result:\n${run.partialResult}`);
}

function printSession(session: Session): void {
  printFacts({
    Session: session.sessionKey,
    Id: session.sessionId,
    Kind: session.kind,
    Requester: session.requesterKey,
    'Active run': session.activeRunId,
    'Sub-agents': `${session.activeDescendants} active of ${session.totalDescendants}`,
    Spent: spendOf(session.treeUsage),
    Budget: session.budget && pairs(session.budget),
    Metadata: pairs(session.metadata),
    Created: session.createdAt,
    Archived: session.archivedAt,
    Closed: session.closedAt,
  });
}
