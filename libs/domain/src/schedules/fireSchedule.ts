import { Refusal } from '../refusal.js';
import { stopRuns } from '../runs/control.js';
import { isPast, msBetween, type Instant } from '../time.js';
import { Decision, type Decider } from '../tree/decision.js';
import { scheduleDueAt, type Schedule } from './schedule.js';
import { pauseIfFailing } from './scheduleFailures.js';
import type { Calendar } from './schedules.js';

/** A due time counts as missed once it is this late. */
const MISSED_AFTER_MS = 60_000;
const MAX_DUE_TIMES_PER_COMMIT = 20;

export interface Firing {
  name: string;
  /** Of the version of the schedule that `spawn` was prepared for. */
  seq: number;
  spawn: Decider<{ runId: string }>;
  calendar: Calendar;
}

/** Acts on each due time that has come. A spawn and the move to the next due time are one commit, so none is doubled. */
export function fireSchedule(d: Decision, firing: Firing): void {
  for (let count = 0; count < MAX_DUE_TIMES_PER_COMMIT; count++) {
    const schedule = d.tree.get('schedule', firing.name);
    const dueAt = scheduleDueAt(schedule);
    if (schedule.seq !== firing.seq || !dueAt || !isPast(d.now, dueAt)) return;
    fireOnce(d, schedule, dueAt, firing);
    // It is unchanged when its time was left due.
    if (d.tree.get('schedule', firing.name) === schedule) return;
  }
}

function fireOnce(d: Decision, schedule: Schedule, dueAt: Instant, { name, spawn, calendar }: Firing): void {
  const { spec, sessionKey, lastRunId, lastRunIsActive } = schedule;
  const isMissed = msBetween(dueAt, d.now) > MISSED_AFTER_MS;
  const due = { name, dueAt, nextAt: calendar(spec, isMissed && spec.missed !== 'all' ? d.now : dueAt) };
  const skip = (reason: string, failed = false): void =>
    void d.emit(sessionKey, 'schedule.skipped', { ...due, reason, failed });

  if (isMissed && spec.missed === 'skip') return skip('it was missed');
  if (lastRunIsActive && spec.overlap === 'skip') return skip(`run ${lastRunId} was still going`);
  try {
    d.atomically(() => {
      if (lastRunIsActive && lastRunId && spec.overlap === 'replace') stopRuns(d, [lastRunId], true);
      d.emit(sessionKey, 'schedule.fired', { ...due, runId: spawn(d).runId });
    });
  } catch (error) {
    if (!(error instanceof Refusal) || error.code === 'unavailable') throw error;
    // Its own catching up fills the limit, so the time stays due until a run has ended.
    if (error.code === 'child_limit' && spec.missed === 'all') return;
    // An operator's pause is no fault of the schedule's.
    skip(error.message, error.code !== 'spawning_paused');
    // With no later due time, this is the only chance to say that it never ran.
    pauseIfFailing(d, name, error.message, { force: due.nextAt === null });
  }
}
