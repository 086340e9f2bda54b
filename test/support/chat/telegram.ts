import { EventEmitter } from 'node:events';
import type { Json } from '../rest.js';
import { longPoll, serve, withFault, type Answer, type Call, type ChatWorld, type Post } from './standIn.js';

const TOKEN = '4242:telegram-secret-token';
const ME = { id: 4242, is_bot: true, first_name: 'Bot', username: 'team_bot' };
const IDS = { alice: '7', bob: '8', stranger: '666' };

const ok = (result: unknown): Answer => [200, { ok: true, result }];
const failure = (code: number, description: string, parameters?: object): Answer => [
  code,
  { ok: false, error_code: code, description, parameters },
];

export interface Telegram extends ChatWorld {
  /** Adds a message of Alice's with these fields. */
  push(chatId: string, fields: object): void;
  /** Keeps a file, and returns its `file_id`. */
  store(content: string): string;
  /** How many of the next polls are answered with 409. */
  conflicts: number;
  /** The updates that no poll has confirmed yet. */
  unconfirmed(): Json[];
  topicNames(): string[];
}

export async function startTelegram(): Promise<Telegram> {
  let updates: Json[] = [];
  let serial = 100;
  const news = new EventEmitter();
  const files = new Map<string, string>();
  const posts: (Post & { chatId: string })[] = [];
  /** The message that made each topic. */
  const topics = new Map<number, Json>();

  function newTopic(from: object, name: string): number {
    topics.set(++serial, { message_id: serial, from, forum_topic_created: { name } });
    return serial;
  }

  async function getUpdates({ body: { offset = 0, timeout, limit }, signal }: Call): Promise<Answer> {
    if (world.conflicts-- > 0) return failure(409, 'Conflict: terminated by other getUpdates request');
    updates = updates.filter((update) => update.update_id >= offset);
    if (updates.length === 0 && timeout) await longPoll(news, timeout * 1000, signal);
    return ok(updates.slice(0, limit));
  }

  function send({
    chat_id: chatId,
    message_thread_id: topic,
    text = '',
    entities = [],
    ...body
  }: Json): Promise<Answer> {
    const refusals = {
      'rate limit': failure(429, 'Too Many Requests: retry after 1', { retry_after: 1 }),
      refusal: failure(403, 'Forbidden: not enough rights to send text messages to the chat'),
    };
    return withFault(world.faults.get(chatId)?.shift(), refusals, () => {
      if (topic && !topics.has(Number(topic))) return failure(400, 'Bad Request: message thread not found');
      if (text.length > 4096) return failure(400, 'Bad Request: message is too long');
      if (body.parse_mode) return failure(400, "Bad Request: can't parse entities");
      const file = body.document && body[body.document.replace('attach://', '')];
      if (file?.content === '') return failure(400, 'Bad Request: file must be non-empty');
      const isCode = (at: number) => entities.some(({ offset, length }: Json) => offset <= at && at < offset + length);
      const pings = [...text.matchAll(/@\w+/g)].some(({ index }) => !isCode(index));
      posts.push({ chatId, threadId: topic && String(topic), text, file, pings });
      return ok({ message_id: ++serial });
    });
  }

  const server = await serve((call) => {
    const [, isFile, token, name = ''] = /^\/(file\/)?bot([^/]*)\/(.*)/.exec(call.path) ?? [];
    const { body } = call;
    if (token !== TOKEN) return failure(401, 'Unauthorized');
    if (isFile) return files.has(name) ? [200, Buffer.from(files.get(name)!)] : failure(404, 'Not Found');
    if (name === 'getMe') return ok(ME);
    if (name === 'getUpdates') return getUpdates(call);
    if (name === 'getFile') return ok({ file_path: body.file_id });
    if (name === 'sendMessage' || name === 'sendDocument') return send(body);
    if (name !== 'createForumTopic') return failure(404, 'Not Found');
    if (!body.chat_id.startsWith('-')) return failure(400, 'Bad Request: the chat is not a forum');
    return ok({ message_thread_id: newTopic(ME, body.name) });
  });

  const world: Telegram = {
    config: { type: 'telegram', botToken: TOKEN, apiRoot: server.url },
    secret: TOKEN,
    ids: IDS,
    ping: '@alice_smith',
    dropsRepeats: false,
    faults: new Map(),
    conflicts: 0,
    unconfirmed: () => updates,
    topicNames: () => [...topics.values()].map((topic) => topic.forum_topic_created.name),
    newChat: async (kind) => (kind ? IDS.alice : `-100${++serial}`),
    newThread: async () => String(newTopic({ id: 7 }, 'Ours')),
    store: (content) => (files.set(`documents/${++serial}`, content), `documents/${serial}`),
    push(chatId, fields) {
      const chat = { id: Number(chatId), type: chatId.startsWith('-') ? 'supergroup' : 'private' };
      const from = { id: 7, is_bot: false, first_name: 'alice' };
      updates.push({ update_id: ++serial, message: { message_id: serial, chat, from, ...fields } });
      news.emit('news');
    },
    async write({ chatId, threadId }, words, { from = 'alice', mention, file } = {}) {
      const text = mention ? `@${ME.username} ${words}` : words;
      const topic = Number(threadId);
      world.push(chatId, {
        from: { id: Number(IDS[from]), is_bot: false, first_name: from },
        ...(file
          ? { caption: text, document: { file_id: world.store(file.content), file_name: file.name } }
          : { text }),
        ...(threadId && { message_thread_id: topic, is_topic_message: true, reply_to_message: topics.get(topic) }),
      });
    },
    posts: async (chatId) => posts.filter((post) => post.chatId === chatId),
    close: server.close,
  };
  return world;
}
