import { Injectable } from '@nestjs/common';
import { WorkRepository, type TimerKind } from '#cluster/workRepository';
import { expireQuestionIfDue } from '#domain/questions/questions';
import { checkRunDeadlines } from '#domain/runs/deadlines';
import { hasEnded, worktreeToInspect } from '#domain/runs/run';
import { archiveIfDue } from '#domain/sessions/archive';
import { recordLateInspection } from '#domain/steps/steps';
import { wakeFromProviderWait } from '#domain/steps/waitForProvider';
import { expireBindingIfDue } from '#domain/threads/threads';
import type { Decider } from '#domain/tree/decision';
import { SYSTEM } from '#domain/values';
import { EventStore } from '#event-store/eventStore';
import type { Prepared } from '#event-store/requests';
import { ProjectionRepository } from '#read-models/repositories/projectionRepository';
import { ScheduleService } from '#schedules/scheduleService';
import { closeWorktree } from '#workspaces/worktree/closeWorktree';
import { runAll } from './runAll.js';

const PAGE = 200;
const MAX_PAGES_PER_SWEEP = 25;

/** Timers are due times in the projections. */
@Injectable()
export class Timers {
  private readonly prepare: Record<TimerKind, (treeId: string, id: string) => Prepared<void>> = {
    run: (treeId, id) => this.prepareRunTimer(treeId, id),
    item: (_treeId, id) => (d) => expireQuestionIfDue(d, id),
    binding: (_treeId, id) => (d) => expireBindingIfDue(d, id),
    session: (_treeId, id) => (d) => archiveIfDue(d, id),
    schedule: (treeId, id) => this.schedules.prepareFiring(treeId, id),
  };

  constructor(
    private readonly eventStore: EventStore,
    private readonly work: WorkRepository,
    private readonly schedules: ScheduleService,
    private readonly projections: ProjectionRepository,
  ) {}

  async fireDue(): Promise<void> {
    await runAll(Object.keys(this.prepare) as TimerKind[], (kind) => this.fire(kind));
  }

  private async fire(kind: TimerKind): Promise<void> {
    // A timer that fails, or does nothing, stays due, at the front, and is stepped over.
    const failures: unknown[] = [];
    let idle = 0;
    for (let page = 0; page < MAX_PAGES_PER_SWEEP; page++) {
      const due = await this.work.dueTimers(kind, PAGE, failures.length + idle);
      const firing = due.map(async ({ treeId, id }) => {
        const { events } = await this.eventStore.execute(treeId, SYSTEM, await this.prepare[kind](treeId, id));
        if (events.length === 0) idle++;
      });
      await Promise.all(firing.map((fired) => fired.catch((error: unknown) => failures.push(error))));
      if (due.length < PAGE) break;
    }
    if (failures.length > 0) throw failures[0];
  }

  /** An ended run's timer is for its worktree, which its worker could not inspect. */
  private async prepareRunTimer(treeId: string, id: string): Promise<Decider<void>> {
    const run = await this.projections.find('run', treeId, id);
    const worktree = run && hasEnded(run) && worktreeToInspect(run);
    if (!worktree) {
      return (d) => {
        checkRunDeadlines(d, id);
        wakeFromProviderWait(d, id, 'lastTryAt');
      };
    }
    const report = await closeWorktree(worktree);
    return (d) => recordLateInspection(d, id, report);
  }
}
