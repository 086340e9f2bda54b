import type { Offshoot } from '#client/offshoot';
import type { Run } from '#contracts/runs';
import type { Session } from '#contracts/sessions';
import type { StoredEvent } from '#domain/events/event';
import { isBelow } from '#domain/sessions/session';
import { connect } from './connect.js';
import { approvalNote, waitNote } from './describeRun.js';
import { isTerminal, note, printJsonLine, type JsonOption } from './output.js';
import { openProgress, type Progress } from './progress.js';
import { findRunOrSession } from './targets.js';
import { branches, readOutlines } from './tree.js';
import { headOf, watchTree } from './watchTree.js';

interface WatchOptions extends JsonOption {
  untilIdle?: boolean;
}

const SILENT: Progress = { show: () => undefined, say: () => undefined };

async function sessionOf(offshoot: Offshoot, target: string): Promise<Session> {
  const { kind, id } = await findRunOrSession(offshoot, target);
  const key = kind === 'run' ? (await offshoot.runs.get(id)).sessionId : id;
  return offshoot.call('getSession', { params: { key } });
}

export async function watch(target: string, { untilIdle = false, json }: WatchOptions): Promise<void> {
  const progress = json ? SILENT : openProgress(process.stdout);
  const offshoot = await connect({ retries: Infinity, say: !json && isTerminal(process.stdout) ? progress.say : note });
  const session = await sessionOf(offshoot, target);
  const isWatched = ({ sessionKey }: { sessionKey: string }): boolean =>
    sessionKey === session.sessionKey || isBelow(sessionKey, session.sessionKey);

  // The position is read before the runs, so that no change falls between the two.
  const start = await headOf(offshoot, session.sessionId);
  const known = await readOutlines(offshoot, start.key);
  for await (const { approvals } of offshoot.pages('listApprovals')) {
    for (const { command } of approvals.filter(isWatched)) progress.say(approvalNote(offshoot.url, command), 'yellow');
  }

  const done = new AbortController();
  let closed = session.closedAt !== null;
  const onEvent = (event: StoredEvent): void => {
    if (event.type === 'session.closed') closed = true;
    if (!isWatched(event)) return;
    if (json) printJsonLine(event);
    const waiting = waitNote(offshoot.url, event);
    if (waiting) progress.say(waiting, 'yellow');
    if (event.type === 'reply.recorded') progress.say(event.data.text, 'reset');
  };
  const show = (runs: Run[]): void => progress.show(branches(runs.filter(isWatched)));
  const until = (runs: Run[]): boolean =>
    (untilIdle || closed) && runs.filter(isWatched).every(({ endedAt }) => endedAt !== null);

  note(`Watching ${session.sessionKey}. Ctrl-C leaves it at work.`);
  await watchTree(offshoot, start, done.signal, { known, onEvent, show, until }).finally(() => done.abort());
}
