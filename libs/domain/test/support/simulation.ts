import { expect } from 'vitest';
import { isKind } from '../../src/announcements/item.js';
import { delegate } from '../../src/batches/delegate.js';
import { answerApproval, answerToolCall, expireQuestionIfDue } from '../../src/questions/questions.js';
import { Fenced, Refusal } from '../../src/refusal.js';
import { holds, markStalling } from '../../src/runs/claim.js';
import { pauseRun, resumeRun, steerRun, stopRuns } from '../../src/runs/control.js';
import { checkRunDeadlines } from '../../src/runs/deadlines.js';
import { handOver } from '../../src/runs/recovery.js';
import { hasEnded, isDue, type Run } from '../../src/runs/run.js';
import { receiveMessage } from '../../src/sessions/messages.js';
import { archiveIfDue } from '../../src/sessions/archive.js';
import { endSession, stopSession } from '../../src/sessions/sessions.js';
import { rerun } from '../../src/spawning/rerun.js';
import { spawn } from '../../src/spawning/spawn.js';
import type { SpawnOrder } from '../../src/spawning/spawnOrder.js';
import { recordProcessNotice } from '../../src/steps/steps.js';
import { yieldTurn } from '../../src/steps/toolCalls.js';
import { bindThread, expireBindingIfDue } from '../../src/threads/threads.js';
import type { Decision } from '../../src/tree/decision.js';
import { EVERYONE } from '../../src/tree/tree.js';
import type { StoredWorld } from './storedWorld.js';
import { askingApproval, askingCaller, delegating, spawning, STALL, Worker } from './worker.js';
import { batch, FACTS, order, ROOT, type World } from './world.js';

/** Turns a list of numbers into choices. A zero, or a list that has run out, takes the first option. */
export class Dice {
  constructor(private readonly rolls: number[]) {}

  pick<Option>(options: readonly Option[]): Option {
    if (options.length === 0) throw new NothingToPick();
    return options[(this.rolls.shift() ?? 0) % options.length]!;
  }

  oneIn(sides: number): boolean {
    return (this.rolls.shift() ?? 0) % sides === sides - 1;
  }
}

class NothingToPick extends Error {}

const THREADS = ['t1', 't2'].map((threadId) => ({ channel: 'hook', threadId }));
const REPLIES = [
  ['sessions_spawn'],
  ['sessions_spawn', 'sessions_yield'],
  ['delegate_task'],
  ['delegate_task', 'exec'],
  ['sessions_yield', 'read'],
  ['exec'],
  ['weather', 'dangerous', 'read'],
  ['dangerous', 'weather'],
];

function anyOrder(dice: Dice): SpawnOrder {
  return order({
    ...dice.pick<Partial<SpawnOrder>>([
      {},
      {},
      { fork: true },
      { announce: false },
      { maxIterations: 1 },
      { budget: { tokens: 300 } },
      { budget: { runs: 1 } },
      { outputSchema: { type: 'number' } },
      { runtime: 'acp', agentId: 'codex' },
      { thread: { route: THREADS[0]!, mode: 'session' } },
      { thread: { route: THREADS[1]!, mode: 'run' } },
    ]),
    cleanup: dice.oneIn(5) ? 'delete' : 'keep',
  });
}

const anyBatch = (dice: Dice) =>
  batch(dice.pick([2, 1, 3]), { announce: dice.pick(['batch', 'batch', 'each', 'none'] as const) });

/** Workers, models, callers and the clock, acting on one tree. */
export class Simulation {
  private readonly workers: Worker[] = [];

  constructor(readonly world: StoredWorld) {}

  /** A refusal is an outcome like any other. */
  play(move: Move, dice: Dice): void {
    try {
      MOVES[move](this, dice);
    } catch (error) {
      if (!(error instanceof Refusal || error instanceof NothingToPick)) throw error;
    }
  }

  get runs(): Run[] {
    return this.world.events('run.spawned').map(({ runId }) => this.world.run({ id: runId! }));
  }

  get children(): Run[] {
    return this.runs.filter(({ spec }) => spec.depth > 0);
  }

  get unfinished(): Run[] {
    return this.world.tree.unfinishedRuns(EVERYONE);
  }

  get owners(): Worker[] {
    return this.workers.filter((worker) => holds(worker.run, worker.claim));
  }

  get fenced(): Worker[] {
    return this.workers.filter((worker) => !holds(worker.run, worker.claim));
  }

  /** Mostly one that has not ended. */
  target(dice: Dice): Run {
    return dice.pick(dice.oneIn(6) ? this.children : this.children.filter((run) => !hasEnded(run)));
  }

  /** Claims a due run, or does what some worker was told to do next. */
  work(dice: Dice): void {
    const next = dice.pick([...this.owners, ...this.unfinished.filter(isDue)]);
    if (!(next instanceof Worker)) this.workers.push(this.world.claim(next));
    else if (next.directive.do === 'open-worktree') next.openWorktree();
    else if (next.directive.do === 'close-worktree') next.closeWorktree();
    else if (next.directive.do === 'call-model') reply(next, dice);
    else runTool(next, dice);
  }

  /** Lets every model finish, every pause end and every question be answered. It does not touch the clock. */
  settle(): void {
    for (let moves = 0; moves < 5000; moves++) {
      const before = this.world.tree.seq;
      for (const { id, status } of this.unfinished) if (status === 'paused') this.world.when((d) => resumeRun(d, id));
      for (const move of ['answer', 'work'] as const) this.play(move, new Dice([]));
      if (this.world.tree.seq === before) return;
    }
  }
}

