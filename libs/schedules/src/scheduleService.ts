import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import type { AnswerTo } from '#contracts/endpoints';
import { parseInput } from '#contracts/parseInput';
import { scheduleName, type ScheduleRequest, type ScheduleView } from '#contracts/schedules';
import { spawnRequest } from '#contracts/spawning';
import { notFound, Refusal, type RefusalCode } from '#domain/refusal';
import { fireSchedule } from '#domain/schedules/fireSchedule';
import type { Schedule } from '#domain/schedules/schedule';
import { removeSchedule, setSchedule } from '#domain/schedules/schedules';
import { Decision, type Decider } from '#domain/tree/decision';
import { deferRefusal, Requests } from '#event-store/requests';
import { ProjectionRepository } from '#read-models/repositories/projectionRepository';
import { TreeRepository } from '#read-models/repositories/treeRepository';
import { SpawnService } from '#subagents/spawnService';
import type { Caller, Requester, SessionRef } from '#tenants/caller';
import { checkTimes, nextDueTime } from './calendar.js';

/** These say that there is no room now, not that the spawn could never work. */
const PASSING: readonly RefusalCode[] = ['child_limit', 'budget_exceeded', 'spawning_paused'];

function viewOf({
  id,
  spec: { permittedAgents, ...spec },
  nextAt,
  paused,
  failures,
  lastRunId,
}: Schedule): ScheduleView {
  const status = paused ? 'paused' : nextAt ? 'active' : 'done';
  return { name: id, ...spec, status, nextRunAt: nextAt, pausedReason: paused, failures, lastRunId };
}

function assertTopLevel(d: Decision, { sessionKey }: SessionRef): void {
  if (sessionKey !== d.tree.rootKey) throw new Refusal('invalid_request', 'only a top-level session has schedules');
}

@Injectable()
export class ScheduleService {
  constructor(
    private readonly requests: Requests,
    private readonly spawns: SpawnService,
    private readonly projections: ProjectionRepository,
    private readonly trees: TreeRepository,
  ) {}

  set(caller: Caller, requester: Requester, name: string, request: ScheduleRequest): Promise<ScheduleView> {
    return this.requests.submit(caller, requester, () => this.prepareSet(requester, name, request));
  }

  /** Tries the spawn without keeping it, so that a mistake in it shows now and not at night. */
  async prepareSet(requester: Requester, name: string, request: ScheduleRequest): Promise<Decider<ScheduleView>> {
    parseInput(z.object({ name: scheduleName }), { name });
    const { spawn, missed, overlap } = request;
    const spec = { ...checkTimes(request), spawn, missed, overlap, permittedAgents: requester.permittedAgents };
    const trySpawn = await deferRefusal(() => this.spawns.prepareSpawn({ ...requester, byModel: false }, spawn));
    return (d) => {
      assertTopLevel(d, requester);
      try {
        d.dryRun(trySpawn);
      } catch (error) {
        if (!(error instanceof Refusal && PASSING.includes(error.code))) throw error;
      }
      return viewOf(setSchedule(d, name, spec, nextDueTime));
    };
  }

  async list({ treeId, sessionKey }: SessionRef): Promise<ScheduleView[]> {
    const { schedules = [] } = await this.projections.get('session', treeId, sessionKey);
    const views: ScheduleView[] = [];
    for (const name of schedules) views.push(viewOf(await this.projections.get('schedule', treeId, name)));
    return views;
  }

  async get({ treeId, sessionKey }: SessionRef, name: string): Promise<ScheduleView> {
    const { schedules } = await this.projections.get('session', treeId, sessionKey);
    if (!schedules?.includes(name)) throw notFound('schedule', name);
    return viewOf(await this.projections.get('schedule', treeId, name));
  }

  remove(caller: Caller, ref: SessionRef, name: string): Promise<AnswerTo<'deleteSchedule'>> {
    return this.requests.submit(caller, ref, () => (d) => {
      assertTopLevel(d, ref);
      return removeSchedule(d, name);
    });
  }

  /** For the sweeper, once the schedule's time has come. */
  async prepareFiring(treeId: string, name: string): Promise<Decider<void>> {
    const [{ tenant }, { seq, sessionKey, spec }] = await Promise.all([
      this.trees.head(treeId),
      this.projections.get('schedule', treeId, name),
    ]);
    const { permittedAgents } = spec;
    const requester = { tenant, treeId, sessionKey, permittedAgents, byModel: false };
    const spawn = await deferRefusal(() =>
      this.spawns.prepareSpawn(requester, { ...parseInput(spawnRequest, spec.spawn), schedule: name }),
    );
    return (d) => fireSchedule(d, { name, seq, spawn, calendar: nextDueTime });
  }
}
