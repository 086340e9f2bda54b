import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { ClusterSignals } from '#cluster/clusterSignals';
import { storable } from '#domain/events/storable';
import type { ToolDefinition } from '#domain/model';
import type { Run } from '#domain/runs/run';
import { agentOf } from '#domain/spawning/agents';
import type { Prompt } from '#domain/steps/stepEvents';
import { systemPrompt } from '#domain/steps/systemPrompt';
import { localDate } from '#domain/time';
import { withoutReplaced } from '#domain/tools/callerTools';
import { offeredTools, withCallerTools } from '#domain/tools/offeredTools';
import { digest } from '#event-store/hashChain';
import { TenantDirectory } from '#tenants/tenantDirectory';
import { ToolCatalog } from '#tools/toolCatalog';
import { readContextFiles } from '#workspaces/context/contextFiles';
import type { RootSettings } from './startingSettings.js';
import { TreeTools } from './treeTools/treeTools.js';

export interface Offer {
  prompt: Prompt;
  /** The names of the prompt's tools. */
  offered: readonly string[];
  callerTools: readonly ToolDefinition[];
}

export const NO_OFFER: Offer = {
  prompt: { hash: digest({ system: '', tools: [] }), system: '', tools: [] },
  offered: [],
  callerTools: [],
};

@Injectable()
export class PromptComposer {
  // Hashing a tool list costs more than all else in a short run, and siblings share theirs.
  private promptsByCatalog = new WeakMap<object, LRUCache<string, Prompt>>();

  constructor(
    private readonly tenants: TenantDirectory,
    private readonly toolCatalog: ToolCatalog,
    private readonly treeTools: TreeTools,
    signals: ClusterSignals,
  ) {
    signals.subscribe('erased', () => (this.promptsByCatalog = new WeakMap()));
  }

  /** The system prompt and tools of a run, from today's policy and the files in its folder. */
  async compose(
    tenant: string,
    { spec, createdAt }: Run,
    root: RootSettings,
    folders: { workspace: string; folder: string },
  ): Promise<Offer> {
    const { settings, workspacesDir } = this.tenants.configFor(tenant);
    const { role, agentId } = spec;
    const { callerTools } = root;
    const agent = agentOf(settings, agentId);
    const kind = role === 'main' ? 'main' : 'subagent';
    // The server itself may run in a checkout, and a tenant's root may be one folder of a larger repository.
    const roots = settings.tenant?.roots;
    const ceilings = roots ? [folders.folder, folders.workspace, ...roots] : [workspacesDir];
    const [{ catalog, hosted }, files] = await Promise.all([
      this.toolCatalog.list(),
      settings.backends[spec.backend].localFiles ? readContextFiles({ kind, ceilings, ...folders }) : [],
    ]);
    const offered = offeredTools(settings, spec, withCallerTools(catalog, callerTools));
    const system = systemPrompt({
      role,
      files,
      date: localDate(createdAt, settings.timeZone),
      timeZone: settings.timeZone,
      tools: offered,
      agentName: agent.name ?? agentId,
      delegationMode: agent.subagents.delegationMode,
      instructions: role === 'main' ? root.instructions : null,
    });
    const offersAcp = settings.acp.enabled && !spec.sandboxed;
    const prompts = this.promptsByCatalog.get(hosted) ?? new LRUCache<string, Prompt>({ max: 64 });
    this.promptsByCatalog.set(hosted, prompts);
    const key = `${offered.join()} ${offersAcp} ${callerTools.length > 0 && root.sessionId + root.seq} ${system}`;
    let prompt = prompts.get(key);
    if (!prompt) {
      const ours = [...hosted, ...this.treeTools.definitions(offersAcp)];
      const tools = [...withoutReplaced(ours, callerTools), ...callerTools]
        .filter(({ name }) => offered.includes(name))
        .map(({ name, description, inputSchema }) => ({ name, description, inputSchema }));
      const content = storable({ system, tools });
      prompts.set(key, (prompt = { hash: digest(content), ...content }));
    }
    return { prompt, offered, callerTools };
  }
}
