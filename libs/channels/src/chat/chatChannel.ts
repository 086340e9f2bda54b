import { createHash, randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import pRetry from 'p-retry';
import { channelSecret } from '#config/channels';
import type { ChatConfig } from '#config/schema/chat';
import type { StoredFile } from '#domain/files/file';
import { quote } from '#domain/text/quote';
import { threadsUnavailable } from '#domain/threads/threads';
import type { Route } from '#domain/values';
import { REDACTED } from '#domain/text/redact';
import { MessageRejected, RateLimited, type Channel, type OutboundMessage, type Post } from '../channel.js';
import type { Bot, ChatService, IncomingFile, Listener, OutgoingFile, Place, Sending } from './bot.js';
import { chatContent } from './chatContent.js';
import { CHAT_SERVICES, loadBot } from './services.js';
import { splitMarkdown, splitText } from './splitText.js';

/** A text that would take more messages goes as its first one and a file. */
const MAX_PIECES = 8;
const OPEN_THREAD_MS = 20_000;

type Part = (bot: Bot, sending: Sending) => Promise<void>;

const keyOf = (id: string, part: number | string): string =>
  createHash('sha256').update(`${id} ${part}`).digest('hex').slice(0, 25);

function placeOf({ to, threadId }: Route): Place {
  if (!to) throw new MessageRejected("route.to must be the chat's id", { isFinal: true });
  return { chatId: to, threadId };
}

/** A bot on a chat service, as a channel. What is the same on every service is here. */
export class ChatChannel implements Channel {
  readonly isOrdered = true;
  private readonly service: ChatService;
  private bot: Promise<Bot> | undefined;

  constructor(
    readonly name: string,
    readonly config: ChatConfig,
  ) {
    this.service = CHAT_SERVICES[config.type];
  }

  listen(listener: Listener, signal: AbortSignal): Promise<void> {
    return this.withBot((bot) => bot.listen(this.redacting(listener), signal));
  }

  async deliver(message: OutboundMessage, signal: AbortSignal, post: Post): Promise<void> {
    const place = placeOf(message.route);
    const parts = this.partsOf(message, post);
    for (const [index, part] of parts.entries()) {
      if (index < post.partsSent) continue;
      const sending = { place, key: keyOf(message.id, index), signal };
      await post.atPace(this.service.paceIn(place.chatId), () => this.withBot((bot) => part(bot, sending)));
      if (index + 1 < parts.length) await post.recordProgress(index + 1);
    }
  }

  async openThread(route: Route, title: string): Promise<string> {
    const signal = AbortSignal.timeout(OPEN_THREAD_MS);
    const key = keyOf(randomUUID(), 0);
    const name = title.replace(/\s+/g, ' ').trim() || 'Sub-agent';
    try {
      return await pRetry(() => this.withBot((bot) => bot.openThread(name, { place: placeOf(route), key, signal })), {
        minTimeout: 0,
        shouldRetry: ({ error }) =>
          error instanceof RateLimited && sleep(error.retryAfterMs, true, { signal }).catch(() => false),
      });
    } catch (error) {
      throw threadsUnavailable(`no thread could be opened (${(error as Error).message})`);
    }
  }

  /** The same message always has the same parts, so that an attempt can go on from another's. */
  private partsOf(message: OutboundMessage, post: Post): Part[] {
    const { text, files } = chatContent(message, this.service);
    const { rendersMarkdown, maxTextLength } = this.service;
    const pieces = (rendersMarkdown ? splitMarkdown : splitText)(text, maxTextLength);
    const texts = pieces.map(
      (piece): Part =>
        (bot, sending) =>
          bot.sendText(piece, sending),
    );
    const attached = files.map((file) => this.filePart(file, () => post.readFile(file.sha256)));
    if (texts.length <= MAX_PIECES) return [...texts, ...attached];

    const whole = Buffer.from(text);
    const asFile = { name: `${message.type}.txt`, mediaType: 'text/plain', size: whole.length };
    return [...texts.slice(0, 1), this.filePart(asFile, () => Promise.resolve(whole)), ...attached];
  }

  /** People are told of a file that the service will not take, and the rest of the message goes on. */
  private filePart(
    { name, mediaType, size }: Pick<StoredFile, 'name' | 'mediaType' | 'size'>,
    read: () => Promise<OutgoingFile['bytes']>,
  ): Part {
    const { name: service, maxFileBytes } = this.service;
    return async (bot, sending) => {
      const tell = (why: string): Promise<void> =>
        bot.sendText(`The file ${quote(name, 200)} could not be sent: ${why}.`, {
          ...sending,
          key: keyOf(sending.key, 'note'),
        });
      if (size > maxFileBytes) return tell(`it has ${size} bytes, and ${service} takes ${maxFileBytes}`);
      await bot.sendFile({ name, mediaType, bytes: await read() }, sending).catch((error: unknown) => {
        if (!(error instanceof MessageRejected)) throw error;
        return tell(this.withoutSecret(error.message));
      });
    };
  }

  private async withBot<Result>(use: (bot: Bot) => Promise<Result>): Promise<Result> {
    try {
      return await use(await (this.bot ??= loadBot(this.config)));
    } catch (error) {
      throw this.redacted(error);
    }
  }

  /** Warnings and the errors of downloads do not leave a bot through `withBot`. */
  private redacting(listener: Listener): Listener {
    const fileOf = (file: IncomingFile): IncomingFile => ({
      ...file,
      open: (signal) => this.withBot(() => file.open(signal)),
    });
    return {
      allows: (senderId) => listener.allows(senderId),
      hear: (message) => listener.hear({ ...message, files: message.files.map(fileOf) }),
      loadCursors: () => listener.loadCursors(),
      saveCursor: (name, position) => listener.saveCursor(name, position),
      onConnected: () => listener.onConnected(),
      warn: (error) => listener.warn(this.redacted(error)),
    };
  }

  /** A service or a proxy may quote the request in its answer. */
  private redacted(error: unknown): unknown {
    if (error instanceof Error && error.message.includes(channelSecret(this.config))) {
      error.stack = error.message = this.withoutSecret(error.message);
    }
    return error;
  }

  private withoutSecret(text: string): string {
    return text.replaceAll(channelSecret(this.config), REDACTED);
  }
}
