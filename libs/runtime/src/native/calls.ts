import { validate as isUuid } from 'uuid';
import { parseJson } from '#contracts/parseInput';
import type { ToolCall } from '#domain/model';
import { askApproval, askCaller } from '#domain/questions/questions';
import { Refusal } from '#domain/refusal';
import { ownedRun, type Claim } from '#domain/runs/claim';
import type { OpenCall } from '#domain/runs/run';
import type { AgentSettings, Settings } from '#domain/settings';
import { agentOf } from '#domain/spawning/agents';
import { advance, type Directive } from '#domain/steps/advance';
import type { CallResult } from '#domain/steps/recordResult';
import { note, recordProcessNotice } from '#domain/steps/steps';
import { applyToolEffect, finishTool, PARKED, refusedCall, startTool, type ToolEffect } from '#domain/steps/toolCalls';
import { quote } from '#domain/text/quote';
import { canPage } from '#domain/transcript/outputPath';
import { Decision } from '#domain/tree/decision';
import type { TerminalState } from '#domain/values';
import { TreeFiles } from '#files/treeFiles';
import { checkInThread } from '#json-schema/schemaThreads';
import { coerceArguments } from '#tools/coerceArguments';
import type { RateLimiter, Toolbox, ToolHost, ToolVerdict } from '#tools/tool';
import { ruleOn } from '../approvals.js';
import { ClaimedRun } from '../claimedRun.js';
import type { Offer } from '../promptComposer.js';
import type { Site } from '../runtime.js';
import type { TreeToolCall } from '../treeTools/treeTool.js';
import { TreeTools } from '../treeTools/treeTools.js';
import { workspaceOptions } from '../workspaceOptions.js';
import { RunImages } from './runImages.js';
import { KeptOutputs } from './keptOutputs.js';

const MAX_READS_AHEAD = 8;

const argumentsOf = (call: ToolCall): unknown => parseJson(call.arguments.trim() || '{}', 'the arguments text');

async function orRefusal(work: () => Promise<CallResult>): Promise<CallResult> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof Refusal) return refusedCall(error);
    throw error;
  }
}

const errorResult = (text: string): CallResult => ({ text, status: 'error' });

/** Gives each tool call of a reply its result. An unknown tool, bad arguments and a refusal are all results. */
export class Calls {
  private toolbox: Toolbox | undefined;

  constructor(
    private readonly config: { settings: Settings; workspacesDir: string },
    private readonly toolHost: ToolHost,
    private readonly keptOutputs: KeptOutputs,
    private readonly rateLimiter: RateLimiter,
    private readonly treeTools: TreeTools,
    private readonly files: TreeFiles,
    private readonly images: RunImages,
    private readonly claimed: ClaimedRun,
    private readonly offer: Offer,
    private readonly site: Site,
    private readonly terminal: TerminalState | null,
  ) {}

  private get agent(): AgentSettings {
    return agentOf(this.config.settings, this.claimed.run.spec.agentId);
  }

  async run(call: OpenCall): Promise<Directive> {
    const { claimed, offer } = this;
    if (!offer.offered.includes(call.name)) {
      const others = offer.offered.join(', ') || 'none';
      return this.finish(call, errorResult(`You have no tool ${quote(call.name, 100)}. Your tools: ${others}.`));
    }
    claimed.tool = call.name;
    const endSpan = claimed.trace?.startTool(call);
    try {
      const definition = offer.prompt.tools.find(({ name }) => name === call.name);
      const input = coerceArguments(argumentsOf(call), definition?.inputSchema);
      const effect = await this.prepareEffect(call, input);
      if (!effect) return await this.runInToolbox(call, input);
      return await claimed.write((d, claim) => applyToolEffect(d, claim, call, effect));
    } catch (error) {
      if (!(error instanceof Refusal) || error.code === 'unavailable') throw error;
      return await this.finish(call, refusedCall(error));
    } finally {
      claimed.tool = null;
      endSpan?.();
    }
  }