function reply(worker: Worker, dice: Dice): void {
  const { outputSchema, runtime, role } = worker.run.spec;
  const callsTools = runtime.type === 'native' && dice.pick([false, true, role !== 'leaf', role !== 'leaf']);
  if (callsTools) worker.call(dice.pick(REPLIES));
  else {
    const outputCheck = outputSchema && dice.pick([{ value: 1 }, { problem: 'not a number' }]);
    worker.say(dice.oneIn(5) ? 'NO_REPLY' : 'done', { outputCheck });
  }
}

function runTool(worker: Worker, dice: Dice): void {
  const { name, index, state: asHandedOut } = worker.openCall;
  expect(asHandedOut.is, 'a worker was given a call that had started').toBe('pending');
  const { state } = worker.run.calls.find((call) => call.index === index)!;
  if (name === 'sessions_spawn') worker.apply(spawning(anyOrder(dice), FACTS));
  else if (name === 'delegate_task') worker.apply(delegating(anyBatch(dice), FACTS));
  else if (name === 'sessions_yield') worker.apply(yieldTurn);
  else if (name === 'weather') worker.apply(askingCaller);
  else if (name === 'read' || state.is !== 'pending') worker.finishTool();
  else if (name === 'dangerous' && !state.granted) worker.apply(askingApproval);
  else worker.startTool();
}

/** A command whose choices are made first, because a decider is run more than once. */
const command =
  <Args extends unknown[] | []>(
    decider: (d: Decision, ...args: Args) => unknown,
    choose: (sim: Simulation, dice: Dice) => Args,
  ) =>
  (sim: Simulation, dice: Dice): void => {
    const args = choose(sim, dice);
    sim.world.when((d) => decider(d, ...args));
  };

const anySession = (sim: Simulation, dice: Dice): string => (dice.oneIn(2) ? sim.target(dice).sessionKey : ROOT);

function fireTimers(world: World, runs: Run[]): void {
  for (const { id, sessionKey, openItems } of runs) {
    for (const itemId of openItems) world.when((d) => expireQuestionIfDue(d, itemId));
    world.when((d) => checkRunDeadlines(d, id));
    world.when((d) => archiveIfDue(d, sessionKey));
    const { bindingId } = world.session(sessionKey);
    if (bindingId) world.when((d) => expireBindingIfDue(d, bindingId));
  }
}

const MOVES = {
  work: (sim, dice) => sim.work(dice),
  spawn: command(spawn, (sim, dice) => [anySession(sim, dice), anyOrder(dice), FACTS]),
  delegate: command(delegate, (sim, dice) => [anySession(sim, dice), anyBatch(dice), FACTS]),
  message: command(receiveMessage, (_, dice) => [ROOT, 'hello', dice.pick([null, ...THREADS])]),
  followUp: command(receiveMessage, (sim, dice) => [
    dice.pick(sim.children).sessionKey,
    `more ${sim.world.tree.seq}`,
    null,
  ]),
  rerun: command(rerun, (sim, dice) => {
    const { id, seq } = dice.pick(sim.children);
    return [{ runId: id, atSeq: dice.pick(sim.world.log.slice(seq - 1)).seq }];
  }),
  steer: command(steerRun, (sim, dice) => [sim.target(dice).id, `steer ${sim.world.tree.seq}`]),
  stop: command(stopRuns, (sim, dice) => [[sim.target(dice).id], dice.oneIn(3)]),
  pause: command(pauseRun, (sim, dice) => [sim.target(dice).id]),
  resume: command(resumeRun, (sim, dice) => [
    dice.pick(sim.unfinished.filter((run) => run.pausedAt ?? run.pauseRequested)).id,
  ]),
  stopSession: command(stopSession, (sim, dice) => [anySession(sim, dice)]),
  endSession: command(endSession, (sim, dice) => [
    anySession(sim, dice),
    dice.pick(['reset', 'reset', 'reset', 'closed'] as const),
  ]),
  focus: command(bindThread, (sim, dice) => [sim.target(dice).sessionKey, dice.pick(THREADS)]),
  stall: command(markStalling, (sim, dice) => [dice.pick(sim.owners).claim, STALL]),
  handOver: command(handOver, (sim, dice) => [dice.pick(sim.owners).claim]),
  processNotice: command(recordProcessNotice, (sim, dice) => [dice.pick(sim.owners).claim, 'exited']),
  crash: (sim, dice) => dice.pick(sim.owners).crash(),
  fail: (sim, dice) => dice.pick(sim.owners.filter(({ directive }) => directive.do === 'call-model')).fail(),
  lateWrite: (sim, dice) => {
    const worker = dice.pick(sim.fenced);
    expect(() => worker.fail()).toThrow(Fenced);
  },
  answer: ({ world, unfinished }, dice) => {
    const item = world.tree.get('item', dice.pick(unfinished.flatMap((run) => run.openItems)));
    const no = dice.oneIn(3);
    world.when((d) =>
      isKind(item, 'approval') ? answerApproval(d, item.id, !no, null) : answerToolCall(d, item.id, 'rain', no),
    );
  },
  time: ({ world, runs }, dice) => {
    world.pass(dice.pick([1, 30, 130, 700, 90_000]));
    fireTimers(world, runs);
  },
  otherPod: ({ world }) => world.forget(),
} satisfies Record<string, (sim: Simulation, dice: Dice) => unknown>;

export type Move = keyof typeof MOVES;

const WEIGHTS: Partial<Record<Move, number>> = {
  work: 100,
  otherPod: 20,
  spawn: 8,
  message: 6,
  steer: 4,
  answer: 4,
  followUp: 4,
  delegate: 3,
  stop: 3,
  crash: 3,
  resume: 2,
};

/** Each move, as many times as it is likely. */
export const MOVE_DECK = (Object.keys(MOVES) as Move[]).flatMap((move) => Array<Move>(WEIGHTS[move] ?? 1).fill(move));
