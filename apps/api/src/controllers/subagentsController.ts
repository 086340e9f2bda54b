import { Controller } from '@nestjs/common';
import { Engine } from '#engine/engine';
import { findById, findSession } from '#engine/locate';
import { preparePauseOrResume, prepareSteer, prepareStop } from '#engine/runs/control';
import { listSubagents } from '#engine/runs/readRuns';
import { awaitDelegation, prepareDelegate, stopDelegation } from '#engine/spawning/delegate';
import { prepareSpawn } from '#engine/spawning/spawn';
import { submit, submitTo } from '#engine/submit';
import { Checked, Route, type Answer, type Call } from '../http/route.js';

@Controller()
export class SubagentsController {
  constructor(private readonly engine: Engine) {}

  @Route('spawn')
  spawn(@Checked() { caller, params, body }: Call<'spawn'>): Answer<'spawn'> {
    return submitTo(this.engine, caller, params.key, (session) => prepareSpawn(this.engine, session, body));
  }

  @Route('delegate')
  async delegate(@Checked() { caller, params, query, body, reply, gone }: Call<'delegate'>): Answer<'delegate'> {
    const { engine } = this;
    const session = await findSession(engine, caller, params.key);
    const answer = await submit(engine, caller, session, () => prepareDelegate(engine, session, body));
    if (query.wait === 0) return answer;
    const batch = { treeId: session.treeId, id: answer.delegationId };
    // The batch is accepted whatever happens to this wait, and the caller must not be told otherwise.
    const awaited = await awaitDelegation(engine, batch, query.wait, gone()).catch(() => null);
    if (!awaited?.endedAt) return answer;
    reply.code(200);
    return { ...answer, results: awaited.results };
  }

  @Route('getDelegation')
  async getBatch(@Checked() { caller, params, query, gone }: Call<'getDelegation'>): Answer<'getDelegation'> {
    return awaitDelegation(
      this.engine,
      await findById(this.engine, caller, 'delegation', params.id),
      query.wait,
      gone(),
    );
  }

  @Route('stopDelegation')
  async stopBatch(@Checked() { caller, params, query, body, gone }: Call<'stopDelegation'>): Answer<'stopDelegation'> {
    return awaitDelegation(
      this.engine,
      await stopDelegation(this.engine, caller, params.id, body.force),
      query.wait,
      gone(),
    );
  }

  @Route('listSubagents')
  async list(@Checked() { caller, params }: Call<'listSubagents'>): Answer<'listSubagents'> {
    return listSubagents(this.engine, await findSession(this.engine, caller, params.key));
  }

  @Route('steerSubagent')
  steer(@Checked() { caller, params: { key, target }, body }: Call<'steerSubagent'>): Answer<'steerSubagent'> {
    return submitTo(this.engine, caller, key, (session) => prepareSteer(this.engine, session, target, body.message));
  }

  @Route('stopSubagent')
  stop(@Checked() { caller, params: { key, target }, body }: Call<'stopSubagent'>): Answer<'stopSubagent'> {
    return submitTo(this.engine, caller, key, (session) => prepareStop(this.engine, session, target, body.force));
  }

  @Route('pauseSubagent')
  pause(@Checked() { caller, params: { key, target } }: Call<'pauseSubagent'>): Answer<'pauseSubagent'> {
    return submitTo(this.engine, caller, key, (session) => preparePauseOrResume(this.engine, session, target, 'pause'));
  }

  @Route('resumeSubagent')
  resume(@Checked() { caller, params: { key, target } }: Call<'resumeSubagent'>): Answer<'resumeSubagent'> {
    return submitTo(this.engine, caller, key, (session) =>
      preparePauseOrResume(this.engine, session, target, 'resume'),
    );
  }
}
