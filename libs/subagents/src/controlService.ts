import { Injectable } from '@nestjs/common';
import type { AnswerTo } from '#contracts/endpoints';
import type { ControlAnswer, SteerRequest } from '#contracts/runs';
import { pauseRun, resumeRun, steerRun, stopRuns } from '#domain/runs/control';
import { topmostRunsBelow } from '#domain/runs/topmostRunsBelow';
import type { Decider } from '#domain/tree/decision';
import { pausable, pausably } from '#domain/tree/pausable';
import { Requests } from '#event-store/requests';
import { TreeFiles } from '#files/treeFiles';
import type { Caller, Requester } from '#tenants/caller';
import { TargetResolver } from './targetResolver.js';

/** Steers, stops, pauses and resumes the descendants of a session. */
@Injectable()
export class ControlService {
  constructor(
    private readonly requests: Requests,
    private readonly targets: TargetResolver,
    private readonly files: TreeFiles,
  ) {}

  steer(caller: Caller, ref: Requester, target: string, request: SteerRequest): Promise<AnswerTo<'steerSubagent'>> {
    return this.requests.submit(caller, ref, () => this.prepareSteer(ref, target, request));
  }

  async prepareSteer(
    ref: Requester,
    target: string,
    request: SteerRequest,
  ): Promise<Decider<AnswerTo<'steerSubagent'>>> {
    const { id: runId } = await this.targets.find(ref, target);
    const attachments = await this.files.attach(ref, request.attachments);
    return (d) => ({ status: 'queued', steerId: steerRun(d, runId, request.message, attachments), runId });
  }

  stop(caller: Caller, ref: Requester, target: string, force: boolean): Promise<ControlAnswer> {
    return this.requests.submit(caller, ref, () => this.prepareStop(ref, target, force));
  }

  /** Stopping what has ended already is no error: `runIds` names only the runs that it reached. */
  async prepareStop(ref: Requester, target: string, force: boolean): Promise<Decider<ControlAnswer>> {
    const one = target.toLowerCase() === 'all' ? null : await this.targets.find(ref, target);
    return pausable(function* (d) {
      const runIds = (one ? [one] : topmostRunsBelow(d, ref.sessionKey)).map(({ id }) => id);
      return { status: 'accepted', runIds: yield* pausably(stopRuns, d, runIds, force) };
    });
  }

  pauseOrResume(caller: Caller, ref: Requester, target: string, action: 'pause' | 'resume'): Promise<ControlAnswer> {
    return this.requests.submit<ControlAnswer>(caller, ref, async () => {
      const { id } = await this.targets.find(ref, target);
      return (d) => {
        (action === 'pause' ? pauseRun : resumeRun)(d, id);
        return { status: 'accepted', runIds: [id] };
      };
    });
  }
}
