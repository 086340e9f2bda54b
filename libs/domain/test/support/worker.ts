import { expect } from 'vitest';
import type { Directive } from '../../src/steps/advance.js';
import { recordReply, type StepReply } from '../../src/steps/recordReply.js';
import { delegate, type BatchOrder } from '../../src/batches/delegate.js';
import { claimRun, type Claim } from '../../src/runs/claim.js';
import type { Decider } from '../../src/tree/decision.js';
import { failure } from '../../src/steps/nextMove.js';
import { askApproval, askCaller } from '../../src/questions/questions.js';
import { recoverRun } from '../../src/runs/recovery.js';
import { spawn } from '../../src/spawning/spawn.js';
import type { SpawnFacts, SpawnOrder } from '../../src/spawning/spawnOrder.js';
import { endOwnRun, recordInspection, recordWorktree } from '../../src/steps/steps.js';
import {
  applyToolEffect,
  finishTool,
  PARKED,
  startTool,
  yieldTurn,
  type ToolEffect,
} from '../../src/steps/toolCalls.js';
import type { OpenCall, Run } from '../../src/runs/run.js';
import type { World } from './world.js';

export const PROMPT = { hash: 'prompt', system: 'Be brief.', tools: [] };
export const STALL = { quietSeconds: 451, thresholdSeconds: 450, phase: 'idle', graceSeconds: 120 } as const;
const WORKTREE = { repo: '/repo', path: '/repo/w', folder: '/repo/w', branch: 'offshoot/w', baseCommit: 'abc' };
const INSPECTION = { path: WORKTREE.path, branch: WORKTREE.branch, commits: 1, dirty: false, pruned: false };

export const spawning =
  (order: SpawnOrder, facts: SpawnFacts): ToolEffect =>
  (d, run) => ({ runId: spawn(d, run.sessionKey, order, { ...facts, byModel: true }).id });

/** A top-level turn gets a handle, and an orchestrator waits for the results. */
export const delegating =
  (order: BatchOrder, facts: SpawnFacts): ToolEffect =>
  (d, run, { index }) => {
    const call = run.spec.depth > 0 ? { runId: run.id, index } : null;
    const { delegationId } = delegate(d, run.sessionKey, { ...order, call }, { ...facts, byModel: true });
    return call ? PARKED : { delegationId };
  };

export const askingCaller: ToolEffect = (d, run, { index, name }) => {
  askCaller(d, run, { index, name, input: { city: 'Oslo' } });
  return PARKED;
};

export const askingApproval: ToolEffect = (d, run, { index }) => {
  askApproval(d, run, { index, command: 'rm -rf build', reason: 'recursive delete' });
  return PARKED;
};

/** Plays the worker and the model of one claim. A reply costs 100 tokens. */
export class Worker {
  readonly claim: Claim;
  directive: Directive;

  constructor(
    private readonly world: World,
    readonly id: string,
  ) {
    const claimed = world.when((d) =>
      claimRun(d, { runId: id, wake: d.run(id).wake, workerId: 'worker', prompt: PROMPT, obstacle: null }),
    );
    if (!claimed) throw new Error(`run ${id} is not due`);
    this.claim = claimed.claim;
    this.directive = claimed.directive;
  }

  get run(): Run {
    return this.world.run(this);
  }

  get sessionKey(): string {
    return this.run.sessionKey;
  }

  get step() {
    if (this.directive.do !== 'call-model') throw new Error(`told to ${this.directive.do}, not to call the model`);
    return this.directive.step;
  }

  get openCall(): OpenCall {
    if (this.directive.do !== 'run-tool') throw new Error(`told to ${this.directive.do}, not to run a tool`);
    return this.directive.call;
  }

  say(text: string, changes: Partial<StepReply> = {}): this {
    const { runtime } = this.run.spec;
    const reply: StepReply = {
      model: runtime.type === 'native' ? runtime.models[0] : null,
      text,
      thinking: [],
      calls: [],
      finish: 'stop',
      tokens: { input: 80, output: 20, cacheRead: 0, cacheWrite: 0 },
      outputCheck: null,
      ...changes,
    };
    expect(this.directive.do).toBe('call-model');
    return this.follow((d) => recordReply(d, this.claim, reply));
  }

  call(names: string | string[], text = ''): this {
    const calls = [names].flat().map((name) => ({ id: 'call', name, arguments: '{}' }));
    return this.say(text, { calls, finish: 'tool_calls' });
  }

  startTool(): this {
    return this.follow((d) => startTool(d, this.claim, this.openCall) ?? this.directive);
  }

  finishTool(text = 'output', status: 'ok' | 'error' = 'ok'): this {
    return this.follow((d) => finishTool(d, this.claim, this.openCall, { text, status }));
  }

  apply(effect: ToolEffect): this {
    return this.follow((d) => applyToolEffect(d, this.claim, this.openCall, effect));
  }

  yield(): this {
    return this.call('sessions_yield').apply(yieldTurn);
  }

  fail(): this {
    return this.follow((d) => endOwnRun(d, this.claim, failure('model_error', 'the provider said 400')));
  }

  openWorktree(): this {
    return this.follow((d) => recordWorktree(d, this.claim, { worktree: WORKTREE }));
  }

  closeWorktree(): this {
    return this.follow((d) => recordInspection(d, this.claim, INSPECTION));
  }

  /** Its lease lapses and the sweeper sees that. */
  crash(orphanedMs = 0): boolean {
    return this.world.when((d) => recoverRun(d, { runId: this.id, epoch: this.claim.epoch, orphanedMs }));
  }

  private follow(decider: Decider<Directive>): this {
    this.directive = this.world.when(decider, { type: 'agent', id: this.sessionKey });
    return this;
  }
}
