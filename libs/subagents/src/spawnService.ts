import { Inject, Injectable } from '@nestjs/common';
import { CHANNELS, type Channels } from '#channels/channelsModule';
import { CONFIG, type PodConfig } from '#config/configModule';
import type { RerunRequest } from '#contracts/runs';
import type { AgentList } from '#contracts/sessions';
import type { SpawnAnswer, SpawnRequest } from '#contracts/spawning';
import { modelName } from '#domain/model';
import { Refusal } from '#domain/refusal';
import { modelOf, type Run } from '#domain/runs/run';
import { agentIdOf } from '#domain/sessions/session';
import { agentOf, keyMayUse, spawnableAgents } from '#domain/spawning/agents';
import { targetAgent } from '#domain/spawning/planRuntime';
import { rerun } from '#domain/spawning/rerun';
import { spawn } from '#domain/spawning/spawn';
import type { SpawnFacts, SpawnOrder } from '#domain/spawning/spawnOrder';
import { shorten } from '#domain/text/quote';
import { threadSettings, threadsUnavailable } from '#domain/threads/threads';
import { Decision, type Decider } from '#domain/tree/decision';
import type { Route } from '#domain/values';
import { Requests } from '#event-store/requests';
import { TreeFiles } from '#files/treeFiles';
import { assertUsableSchema } from '#json-schema/assertUsableSchema';
import type { InTree } from '#read-models/repositories/projectionRepository';
import type { Caller, Requester, SessionRef } from '#tenants/caller';
import { Locator } from '#tenants/locator';
import { TenantDirectory } from '#tenants/tenantDirectory';
import { ToolCatalog } from '#tools/toolCatalog';
import { checkCwd } from '#workspaces/runFolders';
import { RecentRequesters } from './recentRequesters.js';

export function spawnAnswerOf({ id, sessionKey, spec }: Run): SpawnAnswer {
  const resolvedModel = modelOf(spec);
  return {
    status: 'accepted',
    runId: id,
    childSessionKey: sessionKey,
    resolvedModel,
    resolvedProvider: resolvedModel.slice(0, resolvedModel.indexOf('/')),
    warnings: spec.warnings,
  };
}

@Injectable()
export class SpawnService {
  constructor(
    @Inject(CONFIG) private readonly config: PodConfig,
    private readonly tenants: TenantDirectory,
    @Inject(CHANNELS) private readonly channels: Channels,
    private readonly requests: Requests,
    private readonly locator: Locator,
    private readonly requesters: RecentRequesters,
    private readonly toolCatalog: ToolCatalog,
    private readonly files: TreeFiles,
  ) {}

  async spawn(caller: Caller, keyOrId: string, request: SpawnRequest): Promise<SpawnAnswer> {
    const prepare = (requester: Requester): Promise<Decider<SpawnAnswer>> => this.prepareSpawn(requester, request);
    if (!request.thread && !request.attachments) return this.requesters.submit(caller, keyOrId, prepare);
    // Preparing it opens a thread, or ties files to a tree, so that tree must not be a guess.
    const requester = await this.locator.findSession(caller, keyOrId);
    return this.requests.submitUnlessRepeated(caller, requester, () => prepare(requester));
  }

  async prepareSpawn(
    requester: Requester,
    { thread, mode, context, cwd, attachments, ...request }: SpawnRequest & Pick<SpawnOrder, 'schedule'>,
    warnings: readonly string[] = [],
  ): Promise<Decider<SpawnAnswer>> {
    const { sessionKey } = requester;
    if (mode === 'session' && !thread) throw new Refusal('invalid_request', 'mode "session" needs thread: true');
    await assertUsableSchema(request.outputSchema, 'outputSchema');
    const order: SpawnOrder = { origin: 'spawn', ...request, fork: context && context === 'fork' };
    if (cwd !== undefined) order.cwd = await this.resolveCwd(requester, order, cwd);
    order.attachments = await this.files.attach(requester, attachments);
    const facts = await this.factsFor(requester, warnings);
    const start = (d: Decision): SpawnAnswer => spawnAnswerOf(spawn(d, sessionKey, order, facts));
    if (!thread) return start;

    const route = await this.openThread(
      requester,
      request.label ?? request.taskName ?? shorten(request.task, 80),
      start,
    );
    order.thread = { route, mode: mode ?? 'session' };
    return (d) => ({ ...start(d), threadId: route.threadId });
  }

  rerun(caller: Caller, run: InTree<Run>, request: RerunRequest): Promise<SpawnAnswer> {
    const order = { ...request, runId: run.id };
    return this.requests.submit(caller, run, () => (d) => spawnAnswerOf(rerun(d, order)));
  }

  /** The absolute folder that `cwd` names for the order's agent, once it is known to be allowed. */
  resolveCwd(requester: SessionRef, order: SpawnOrder, cwd: string): Promise<string> {
    const config = this.tenants.configFor(requester.tenant);
    const { settings } = config;
    const agent = targetAgent(settings, agentOf(settings, agentIdOf(requester.sessionKey)), order);
    return checkCwd(config, requester, agent, cwd);
  }

  /** What a spawn's decider must know of the world outside its tree. */
  async factsFor(requester: Requester, warnings: readonly string[] = []): Promise<SpawnFacts> {
    const { byModel, permittedAgents } = requester;
    const { catalog, warnings: missingServers } = await this.toolCatalog.list();
    return { catalog, byModel, permittedAgents, warnings: [...warnings, ...missingServers] };
  }

  /** The agents that this requester may spawn. */
  listAgents({ sessionKey, permittedAgents }: Requester): AgentList {
    const { settings } = this.config;
    const own = agentOf(settings, agentIdOf(sessionKey));
    const agents = spawnableAgents(settings, own).filter(({ id }) => keyMayUse(permittedAgents, id));
    return {
      agents: agents.map(({ id, name, subagents, harness }) => ({
        id,
        name,
        model: harness ? `acp/${harness}` : modelName((subagents.model ?? own.model)[0]),
        runtime: harness ? 'acp' : 'subagent',
      })),
    };
  }

  /** Tries the spawn first, so that a refused one leaves no thread behind. */
  private async openThread(ref: SessionRef, title: string, start: Decider<unknown>): Promise<Route> {
    const route = await this.requests.dryRun(ref.treeId, (d) => {
      const session = d.session(ref.sessionKey);
      const beside = d.tree.activeRun(session)?.route ?? session.route;
      if (!beside) throw threadsUnavailable('the session has no route to a channel');
      if (!threadSettings(d.settings, beside).spawnSessions) {
        throw threadsUnavailable(`threadBindings.spawnSessions is off for channel ${beside.channel}`);
      }
      start(d);
      return beside;
    });
    const channel = this.channels.get(route.channel);
    if (!channel?.openThread) throw threadsUnavailable(`channel ${route.channel} has no threads`);
    return { ...route, threadId: await channel.openThread(route, title) };
  }
}
