import { expect } from 'vitest';
import { decide, type Context, type Decider } from '../../src/tree/decision.js';
import { delegate, type BatchOrder } from '../../src/batches/delegate.js';
import { FORMAT_REVISION } from '../../src/events/revisions.js';
import { receiveMessage } from '../../src/sessions/messages.js';
import { createSession, type SessionRequest } from '../../src/sessions/sessions.js';
import { spawn } from '../../src/spawning/spawn.js';
import type { SpawnFacts, SpawnOrder } from '../../src/spawning/spawnOrder.js';
import { eventDefinitions, type Event, type EventType } from '../../src/events/event.js';
import { Refusal } from '../../src/refusal.js';
import type { Settings } from '../../src/settings.js';
import type { Item } from '../../src/announcements/item.js';
import type { Run } from '../../src/runs/run.js';
import { Tree } from '../../src/tree/tree.js';
import { later } from '../../src/time.js';
import { isTranscriptEvent, Transcript } from '../../src/transcript/transcript.js';
import type { Actor, Route } from '../../src/values.js';
import { settingsWith, type SettingsChanges } from './settings.js';
import { Worker } from './worker.js';

export const ROOT = 'agent:main:main';
const CALLER: Actor = { type: 'key', id: 'tester' };

export const FACTS: SpawnFacts = {
  catalog: ['read', 'exec', 'message', 'sessions_spawn', 'sessions_yield', 'delegate_task'].map((name) => ({
    name,
    source: 'builtin',
  })),
  byModel: false,
  permittedAgents: null,
  warnings: [],
};

export const order = (changes: Partial<SpawnOrder> = {}): SpawnOrder => ({
  origin: 'spawn',
  task: 'count the files',
  ...changes,
});

export const batch = (size: number, changes: Partial<BatchOrder> = {}): BatchOrder => ({
  tasks: Array.from({ length: size }, (_, index) => order({ origin: 'delegate', task: `task ${index}` })),
  announce: 'batch',
  call: null,
  ...changes,
});

export const sessionRequest = (changes: Partial<SessionRequest> = {}): SessionRequest => ({
  sessionId: 'root',
  kind: 'external',
  agentId: 'main',
  model: null,
  instructions: null,
  metadata: {},
  route: null,
  budget: null,
  fanOut: null,
  callerTools: [],
  ...changes,
});

type RunRef = Pick<Run, 'id'>;

/** One tree, its log and a clock. Its helpers set the scene, `when` gives a command, and `emitted` is what came of it. */
export class World {
  readonly tree = new Tree(ROOT);
  /** Lower it to act as if a pod of an older release were alive. */
  writableRevision = FORMAT_REVISION;
  spawningPaused = false;
  readonly log: Event[] = [];
  now = '2030-01-01T00:00:00.000Z';
  /** The event types of the last command. */
  emitted: EventType[] = [];

  constructor(public settings: Settings) {}

  when<Result>(decider: Decider<Result>, actor = CALLER): Result {
    const { events, result } = this.decide(decider, actor);
    for (const { type, data } of events) {
      // As it is stored, where an `undefined` is a missing key.
      eventDefinitions[type].schema.parse(JSON.parse(JSON.stringify(data)));
    }
    this.log.push(...events);
    this.emitted = events.map(({ type }) => type);
    return result;
  }

  /** The refusal of a command, as `code: message`. */
  refusal(decider: Decider<unknown>): string {
    try {
      this.when(decider);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      expect(this.tree.seq).toBe(this.log.length);
      return `${error.code}: ${error.message}`;
    }
    throw new Error('the command was accepted');
  }

  protected decide<Result>(decider: Decider<Result>, actor: Actor) {
    return decide(this.tree, this.context(actor), decider);
  }

  /** Ids depend only on the place in the log, so a command that is run again gets the same ones. */
  protected context(actor: Actor): Context {
    let count = 0;
    return {
      now: this.now,
      actor,
      settings: this.settings,
      canWrite: (revision) => revision <= this.writableRevision,
      isSpawningPaused: () => this.spawningPaused,
      newId: () => `id-${this.log.length}-${count++}`,
    };
  }

  pass(seconds: number): void {
    this.now = later(this.now, seconds * 1000);
  }

  spawn(changes: Partial<SpawnOrder> = {}, requesterKey = ROOT): Run {
    return this.when((d) => spawn(d, requesterKey, order(changes), FACTS));
  }

  delegate(size: number, changes: Partial<BatchOrder> = {}): Run[] {
    return this.when((d) => delegate(d, ROOT, batch(size, changes), FACTS)).runs;
  }

  send(text: string, sessionKey = ROOT, route: Route | null = null): Run {
    return this.run({ id: this.when((d) => receiveMessage(d, sessionKey, text, route)).runId! });
  }

  claim({ id }: RunRef): Worker {
    return new Worker(this, id);
  }

  /** A new child in its first model call. */
  start(changes: Partial<SpawnOrder> = {}, requesterKey = ROOT): Worker {
    return this.claim(this.spawn(changes, requesterKey));
  }

  run({ id }: RunRef): Run {
    return this.tree.get('run', id);
  }

  session(key = ROOT) {
    return this.tree.get('session', key);
  }

  /** The top-level session's turn in progress. */
  get turn(): Run | null {
    return this.tree.activeRun(this.tree.root);
  }

  events<Type extends EventType>(type: Type): Event<Type>[] {
    return this.log.filter((event) => event.type === type) as Event<Type>[];
  }

  announcements(sessionKey = ROOT): Item<'announcement'>[] {
    return this.events('announce.recorded')
      .map(({ data }) => this.tree.get('item', data.announcementId) as Item<'announcement'>)
      .filter((item) => item.sessionKey === sessionKey);
  }

  replies() {
    return this.events('reply.recorded').map(({ data: { text, route } }) => ({ text, route }));
  }

  transcript(sessionKey: string, through = Infinity): Transcript {
    const { fork } = this.session(sessionKey).spec;
    const transcript = fork ? this.transcript(fork.sessionKey, fork.throughSeq) : new Transcript();
    for (const event of this.log) {
      if (event.sessionKey === sessionKey && event.seq <= through && isTranscriptEvent(event)) transcript.apply(event);
    }
    return transcript;
  }

  /** The text of each message that a session's model sees. */
  texts(sessionKey: string, through?: number): string[] {
    return this.transcript(sessionKey, through)
      .messages()
      .map(({ text }) => text);
  }
}

/** A tree with only its top-level session, which is external unless said otherwise. */
export function given(settings: SettingsChanges = {}, session: Partial<SessionRequest> = {}): World {
  const world = new World(settingsWith(settings));
  world.when((d) => createSession(d, sessionRequest(session)));
  return world;
}

export const givenHosted = (settings: SettingsChanges = {}, session: Partial<SessionRequest> = {}): World =>
  given(settings, { kind: 'hosted', ...session });
