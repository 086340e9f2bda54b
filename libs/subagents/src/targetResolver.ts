import { Injectable } from '@nestjs/common';
import { validate as isUuid } from 'uuid';
import { Refusal } from '#domain/refusal';
import type { Run } from '#domain/runs/run';
import { matchTarget } from '#domain/runs/targets';
import { isBelow } from '#domain/sessions/session';
import { keyMayUse } from '#domain/spawning/agents';
import { quote } from '#domain/text/quote';
import { ProjectionRepository, type InTree } from '#read-models/repositories/projectionRepository';
import { RunRepository } from '#read-models/repositories/runRepository';
import { SessionRepository } from '#read-models/repositories/sessionRepository';
import type { Requester, SessionRef } from '#tenants/caller';

@Injectable()
export class TargetResolver {
  constructor(
    private readonly projections: ProjectionRepository,
    private readonly sessions: SessionRepository,
    private readonly runs: RunRepository,
  ) {}

  /** A descendant by run id, session key or session id, or a child by list number, `last`, task name or label. */
  async find(requester: Requester, target: string): Promise<InTree<Run>> {
    const run = await this.findAny(requester, target);
    if (keyMayUse(requester.permittedAgents, run.spec.agentId)) return run;
    throw new Refusal('not_found', `target ${quote(target, 300)} is no run of this key's agents`);
  }

  private async findAny(ref: SessionRef, target: string): Promise<InTree<Run>> {
    const { treeId, sessionKey } = ref;
    if (isUuid(target) || target.startsWith('agent:')) {
      const run = await this.byIdOrKey(ref, target);
      if (run && isBelow(run.sessionKey, sessionKey)) return run;
      throw new Refusal('not_found', `target ${quote(target, 300)} is no descendant of session ${sessionKey}`);
    }
    const name = /^(#?\d+|last)$/i.test(target) ? null : target;
    const { id } = matchTarget(target, await this.runs.recentChildren(treeId, sessionKey, name));
    return this.projections.get('run', treeId, id);
  }

  private async byIdOrKey({ tenant, treeId }: SessionRef, target: string): Promise<InTree<Run> | undefined> {
    const run = isUuid(target) && (await this.projections.find('run', treeId, target.toLowerCase()));
    if (run) return run;
    const sessionKey = isUuid(target) ? (await this.sessions.locate(tenant, target))?.sessionKey : target;
    const session = sessionKey === undefined ? undefined : await this.projections.find('session', treeId, sessionKey);
    return session?.lastRunId ? this.projections.find('run', treeId, session.lastRunId) : undefined;
  }
}
