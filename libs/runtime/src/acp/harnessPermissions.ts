import { Inject, Injectable } from '@nestjs/common';
import { Watcher } from '#cluster/watcher';
import { CONFIG, type PodConfig } from '#config/configModule';
import { createRedactor } from '#config/redact';
import { askApproval } from '#domain/questions/questions';
import { ownedRun } from '#domain/runs/claim';
import { agentOf } from '#domain/spawning/agents';
import { note } from '#domain/steps/steps';
import { ProjectionRepository } from '#read-models/repositories/projectionRepository';
import { screenCommand } from '#tools/guard/screenCommand';
import type { ToolVerdict } from '#tools/tool';
import { ruleOn } from '../approvals.js';
import { ClaimedRun } from '../claimedRun.js';
import type { PermissionRequest } from './turn.js';

const RECHECK_SECONDS = 60;

/** Answers a harness's requests for permission by the approval policy. */
@Injectable()
export class HarnessPermissions {
  constructor(
    @Inject(CONFIG) private readonly config: PodConfig,
    private readonly projections: ProjectionRepository,
    private readonly watcher: Watcher,
  ) {}

  /** A live process cannot give up its slot, so it waits here for a person's answer. */
  async permit(
    claimed: ClaimedRun,
    request: PermissionRequest,
    folder: string,
    canAllowOnce: boolean,
  ): Promise<boolean> {
    const verdict = await this.screen(request, canAllowOnce);
    if (verdict.kind === 'allowed') return true;
    const { reason } = verdict;
    const command = createRedactor(this.config.secrets)(verdict.command);
    const ruling = ruleOn(agentOf(this.config.settings, claimed.run.spec.agentId).approvalMode, verdict.kind);
    if (ruling !== 'ask') {
      await claimed.write((d, claim) => note(d, claim, 'command.screened', { command, reason, verdict: ruling }));
      return ruling === 'approved';
    }
    const id = await claimed.write((d, claim) =>
      askApproval(d, ownedRun(d, claim), { index: null, command, folder, reason }),
    );
    return (await claimed.withoutStallCheck(this.awaitResolution(claimed, id))) === 'approved';
  }

  private async screen({ title, kind, command }: PermissionRequest, canAllowOnce: boolean): Promise<ToolVerdict> {
    if (!canAllowOnce)
      return { kind: 'forbidden', command: command ?? title, reason: 'the harness offers no way to allow it once' };
    if (command !== null) return screenCommand(command, this.config.tools.approvals);
    if (kind !== 'execute' && kind !== 'delete') return { kind: 'allowed' };
    return {
      kind: 'dangerous',
      command: title,
      reason: `the harness asks to ${kind} something that it does not spell out`,
    };
  }

  private async awaitResolution(claimed: ClaimedRun, id: string): Promise<string | null> {
    const { ref, interrupted: signal } = claimed;
    const subscription = this.watcher.subscribe({ treeId: ref.treeId, topic: null, signal });
    try {
      while (!signal.aborted) {
        const { resolution } = await claimed.retryDuringOutage(() => this.projections.get('item', ref.treeId, id));
        if (resolution) return resolution;
        await subscription.next(RECHECK_SECONDS * 1000);
      }
      return null;
    } finally {
      subscription.close();
    }
  }
}
