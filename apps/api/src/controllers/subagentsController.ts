import { Controller } from '@nestjs/common';
import type { AgentList } from '#contracts/sessions';
import { BatchService } from '#subagents/batchService';
import { ControlService } from '#subagents/controlService';
import { RetryService } from '#subagents/retryService';
import { RunService } from '#subagents/runService';
import { SpawnService } from '#subagents/spawnService';
import type { Call } from '../http/callPipe.js';
import type { BatchCall, SessionCall } from '../http/lookUpPipes.js';
import { Checked, InSession, OfBatch, Route, type Answer, type LargeAnswer } from '../http/route.js';
import { streamedJson } from '../http/streamedJson.js';

@Controller()
export class SubagentsController {
  constructor(
    private readonly spawns: SpawnService,
    private readonly batches: BatchService,
    private readonly retries: RetryService,
    private readonly control: ControlService,
    private readonly runs: RunService,
  ) {}

  @Route('spawn')
  spawn(@Checked() { caller, params, body }: Call<'spawn'>): Answer<'spawn'> {
    return this.spawns.spawn(caller, params.key, body);
  }

  @Route('listAgents')
  agents(@InSession() { session }: SessionCall<'listAgents'>): AgentList {
    return this.spawns.listAgents(session);
  }

  @Route('delegate')
  async delegate(
    @InSession() { caller, session, query, body, reply, gone }: SessionCall<'delegate'>,
  ): LargeAnswer<'delegate'> {
    const answer = await this.batches.delegate(caller, session, body, { seconds: query.wait, signal: gone() });
    if (answer.results) reply.code(200);
    return streamedJson(reply, answer);
  }

  @Route('getDelegation')
  async getBatch(@OfBatch() { batch, query, reply, gone }: BatchCall<'getDelegation'>): LargeAnswer<'getDelegation'> {
    return streamedJson(reply, await this.batches.read(batch, { seconds: query.wait, signal: gone() }, query));
  }

  @Route('stopDelegation')
  async stopBatch(
    @OfBatch() { caller, batch, query, body, reply, gone }: BatchCall<'stopDelegation'>,
  ): LargeAnswer<'stopDelegation'> {
    const wait = { seconds: query.wait, signal: gone() };
    return streamedJson(reply, await this.batches.stop(caller, batch, body.force, wait, query));
  }

  @Route('retryDelegation')
  async retryBatch(
    @OfBatch() { caller, batch, query, body, reply, gone }: BatchCall<'retryDelegation'>,
  ): LargeAnswer<'retryDelegation'> {
    const answer = await this.retries.retryBatch(caller, batch, body, { seconds: query.wait, signal: gone() });
    if (answer.results) reply.code(200);
    return streamedJson(reply, answer);
  }

  @Route('listSubagents')
  async list(@InSession() { session, query, reply }: SessionCall<'listSubagents'>): LargeAnswer<'listSubagents'> {
    if (query.abridged) return this.runs.listChildren(session);
    return streamedJson(reply, await this.runs.listWholeChildren(session));
  }

  @Route('steerSubagent')
  steer(@InSession() { caller, session, params, body }: SessionCall<'steerSubagent'>): Answer<'steerSubagent'> {
    return this.control.steer(caller, session, params.target, body);
  }

  @Route('stopSubagent')
  stop(@InSession() { caller, session, params, body }: SessionCall<'stopSubagent'>): Answer<'stopSubagent'> {
    return this.control.stop(caller, session, params.target, body.force);
  }

  @Route('pauseSubagent')
  pause(@InSession() { caller, session, params }: SessionCall<'pauseSubagent'>): Answer<'pauseSubagent'> {
    return this.control.pauseOrResume(caller, session, params.target, 'pause');
  }

  @Route('resumeSubagent')
  resume(@InSession() { caller, session, params }: SessionCall<'resumeSubagent'>): Answer<'resumeSubagent'> {
    return this.control.pauseOrResume(caller, session, params.target, 'resume');
  }
}