  /**
   * The results of the local file reads that a reply starts with. Unless of a PDF or an image, they are instant and change nothing, so they need not
   * wait for the reply's commit, and can share it.
   */
  async readAhead(calls: readonly ToolCall[]): Promise<CallResult[]> {
    const results: CallResult[] = [];
    if (this.config.settings.backends[this.claimed.run.spec.backend].isolated || !this.offer.offered.includes('read'))
      return results;
    for (const call of calls.slice(0, MAX_READS_AHEAD)) {
      if (call.name !== 'read' || /\.(pdf|png|jpe?g|gif|webp)"/i.test(call.arguments)) break;
      const endSpan = this.claimed.trace?.startTool(call);
      results.push(await orRefusal(() => this.callToolbox(call.name, argumentsOf(call))));
      endSpan?.(results.at(-1));
    }
    return results;
  }

  async close(): Promise<void> {
    const { toolbox } = this;
    this.toolbox = undefined;
    await toolbox?.close();
  }

  /** For the tools whose whole effect is on the tree: the caller's, and our own. */
  private async prepareEffect({ name, index }: OpenCall, input: unknown): Promise<ToolEffect | null> {
    const { claimed, offer } = this;
    const callerTool = offer.callerTools.find((tool) => tool.name === name);
    if (!callerTool) {
      if (!this.treeTools.has(name)) return null;
      const requester = { ...claimed.ref, byModel: true, permittedAgents: null };
      const call = { requester, run: claimed.run, index, fileIdsOf: this.fileIdsOf };
      return claimed.retryDuringOutage(() => this.treeTools.prepare(name, input, call));
    }
    const checked = await checkInThread({ schema: callerTool.inputSchema, text: JSON.stringify(input) });
    if ('problem' in checked) throw new Refusal('invalid_request', `the arguments do not fit: ${checked.problem}`);
    return (d, run) => {
      askCaller(d, run, { index, name, input });
      return PARKED;
    };
  }

  /** A model passes files on by id, or by a path in its folder, which is stored as it is now. */
  private readonly fileIdsOf: TreeToolCall['fileIdsOf'] = async (entries) => {
    const fileIds: string[] = [];
    for (const entry of entries ?? []) fileIds.push(isUuid(entry) ? entry : await this.storeFile(entry));
    return entries && fileIds;
  };

  private async storeFile(path: string): Promise<string> {
    if (!this.offer.offered.includes('read')) {
      throw new Refusal(
        'forbidden',
        `attachments: without the tool read you can pass only fileIds, not ${quote(path, 200)}`,
      );
    }
    const { file, text } = await this.callToolbox('attach_file', { path });
    if (!file) throw new Refusal('invalid_request', `attachments: ${text}`);
    return file.fileId;
  }

  private async runInToolbox(call: OpenCall, input: unknown): Promise<Directive> {
    const { claimed } = this;
    const toolbox = (this.toolbox ??= await this.open());
    if (!toolbox.isReadOnly(call.name)) {
      const verdict = await toolbox.screen(call.name, input);
      const instead = await claimed.write((d, claim) => this.start(d, claim, call, verdict));
      if (instead) return instead;
    }
    return this.finish(call, await this.callToolbox(call.name, input));
  }

  private async callToolbox(name: string, input: unknown): Promise<CallResult> {
    const { claimed } = this;
    const page = name === 'read' && (await this.keptOutputs.read(claimed, input));
    if (page) return page;
    const toolbox = (this.toolbox ??= await this.open());
    const wantsImages = (): Promise<boolean> => this.images.canBeSeen();
    const options = { signal: claimed.halted, onProgress: () => claimed.progress(), wantsImages };
    const { isError, images, ...result } = await toolbox.call(name, input, options);
    claimed.halted.throwIfAborted();
    if (!canPage(this.offer.prompt)) delete result.wholeText;
    return {
      status: isError ? 'error' : 'ok',
      ...result,
      ...(images && (await this.images.store(result.text, images))),
    };
  }

  /** Answers with `null` once the start is on record, or with what to do instead of running the tool. */
  private start(d: Decision, claim: Claim, call: OpenCall, verdict: ToolVerdict): Directive | null {
    const granted = call.state.is === 'pending' && call.state.granted;
    if (verdict.kind === 'allowed' || (verdict.kind === 'dangerous' && granted)) return startTool(d, claim, call);
    const { command, reason } = verdict;
    const ruling = ruleOn(this.agent.approvalMode, verdict.kind);
    if (ruling === 'ask') {
      const folder = verdict.kind === 'dangerous' ? verdict.folder : undefined;
      askApproval(d, ownedRun(d, claim), { index: call.index, command, folder, reason });
      return advance(d, claim.runId, claim.prompt);
    }
    note(d, claim, 'command.screened', { command, reason, verdict: ruling });
    if (ruling === 'approved') return startTool(d, claim, call);
    const text = `The command was denied, and nothing was run: ${reason}. Find a safer way, or say in your report what needs doing.`;
    return finishTool(d, claim, call, errorResult(text));
  }

  private finish(call: OpenCall, result: CallResult): Promise<Directive> {
    return this.claimed.write((d, claim) => finishTool(d, claim, call, result));
  }

  private async open(): Promise<Toolbox> {
    const { claimed, site, terminal } = this;
    return this.toolHost.open({
      terminal,
      ...(await workspaceOptions(this.config, claimed, site)),
      offered: this.offer.offered.filter((name) => !this.offer.callerTools.some((tool) => tool.name === name)),
      rateLimiter: this.rateLimiter,
      saveFile: (name, bytes) => claimed.withoutStallCheck(this.files.save(claimed.ref, name, bytes)),
      scriptsMayRunDangerous: this.agent.approvalMode === 'approve',
      onNotice: (text) => {
        // Not the deaths that closing the toolbox brings about.
        if (this.toolbox) claimed.writeInBackground((d, claim) => recordProcessNotice(d, claim, text));
      },
    });
  }
}
