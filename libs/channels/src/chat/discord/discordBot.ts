import { DiscordAPIError, HTTPError, RateLimitError, REST, type RawFile, type RESTOptions } from '@discordjs/rest';
import { ChannelType, MessageFlags, Routes, type APIChannel } from 'discord-api-types/v10';
import type { DiscordConfig } from '#config/schema/chat';
import { shorten } from '#domain/text/quote';
import { MessageRejected } from '../../channel.js';
import type { Bot, Listener, OutgoingFile, Sending } from '../bot.js';
import { createFetch, refusalOf, unreachable } from '../http.js';
import { DiscordGateway } from './discordGateway.js';

const MAX_THREAD_NAME = 100;
const NO_PINGS = { allowed_mentions: { parse: [] } };

function errorOf(error: unknown, signal: AbortSignal): Error {
  if (error instanceof RateLimitError) return refusalOf('Discord', 429, '', error.retryAfter);
  const isAnswer = error instanceof DiscordAPIError || error instanceof HTTPError;
  return isAnswer ? refusalOf('Discord', error.status, error.message) : unreachable('Discord', error, signal);
}

/** An id goes into a URL, and a route's is whatever a caller wrote. */
function snowflake(id: string): string {
  if (/^\d+$/.test(id)) return id;
  throw new MessageRejected("a Discord channel's id is a number", { isFinal: true });
}

/** A bot user. A thread is a channel of its own, whose parent is the chat. */
export class DiscordBot implements Bot {
  private readonly fetchUntil = createFetch();
  private readonly sender: REST;

  constructor(private readonly config: DiscordConfig) {
    // The queue does the waiting and the retries of what is sent. Its deadline comes with each call.
    this.sender = this.newClient({ retries: 0, rejectOnRateLimit: () => true, timeout: 300_000 });
  }

  async listen(listener: Listener, signal: AbortSignal): Promise<void> {
    const rest = this.newClient({}).setToken(this.config.token);
    try {
      await new DiscordGateway(rest, this.config, listener, this.fetchUntil).run(signal);
    } finally {
      rest.clearHashSweeper();
      rest.clearHandlerSweeper();
    }
  }

  sendText(content: string, sending: Sending): Promise<void> {
    return this.send({ content }, [], sending);
  }

  sendFile({ name, mediaType, bytes }: OutgoingFile, sending: Sending): Promise<void> {
    return this.send({}, [{ name, contentType: mediaType, data: bytes }], sending);
  }

  async openThread(title: string, { place, signal }: Sending): Promise<string> {
    const parentId = snowflake(place.chatId);
    const parent = await this.call<APIChannel>(signal, (rest) => rest.get(Routes.channel(parentId), { signal }));
    if (parent.type === ChannelType.DM) throw new MessageRejected('a direct chat has no threads', { isFinal: true });
    const name = shorten(title, MAX_THREAD_NAME);
    // In a forum or a media channel, a thread is a post, and needs its first message.
    const body =
      parent.type === ChannelType.GuildForum || parent.type === ChannelType.GuildMedia
        ? { name, message: { content: name, ...NO_PINGS } }
        : { name, type: ChannelType.PublicThread };
    return (await this.call<APIChannel>(signal, (rest) => rest.post(Routes.threads(parentId), { body, signal }))).id;
  }

  private async send(content: object, files: RawFile[], { place, key, signal }: Sending): Promise<void> {
    const route = Routes.channelMessages(snowflake(place.threadId ?? place.chatId));
    const body = { ...content, ...NO_PINGS, flags: MessageFlags.SuppressEmbeds, nonce: key, enforce_nonce: true };
    await this.call(signal, (rest) => rest.post(route, { body, files, signal }));
  }

  private async call<Answer>(signal: AbortSignal, request: (rest: REST) => Promise<unknown>): Promise<Answer> {
    try {
      // The library forgets its token after a 401.
      return (await request(this.sender.setToken(this.config.token))) as Answer;
    } catch (error) {
      throw errorOf(error, signal);
    }
  }

  private newClient(options: Partial<RESTOptions>): REST {
    const makeRequest: RESTOptions['makeRequest'] = async (url, init) => {
      // The library builds Node's own FormData, which undici's `fetch` would send as "[object FormData]".
      const request = new Request(url, init);
      const body = request.body && (await request.arrayBuffer());
      const encoded = { method: request.method, headers: [...request.headers], body };
      return this.fetchUntil(init.signal ?? undefined)(url, encoded);
    };
    return new REST({ api: this.config.apiRoot, makeRequest, ...options });
  }
}
