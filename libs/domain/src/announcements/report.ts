import type { Delegation } from '../batches/delegation.js';
import { isKind } from './item.js';
import { requestRoute } from './routing.js';
import type { Run } from '../runs/run.js';
import { archiveSession } from '../sessions/archive.js';
import { fillRoute, type Session } from '../sessions/session.js';
import { announcementText, batchToolResult, reported, titleOf, type Reported } from './announcement.js';
import type { Route } from '../values.js';
import type { Decision } from '../tree/decision.js';
import { wake } from '../sessions/wake.js';

/** The requester, or the nearest session above it that has an unfinished run. */
function nearestActiveSession(d: Decision, sessionKey: string): Session {
  return d.tree.lineage(sessionKey).find((session) => session.runId !== null) ?? d.tree.root;
}

function routeFor(d: Decision, run: Run, recipient: Session): Route | null {
  if (recipient.spec.depth > 0) return null;
  const { bindingId } = d.session(run.sessionKey);
  return bindingId ? d.tree.get('binding', bindingId).spec.route : fillRoute(run.spec.route, recipient.route);
}

const wasCancelled = (run: Run): boolean => run.outcome?.exitReason === 'cancelled';
const hasNoResult = (run: Run): boolean => run.status === 'completed' && run.outcome?.result === null;

/** The batch that a run is reported with. A tool call has one result, whatever `announce` says. */
function batchOf(d: Decision, { spec }: Run): Delegation | null {
  const delegation = spec.delegationId === null ? null : d.tree.get('delegation', spec.delegationId);
  return delegation?.spec.announce === 'batch' || delegation?.spec.call ? delegation : null;
}

/** The runs whose report is due now that this one has ended. */
function reportedWith(d: Decision, run: Run): Reported {
  const batch = batchOf(d, run);
  if (!batch) return reported(d.tree, [run.id]);
  return reported(d.tree, batch.endedAt ? batch.spec.runIds : []);
}

/** Puts an ended child's result in its requester's inbox, alone or as the last of its batch. */
export function reportEnd(d: Decision, run: Run, quiet = false): void {
  const { requesterKey, delegationId } = run.spec;
  const report = reportedWith(d, run);
  const runs = report.described;
  if (requesterKey === null || runs.length === 0) return;

  const batch = batchOf(d, run);
  const recipient = nearestActiveSession(d, requesterKey);
  const asked = batch?.spec.call;
  const call = asked?.runId === recipient.runId && !d.run(asked.runId).stop ? asked : null;
  const shouldAnnounce =
    run.spec.announce && ![run, ...runs].every(wasCancelled) && (runs.length > 1 || !hasNoResult(run));

  if (call || shouldAnnounce) {
    const announcementId = d.newId();
    d.emit(batch ? recipient.id : { id: run.id, sessionKey: recipient.id }, 'announce.recorded', {
      announcementId,
      runIds: report.runIds,
      delegationId,
      text: (call ? batchToolResult : announcementText)(report, recipient, d.now),
      route: routeFor(d, run, recipient),
      callIndex: call?.index ?? null,
    });
    requestRoute(d, announcementId);
  } else if (recipient.id === requesterKey && isWaitingForChildren(d, recipient)) {
    const text = `Subagent ${titleOf(run)} (run ${run.id}) ended as ${run.status}, with nothing to report.`;
    d.emit(recipient.id, 'notice.queued', { text, wakes: true });
  }
  // A recipient with no run is woken only by an announcement, not by what a stop left unread.
  if (!quiet && (shouldAnnounce || recipient.runId !== null)) wake(d, recipient.id);
}

/** Archives what was just reported and asked for `cleanup: "delete"`, unless its session is still in use. */
export function archiveReported(d: Decision, run: Run): void {
  for (const { sessionKey, spec } of reportedWith(d, run).described) {
    if (spec.cleanup !== 'delete') continue;
    const { bindingId, runId, archivedAt } = d.session(sessionKey);
    if (!bindingId && !runId && !archivedAt) archiveSession(d, sessionKey);
  }
}

function isWaitingForChildren(d: Decision, session: Session): boolean {
  const run = d.tree.activeRun(session);
  return run !== null && (run.spec.depth > 0 || run.turn === 'yielded');
}

/** Moves the results that an orchestrator never read to the nearest living ancestor. Takes it as it was before its end. */
export function forwardUnread(d: Decision, orchestrator: Run, quiet = false): void {
  const ids = [
    ...d.session(orchestrator.sessionKey).inbox.map((input) => (input.kind === 'result' ? input.id : null)),
    ...orchestrator.calls.map(({ state }) => (state.is === 'answered' ? state.announcementId : null)),
  ].filter((id) => id !== null);

  for (const item of d.tree.getAll('item', ids)) {
    if (!isKind(item, 'announcement')) continue;
    const recipient = nearestActiveSession(d, orchestrator.sessionKey);
    const text = announcementText(reported(d.tree, item.spec.runIds), recipient, d.now);
    d.emit(recipient.id, 'announce.forwarded', {
      announcementId: item.id,
      text,
      route: routeFor(d, orchestrator, recipient),
    });
    requestRoute(d, item.id);
    if (!quiet) wake(d, recipient.id);
  }
}
