import { Inject, Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import type { Logger } from 'pino';
import { CONFIG, type PodConfig } from '#config/configModule';
import type { Ending } from '#domain/runs/outcome';
import { isDue, isInTool, type Run } from '#domain/runs/run';
import type { Session } from '#domain/sessions/session';
import { findAgent } from '#domain/spawning/agents';
import { failure } from '#domain/steps/nextMove';
import { quote } from '#domain/text/quote';
import type { TreeHead } from '#domain/tree/commit';
import { Tree } from '#domain/tree/tree';
import { EventStore } from '#event-store/eventStore';
import { LOGGER } from '#observability/loggerModule';
import type { JobData } from '#queue/queues';
import { ProjectionRepository } from '#read-models/repositories/projectionRepository';
import type { SessionRef } from '#tenants/caller';
import type { ToolHost } from '#tools/tool';
import { TOOL_HOST } from '#tools/toolCatalog';
import { workspaceOf } from '#workspaces/runFolders';
import { NO_OFFER, PromptComposer, type Offer } from './promptComposer.js';
import { StartingSettings } from './startingSettings.js';
import { VolumeCheck } from './volumeCheck.js';
import { workspaceOptions } from './workspaceOptions.js';

export interface DueRun {
  ref: SessionRef;
  run: Run;
  root: Session;
}

export interface PreparedRun extends DueRun, Offer {
  folder: string;
  /** Why the run cannot go on at all. */
  obstacle: Ending | null;
}

/** Whether all that the run had in its folder can be put there again. */
const heldOnlyAttachments = (run: Run): boolean =>
  run.spec.attachments !== undefined &&
  run.spec.runtime.type === 'native' &&
  run.filesTouched.length === 0 &&
  run.runsBelow === 0 &&
  !run.terminal &&
  !run.worktree &&
  !isInTool(run);

/** Does all the I/O that a claim depends on before it, so that the claim and the first step are one commit. */
@Injectable()
export class RunPreparer {
  /** The backends whose outage was logged in the last minute: every queued run meets it at every sweep. */
  private readonly warned = new LRUCache<string, true>({ max: 10, ttl: 60_000 });

  constructor(
    @Inject(LOGGER) private readonly logger: Logger,
    @Inject(CONFIG) private readonly config: PodConfig,
    @Inject(TOOL_HOST) private readonly toolHost: ToolHost,
    private readonly eventStore: EventStore,
    private readonly projections: ProjectionRepository,
    private readonly startingSettings: StartingSettings,
    private readonly prompts: PromptComposer,
    private readonly volumes: VolumeCheck,
  ) {}

  /**
   * `null` while the run's backend is briefly unreachable, or this worker's volume is at fault. The run stays queued, and
   * the sweeper offers it again.
   */
  async prepare(due: DueRun): Promise<PreparedRun | null> {
    const prepared = await this.inspect(due);
    return prepared?.obstacle && !(await this.volumes.check()) ? null : prepared;
  }

  /** `null` when the job is stale. From this pod's cache if it can: the claim has the last word on whether the run is due. */
  async findDueRun({ treeId, id, wake }: JobData): Promise<DueRun | null> {
    const dueIn = (state: { tree: Tree; head: TreeHead } | undefined): DueRun | null => {
      if (!state) return null;
      const [run, root] = [state.tree.peek('run', id), state.tree.peek('session', state.head.rootKey)];
      if (!run || !root || run.wake !== wake || !isDue(run)) return null;
      // A cached tree also holds the changes of a commit that is still in flight.
      if (Math.max(run.wake, root.updatedSeq ?? 0) > state.head.seq) return null;
      return { ref: { tenant: state.head.tenant, treeId, sessionKey: run.sessionKey }, run, root };
    };
    return dueIn(this.eventStore.peek(treeId)) ?? dueIn(await this.projections.loadTree(treeId, [{ kind: 'run', id }]));
  }

  private async inspect(due: DueRun): Promise<PreparedRun | null> {
    const { ref, run, root } = due;
    const { spec, worktree } = run;
    const workspace = workspaceOf(this.config, ref, spec.workspace);
    const folder = worktree && worktree !== 'wanted' ? worktree.folder : (spec.cwd ?? workspace);
    const settings = await this.startingSettings.of(ref.treeId, run, root);
    try {
      const obstacle = await this.findObstacle(due, folder);
      if (obstacle === 'later') return null;
      const needsPrompt = !obstacle && spec.runtime.type === 'native';
      const offer = needsPrompt
        ? await this.prompts.compose(ref.tenant, run, settings, { workspace, folder })
        : NO_OFFER;
      return { folder, obstacle, ...due, ...offer };
    } catch (error) {
      const obstacle = failure('workspace_lost', `its folder cannot be used: ${(error as Error).message}`);
      return { ...due, ...NO_OFFER, folder, obstacle };
    }
  }

  private async findObstacle(due: DueRun, folder: string): Promise<Ending | 'later' | null> {
    const { run } = due;
    const { agentId, cwd } = run.spec;
    if (!findAgent(this.config.settings, agentId)) {
      return failure('unknown_agent', `agent ${agentId} is no longer in agents.list`);
    }
    // A folder that a run has worked in is never made anew: it would carry on without its files.
    const isBlank = run.startedAt === null || heldOnlyAttachments(run);
    const options = await workspaceOptions(this.config, due, { folder, worktree: null });
    const status = await this.toolHost.prepareFolder(options, isBlank && cwd === null);
    if (status.is === 'ready') return null;
    const { backend } = options;
    if (status.is === 'unavailable') {
      if (!status.transient) return failure('sandbox_unavailable', status.problem);
      if (!this.warned.has(backend)) {
        this.warned.set(backend, true);
        this.logger.warn({ backend, problem: status.problem }, 'runs stay queued until their backend can be reached');
      }
      return 'later';
    }
    const place = this.config.settings.backends[backend].localFiles ? 'this worker' : `the ${backend} backend`;
    return failure('workspace_lost', `its folder ${quote(folder)} is missing on ${place}`);
  }
}
