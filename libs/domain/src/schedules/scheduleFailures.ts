import { requestRoute } from '../announcements/routing.js';
import { wasStopped, type Run } from '../runs/run.js';
import { wake } from '../sessions/wake.js';
import { quote } from '../text/quote.js';
import { Decision } from '../tree/decision.js';

const MAX_FAILURES = 5;

/** Pauses a schedule that keeps failing, and tells its session by an announcement with no results. */
export function pauseIfFailing(d: Decision, name: string, cause: string, { force = false, quiet = false } = {}): void {
  const { failures, nextAt, sessionKey } = d.tree.get('schedule', name);
  if (!force && (failures < MAX_FAILURES || nextAt === null)) return;
  const reason = `${force ? 'it could not start' : `it failed ${failures} times in a row`}: ${quote(cause, 500)}`;
  d.emit(sessionKey, 'schedule.paused', { name, reason });
  const announcementId = d.newId();
  d.emit(sessionKey, 'announce.recorded', {
    announcementId,
    runIds: [],
    delegationId: null,
    text: `[Schedule Paused]\nSource: cron\nSchedule ${name} is paused, because ${reason}. Set it again to resume it.`,
    route: d.session(sessionKey).route,
    callIndex: null,
  });
  requestRoute(d, announcementId);
  if (!quiet) wake(d, sessionKey);
}

/** Part of ending a run that a schedule spawned. */
export function recordScheduledEnd(d: Decision, run: Run, name: string, quiet = false): void {
  const failed = wasStopped(run) ? null : run.status !== 'completed';
  d.emit(run, 'schedule.run_ended', { name, failed });
  if (failed) pauseIfFailing(d, name, run.outcome?.error?.message ?? run.status, { quiet });
}
