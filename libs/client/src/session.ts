import type { Announcement, Reply } from '#contracts/feeds';
import type { CreateSessionAnswer, MessageAnswer } from '#contracts/sessions';
import type { DelegatedTask } from '#contracts/spawning';
import type { StoredEvent } from '#domain/events/event';
import { backOff } from './backoff.js';
import { hasCode } from './errors.js';
import { followEvents, type EventOptions } from './events.js';
import { followFeed, type FeedOptions } from './feeds.js';
import { batchHandle, childHandle, type Batch, type Child, type Requester } from './handles.js';
import type { CompletedRun } from './outcome.js';
import type { Abortable, Answer, Body, CallOptions } from './request.js';
import { Runs } from './runs.js';
import { toJsonSchema, type Schema } from './schema.js';
import { declareTools, ToolServer, type Tools } from './tools.js';
import type { Transport } from './transport.js';

interface TaskOptions<Output> extends CallOptions {
  /** The final reply must be JSON that fits this. */
  output?: Schema<Output>;
}

export type SpawnOptions<Output> = Omit<Body<'spawn'>, 'task' | 'outputSchema'> & TaskOptions<Output>;
export type DelegateOptions<Output> = Omit<Body<'delegate'>, 'goal' | 'tasks' | 'outputSchema'> & TaskOptions<Output>;
export type UpdateOptions<Inputs> = Omit<Body<'updateSession'>, 'tools'> & Abortable & { tools?: Tools<Inputs> };
export type Task = string | Omit<DelegatedTask, 'outputSchema'>;

/** A session, as its owner sees it. While any of its methods waits, its tools are served. */
export class SessionHandle {
  readonly key: string;
  readonly id: string;
  /** Names the settings that have no effect, as when it existed already with others. `update` changes those. */
  readonly warnings: readonly string[];
  private readonly requester: Requester;
  /** By id: the key may pass to another tree once this one is closed. */
  private readonly params: { key: string };

  constructor(transport: Transport, { sessionKey, sessionId, warnings = [] }: CreateSessionAnswer, tools: Tools) {
    this.key = sessionKey;
    this.id = sessionId;
    this.warnings = warnings;
    this.params = { key: sessionId };
    const server = new ToolServer(transport, sessionId, tools);
    this.requester = { key: sessionId, transport, runs: new Runs(transport), tools: server };
  }

  /** Spawns a sub-agent, once the child limit has room, and waits for it. Throws a `RunError` unless it completed. */
  run<Output = unknown>(task: string, options: SpawnOptions<Output> = {}): Promise<CompletedRun<Output>> {
    return this.requester.tools.serveDuring(options.signal, async (signal) => {
      for (let retry = 0; ; retry++) {
        try {
          // The result is handed back here, so by default it does not pile up in the inbox too.
          const child = await this.spawn(task, { announce: false, ...options, signal });
          return await child.result({ signal });
        } catch (error) {
          if (!hasCode(error, 'child_limit')) throw error;
          await backOff(retry, error, signal);
        }
      }
    });
  }

  /** Starts a sub-agent. Its result goes to the inbox, unless `announce` is false. */
  async spawn<Output = unknown>(task: string, options: SpawnOptions<Output> = {}): Promise<Child<Output>> {
    const { output, signal, idempotencyKey, ...fields } = options;
    const body = { ...fields, task, ...(output && { outputSchema: toJsonSchema(output) }) };
    const input = { params: this.params, body, signal, idempotencyKey };
    return childHandle(this.requester, await this.requester.transport.call('spawn', input), output);
  }

  /** Starts a batch, whole or not at all. The options apply to each task. A wide one needs a session with `fanOut`. */
  async delegate<Output = unknown>(
    tasks: readonly Task[],
    options: DelegateOptions<Output> = {},
  ): Promise<Batch<Output>> {
    const { output, signal, idempotencyKey, ...fields } = options;
    const goals = tasks.map((task) => (typeof task === 'string' ? { goal: task } : task));
    const body = { ...fields, tasks: goals, ...(output && { outputSchema: toJsonSchema(output) }) };
    const input = { params: this.params, body, signal, idempotencyKey };
    return batchHandle(this.requester, await this.requester.transport.call('delegate', input), output);
  }

