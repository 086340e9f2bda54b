import { Injectable } from '@nestjs/common';
import { endTopic } from '#cluster/signal';
import { Watcher } from '#cluster/watcher';
import type { AnswerTo } from '#contracts/endpoints';
import type { RunsQuery, Run as RunView, TreeQuery } from '#contracts/runs';
import type { AbridgedRun } from '#domain/runs/abridgedRun';
import { activeSubagentsBlock } from '#domain/runs/activeSubagents';
import { hasEnded, type Run } from '#domain/runs/run';
import { inListOrder } from '#domain/runs/targets';
import type { Page } from '#read-models/queries/listing';
import { ProjectionRepository, type InTree } from '#read-models/repositories/projectionRepository';
import { MAX_ACTIVE_LISTED, RunRepository } from '#read-models/repositories/runRepository';
import { TreeRepository } from '#read-models/repositories/treeRepository';
import { listedAgents, type Caller, type SessionRef } from '#tenants/caller';
import type { Streamed } from './runList.js';
import { runView, RunViews } from './runViews.js';

/** Reads runs as they are now. */
@Injectable()
export class RunService {
  constructor(
    private readonly runs: RunRepository,
    private readonly trees: TreeRepository,
    private readonly projections: ProjectionRepository,
    private readonly views: RunViews,
    private readonly watcher: Watcher,
  ) {}

  /** The run once it has ended, or as it is when the time is up. */
  async awaitEnd(found: InTree<Run>, seconds: number, signal: AbortSignal): Promise<RunView> {
    const { treeId, id } = found;
    const watch = { treeId, topic: endTopic(id), seconds, signal };
    const run =
      hasEnded(found) || seconds === 0
        ? found
        : await this.watcher.until(watch, () => this.projections.get('run', treeId, id), hasEnded);
    return (await this.views.live([run]))[0] ?? runView(run);
  }

  async search(caller: Caller, query: RunsQuery): Promise<AnswerTo<'listRuns'>> {
    const filter = { ...query, tenant: caller.tenant, ...listedAgents(caller, query.agentId) };
    const { rows, nextCursor } = await this.runs.list(filter);
    return { runs: await this.views.live(rows), nextCursor };
  }

  async readTree(
    { tenant, treeId }: SessionRef,
    { runIds, limit, cursor }: TreeQuery,
  ): Promise<Streamed<AnswerTo<'readTree'>>> {
    // The head first: the runs may then be newer than it, but no event can be missed.
    const { seq } = await this.trees.head(treeId);
    if (runIds) return { runs: await this.views.list(treeId, runIds), nextCursor: null, seq };
    const filter = { tenant, treeId, limit, cursor, withTurns: true, includeArchived: true };
    const { rows, nextCursor } = await this.runs.list(filter);
    return { runs: await this.views.live(rows), nextCursor, seq };
  }

  /** A session's active and recent children, with long tasks and results cut. */
  async listChildren(ref: SessionRef): Promise<AnswerTo<'listSubagents'>> {
    const { children, block } = await this.readChildren(ref);
    return { runs: await this.views.live(children), block };
  }

  async listWholeChildren(ref: SessionRef): Promise<Streamed<AnswerTo<'listSubagents'>>> {
    const { children, block } = await this.readChildren(ref);
    const ids = children.map(({ id }) => id);
    const anyCut = children.some(({ isCut }) => isCut);
    return { runs: await (anyCut ? this.views.list(ref.treeId, ids) : this.views.live(children)), block };
  }

  /** The newest runs anywhere below a session. */
  listDescendants({ tenant, treeId, sessionKey }: SessionRef, limit: number): Promise<Page<InTree<Run>>> {
    return this.runs.list({ tenant, treeId, below: sessionKey, includeArchived: false, limit });
  }

  private async readChildren({
    treeId,
    sessionKey,
  }: SessionRef): Promise<{ children: InTree<AbridgedRun>[]; block: string }> {
    const children = inListOrder(await this.runs.recentChildren(treeId, sessionKey));
    const active = children.filter((run) => !hasEnded(run)).reverse();
    const session =
      children.length >= MAX_ACTIVE_LISTED ? await this.projections.get('session', treeId, sessionKey) : null;
    return { children, block: activeSubagentsBlock(active, session?.children) };
  }
}
