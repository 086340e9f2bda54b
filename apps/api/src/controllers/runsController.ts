import { Readable } from 'node:stream';
import { Controller } from '@nestjs/common';
import { runAsItStood, treeAsItStood } from '#engine/audit/asItStood';
import { Engine } from '#engine/engine';
import { findById, findSession } from '#engine/locate';
import { awaitRun, readTree, searchRuns } from '#engine/runs/readRuns';
import { runLog } from '#engine/runs/runLog';
import { rerunFrom } from '#engine/spawning/spawn';
import { Checked, Route, type Answer, type Call } from '../http/route.js';
import { stream } from '../http/streams.js';

@Controller()
export class RunsController {
  constructor(private readonly engine: Engine) {}

  @Route('listRuns')
  list(@Checked() { caller, query }: Call<'listRuns'>): Answer<'listRuns'> {
    return searchRuns(this.engine, caller, query);
  }

  @Route('getRun')
  async get(@Checked() { caller, params, query, gone }: Call<'getRun'>): Answer<'getRun'> {
    const run = await findById(this.engine, caller, 'run', params.id);
    if (query.atSeq !== undefined) return runAsItStood(this.engine, run, query.atSeq, gone());
    return awaitRun(this.engine, run, query.wait, gone());
  }

  @Route('readTree')
  async tree(@Checked() { caller, params, query, gone }: Call<'readTree'>): Answer<'readTree'> {
    const session = await findSession(this.engine, caller, params.key);
    if (query.atSeq !== undefined) return treeAsItStood(this.engine, session, query.atSeq, query, gone());
    return readTree(this.engine, session, query);
  }

  @Route('readRunLog')
  async log(@Checked() { caller, params, query, reply, gone }: Call<'readRunLog'>): Promise<Readable> {
    const run = await findById(this.engine, caller, 'run', params.id);
    return stream(reply, 'text/plain', runLog(this.engine, run, query.follow ? gone() : null));
  }

  @Route('rerun')
  rerun(@Checked() { caller, params, body }: Call<'rerun'>): Answer<'rerun'> {
    return rerunFrom(this.engine, caller, params.id, body);
  }
}