  /** Changes its settings, for the runs that start from now on. Tools that it drops are still served, for older runs. */
  update<Inputs>({ signal, ...changes }: UpdateOptions<Inputs>): Promise<Answer<'updateSession'>> {
    const tools = changes.tools as Tools | undefined;
    if (tools) this.requester.tools.add(tools);
    const body = { ...changes, tools: tools && declareTools(tools) };
    return this.requester.transport.call('updateSession', { params: this.params, body, signal });
  }

  /** Creates, changes or resumes a schedule. Its results come to the inbox. */
  schedule(name: string, body: Body<'setSchedule'>, { signal }: Abortable = {}): Promise<Answer<'setSchedule'>> {
    return this.requester.transport.call('setSchedule', { params: { ...this.params, name }, body, signal });
  }

  async schedules({ signal }: Abortable = {}): Promise<Answer<'getSchedule'>[]> {
    return (await this.requester.transport.call('listSchedules', { params: this.params, signal })).schedules;
  }

  unschedule(name: string, { signal }: Abortable = {}): Promise<Answer<'deleteSchedule'>> {
    return this.requester.transport.call('deleteSchedule', { params: { ...this.params, name }, signal });
  }

  /** A message for a hosted session, which answers in `replies`, or a slash command, whose answer is `text`. */
  send(text: string, options: Omit<Body<'sendMessage'>, 'text'> & CallOptions = {}): Promise<MessageAnswer> {
    const { signal, idempotencyKey, ...fields } = options;
    const input = { params: this.params, body: { ...fields, text }, signal, idempotencyKey };
    return this.requester.transport.call('sendMessage', input);
  }

  replies({ after, signal }: FeedOptions = {}): AsyncGenerator<Reply, void> {
    const { transport, tools } = this.requester;
    return tools.serveWhileIterating(signal, (held) =>
      followFeed(transport, 'readReplies', (page) => page.replies, this.id, { after, signal: held }),
    );
  }

  /** The inbox. Reading changes nothing: `ack` what you have dealt with. */
  announcements({ after, signal }: FeedOptions = {}): AsyncGenerator<Announcement, void> {
    const { transport, tools } = this.requester;
    return tools.serveWhileIterating(signal, (held) =>
      followFeed(transport, 'readAnnouncements', (page) => page.announcements, this.id, { after, signal: held }),
    );
  }

  ack(id: string, options: CallOptions = {}): Promise<Answer<'ackAnnouncement'>> {
    return this.requester.transport.call('ackAnnouncement', { ...options, params: { ...this.params, id } });
  }

  events(options: EventOptions = {}): AsyncGenerator<StoredEvent, void> {
    const { transport, tools } = this.requester;
    return tools.serveWhileIterating(options.signal, (signal) =>
      followEvents(transport, this.id, { ...options, signal }),
    );
  }

  /** Serves its tools until the signal aborts, for a program that waits for nothing else. */
  serveTools({ signal }: Abortable = {}): Promise<void> {
    return this.requester.tools.serveDuring(signal, async (held) => {
      if (!held.aborted) await new Promise((resolve) => held.addEventListener('abort', resolve, { once: true }));
      if (!signal?.aborted) held.throwIfAborted();
    });
  }

  /** Stops its turn and every run below it. */
  stop(options: CallOptions = {}): Promise<Answer<'stopSession'>> {
    return this.requester.transport.call('stopSession', { ...options, params: this.params });
  }

  /** Stops it and frees its name. Its runs stay readable by id. */
  close(options: CallOptions = {}): Promise<Answer<'closeSession'>> {
    return this.requester.transport.call('closeSession', { ...options, params: this.params });
  }

  /** Stops it and removes all its words, for good. They go in the background: a repeat says whether that is `complete`. */
  erase({ signal }: Abortable = {}): Promise<Answer<'eraseSession'>> {
    return this.requester.transport.call('eraseSession', { params: this.params, signal });
  }

  /** Keeps it from being erased, by request or by age. Needs an admin key. */
  placeLegalHold(reason: string, { signal }: Abortable = {}): Promise<Answer<'placeLegalHold'>> {
    return this.requester.transport.call('placeLegalHold', { params: this.params, body: { reason }, signal });
  }

  releaseLegalHold({ signal }: Abortable = {}): Promise<Answer<'releaseLegalHold'>> {
    return this.requester.transport.call('releaseLegalHold', { params: this.params, signal });
  }
}
