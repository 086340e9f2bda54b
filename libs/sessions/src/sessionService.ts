import { Inject, Injectable } from '@nestjs/common';
import { v5 as uuidFromName } from 'uuid';
import { CONFIG, type PodConfig } from '#config/configModule';
import type { AnswerTo } from '#contracts/endpoints';
import type {
  CreateSessionAnswer,
  CreateSessionRequest,
  SessionsQuery,
  Session as SessionView,
  UpdateSessionRequest,
} from '#contracts/sessions';
import type { ToolDefinition } from '#domain/model';
import { Refusal } from '#domain/refusal';
import { topLevelKey } from '#domain/sessions/session';
import type { SessionChanges } from '#domain/sessions/sessionEvents';
import { createSession, endSession, stopSession } from '#domain/sessions/sessions';
import { differingSettings, updateSession } from '#domain/sessions/updateSession';
import { currentSpec } from '#domain/sessions/wake';
import { agentOf } from '#domain/spawning/agents';
import { isReplaceable } from '#domain/tools/callerTools';
import { offeredTools, withCallerTools } from '#domain/tools/offeredTools';
import { pausable, pausably } from '#domain/tree/pausable';
import { requestKeyOf, Requests } from '#event-store/requests';
import { assertUsableSchema } from '#json-schema/assertUsableSchema';
import { ProjectionRepository } from '#read-models/repositories/projectionRepository';
import { SessionRepository } from '#read-models/repositories/sessionRepository';
import { TreeRepository } from '#read-models/repositories/treeRepository';
import { listedAgents, maySee, type Caller, type SessionRef } from '#tenants/caller';
import { ToolCatalog } from '#tools/toolCatalog';
import { sessionView } from './sessionView.js';

const TREE_NAMESPACE = '5f0c1b0e-6d4a-4c56-9a3e-0ff5400700ff';

function changesOf({
  tools,
  budget,
  fanOut,
  model,
  instructions,
  route,
  metadata,
}: UpdateSessionRequest): SessionChanges {
  return { callerTools: tools, budget, fanOut, model, instructions, route, metadata };
}

@Injectable()
export class SessionService {
  constructor(
    @Inject(CONFIG) private readonly config: PodConfig,
    private readonly requests: Requests,
    private readonly trees: TreeRepository,
    private readonly sessions: SessionRepository,
    private readonly projections: ProjectionRepository,
    private readonly toolCatalog: ToolCatalog,
  ) {}

  /** Opens a top-level session, and so a tree, or finds the open one of that name. */
  async create(caller: Caller, request: CreateSessionRequest): Promise<CreateSessionAnswer & { isNew: boolean }> {
    const { settings } = this.config;
    const { tenant } = caller;
    const { id: agentId } = agentOf(settings, request.agentId ?? settings.defaultAgentId);
    const sessionKey = topLevelKey(agentId, request.name);
    if (!maySee(caller, sessionKey)) throw new Refusal('forbidden', `this key's agents do not include ${agentId}`);
    const { kind = null, model = null, instructions = null, route = null, budget = null, fanOut = null } = request;
    const { metadata = {}, tools: callerTools = [] } = request;
    await this.assertUsableTools(callerTools);

    // Callers who race for one key derive the same tree, where they take turns like any two commands.
    const generation = await this.sessions.countClosedTrees(tenant, sessionKey);
    const treeId = uuidFromName(JSON.stringify([tenant, sessionKey, generation]), TREE_NAMESPACE);
    await this.trees.create({ treeId, tenant, rootKey: sessionKey });
    const spec = {
      sessionId: treeId,
      agentId,
      kind,
      model,
      instructions,
      route,
      budget,
      fanOut,
      metadata,
      callerTools,
    };
    return this.requests.submit(caller, { treeId, sessionKey }, () => (d) => {
      const isNew = createSession(d, spec);
      const answer = { sessionKey, sessionId: treeId, kind: d.tree.root.spec.kind, isNew };
      const ignored = differingSettings({ ...d.tree.root, route: d.tree.root.spec.route }, changesOf(request));
      const names = ignored.map((name) => (name === 'callerTools' ? 'tools' : name)).join(', ');
      const warnings: string[] = [];
      if (names) warnings.push(`the session exists, and keeps its own ${names}: PATCH /v1/sessions/:key changes them`);
      if (instructions && answer.kind === 'external') {
        warnings.push(
          "instructions are for a hosted session's own model, and no child sees them: put them in each task",
        );
      }
      return warnings.length > 0 ? { ...answer, warnings } : answer;
    });
  }

  async update(caller: Caller, ref: SessionRef, request: UpdateSessionRequest): Promise<SessionView> {
    await this.assertUsableTools(request.tools ?? []);
    return this.requests.submit(caller, ref, () => (d) => {
      updateSession(d, ref.sessionKey, changesOf(request));
      return sessionView({ ...d.session(ref.sessionKey), treeId: ref.treeId });
    });
  }

  async get({ treeId, sessionKey }: SessionRef): Promise<SessionView> {
    return sessionView(await this.projections.get('session', treeId, sessionKey));
  }

  async list(caller: Caller, query: SessionsQuery): Promise<AnswerTo<'listSessions'>> {
    const filter = { ...query, tenant: caller.tenant, ...listedAgents(caller, query.agentId) };
    const { rows, nextCursor } = await this.sessions.list(filter);
    return { sessions: rows.map(sessionView), nextCursor };
  }

  /**
   * `name` is how the caller named the session. A key passes to a new tree once the old one is closed, so a repeat of the
   * request goes to the tree that recorded it.
   */
  async halt(
    caller: Caller,
    ref: SessionRef,
    name: string,
    how: 'stopped' | 'reset' | 'closed',
  ): Promise<AnswerTo<'stopSession'>> {
    const { tenant, sessionKey } = ref;
    const request = name === sessionKey ? requestKeyOf(caller, sessionKey) : null;
    const treeId = (request && (await this.sessions.findClosedTreeWith(tenant, request))) ?? ref.treeId;
    return this.requests.submit(caller, { treeId, sessionKey }, () =>
      pausable(function* (d) {
        const stopped = yield* how === 'stopped'
          ? pausably(stopSession, d, sessionKey)
          : pausably(endSession, d, sessionKey, how);
        return { sessionKey, stopped };
      }),
    );
  }

  /** The tools that its model would be offered now. */
  async listTools({ treeId, sessionKey }: SessionRef): Promise<string[]> {
    const { catalog } = await this.toolCatalog.list();
    return this.requests.dryRun(treeId, ({ tree, settings }) => {
      const spec = currentSpec(tree, settings, tree.get('session', sessionKey));
      return offeredTools(settings, spec, withCallerTools(catalog, tree.root.spec.callerTools));
    });
  }

  private async assertUsableTools(tools: readonly ToolDefinition[]): Promise<void> {
    if (tools.length === 0) return;
    const { catalog } = await this.toolCatalog.list();
    const taken = new Set(catalog.filter((tool) => !isReplaceable(tool)).map(({ name }) => name.toLowerCase()));
    for (const [index, { name, inputSchema }] of tools.entries()) {
      if (taken.has(name.toLowerCase())) {
        throw new Refusal('invalid_request', `tools[${index}].name: another tool is already called ${name}`);
      }
      taken.add(name.toLowerCase());
      await assertUsableSchema(inputSchema, `tools[${index}].inputSchema`);
    }
  }
}
