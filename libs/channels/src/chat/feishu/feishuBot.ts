import { Readable } from 'node:stream';
import { json } from 'node:stream/consumers';
import pLimit from 'p-limit';
import type { FeishuConfig } from '#config/schema/chat';
import type { Bot, Listener, OutgoingFile, Sending } from '../bot.js';
import { refusalOf, unreachable } from '../http.js';
import { linkedSignal, untilAborted } from '../signals.js';
import { readMessage, type MessageEvent, type Resource } from './feishuMessages.js';
import {
  lark,
  type LarkClient,
  type LarkError,
  type LarkLogger,
  type LarkRequest,
  type LarkResponse,
} from './larkSdk.js';

const MESSAGES = '/open-apis/im/v1/messages';
const TIMEOUT_MS = 60_000;

/** Feishu answers 400 for these too: a limit for the chat, for the tenant and for the app; a token that is not valid. */
const STATUS_BY_CODE = new Map([
  ...[230020, 11232, 99991400].map((code) => [code, 429] as const),
  ...[99991661, 99991663, 99991664].map((code) => [code, 401] as const),
]);

const ignore = (): void => undefined;
/** The SDK logs whole requests, with the secret. */
const SILENT: LarkLogger = { error: ignore, warn: ignore, info: ignore, debug: ignore, trace: ignore };

/** The refusal of a download comes as a stream, like the file. */
async function withBody(response: LarkResponse, signal: AbortSignal): Promise<LarkResponse> {
  if (!(response.data instanceof Readable)) return response;
  const data = await untilAborted(json(response.data), signal).catch(ignore);
  return { ...response, data: data ?? {} };
}

function errorOf(error: Error, signal: AbortSignal): Error {
  const isOfToken = error.message.includes('tenant_access_token');
  return isOfToken ? new Error('Feishu refused appId and appSecret') : unreachable('Feishu', error, signal);
}

/** With a cache of its own, so that a new client asks for a new token. */
const newClient = ({ appId, appSecret, domain }: FeishuConfig): LarkClient =>
  new lark.Client({ appId, appSecret, domain, logger: SILENT, cache: new lark.DefaultCache() });

/** A message of type `text` would read `<at>` tags and links in it. The text of a `post` is shown as it is. */
const literal = (text: string): [string, object] => ['post', { zh_cn: { content: [[{ tag: 'text', text }]] } }];

/** A custom app's bot, on Feishu or Lark. A thread's id is that of its first message, which is what replies go to. */
export class FeishuBot implements Bot {
  private client: LarkClient;

  constructor(private readonly config: FeishuConfig) {
    this.client = newClient(config);
  }

  /** The SDK confirms an event when its handler resolves. Feishu sends one again that was not confirmed in time. */
  async listen(listener: Listener, signal: AbortSignal): Promise<void> {
    const info = { method: 'GET', url: '/open-apis/bot/v3/info' } as const;
    const { bot } = await this.call<{ bot: { open_id: string } }>(info, signal);
    const inOrder = pLimit(1);
    const eventDispatcher = new lark.EventDispatcher({ logger: SILENT }).register({
      'im.message.receive_v1': async (event: MessageEvent) => {
        const message = readMessage(event, bot.open_id, (resource, until) => this.open(resource, until));
        if (message) await inOrder(() => listener.hear(message));
      },
    });
    const { appId, appSecret, domain } = this.config;
    let close = ignore;
    const failure = new Promise<never>((_, reject) => {
      const socket = new lark.WSClient({
        ...{ appId, appSecret, domain, logger: SILENT },
        handshakeTimeoutMs: TIMEOUT_MS,
        wsConfig: { pingTimeout: 30 },
        // Its own reconnection would wait for up to two minutes, so each loss ends this call.
        onReconnecting: () => reject(new Error('Feishu closed the connection')),
        onError: reject,
        onReady: () => listener.onConnected(),
      });
      close = () => socket.close({ force: true });
      socket.start({ eventDispatcher }).catch(reject);
    });
    await untilAborted(failure, signal).finally(close);
  }

  async sendText(text: string, sending: Sending): Promise<void> {
    await this.send(literal(text), sending);
  }

  async sendFile({ name, bytes }: OutgoingFile, sending: Sending): Promise<void> {
    const upload: LarkRequest = {
      method: 'POST',
      url: '/open-apis/im/v1/files',
      headers: { 'Content-Type': 'multipart/form-data' },
      data: { file_type: 'stream', file_name: name, file: bytes },
    };
    const { data } = await this.call<{ data: { file_key: string } }>(upload, sending.signal);
    await this.send(['file', { file_key: data.file_key }], sending);
  }

  openThread(title: string, { place: { chatId }, ...sending }: Sending): Promise<string> {
    return this.send(literal(`Thread: ${title}`), { ...sending, place: { chatId } });
  }

  private async send([type, content]: [string, object], { place, key, signal }: Sending): Promise<string> {
    const message = { msg_type: type, content: JSON.stringify(content), uuid: key };
    const request = place.threadId
      ? { url: `${MESSAGES}/${encodeURIComponent(place.threadId)}/reply`, data: { ...message, reply_in_thread: true } }
      : { url: MESSAGES, params: { receive_id_type: 'chat_id' }, data: { ...message, receive_id: place.chatId } };
    const { data } = await this.call<{ data: { message_id: string } }>({ method: 'POST', ...request }, signal);
    return data.message_id;
  }

  private open({ messageId, key, type }: Resource, signal: AbortSignal): Promise<AsyncIterable<Uint8Array>> {
    const url = `${MESSAGES}/${encodeURIComponent(messageId)}/resources/${encodeURIComponent(key)}`;
    return this.request({ method: 'GET', url, params: { type }, responseType: 'stream' }, signal);
  }

  private async call<Answer>(request: LarkRequest, signal: AbortSignal): Promise<Answer> {
    const over = linkedSignal(signal, TIMEOUT_MS);
    const answer = await this.request<Answer & { code: number }>(request, over.signal).finally(over.release);
    if (answer.code === 0) return answer;
    throw this.refusalIn({ status: 400, headers: {}, data: answer });
  }

  private async request<Answer>(request: LarkRequest, signal: AbortSignal): Promise<Answer> {
    try {
      // The request for a token, which the SDK may make first, takes no signal.
      return (await untilAborted(this.client.request({ ...request, signal }), signal)) as Answer;
    } catch (error) {
      const { response } = error as LarkError;
      throw response ? this.refusalIn(await withBody(response, signal)) : errorOf(error as Error, signal);
    }
  }

  private refusalIn({ status, headers, data: { code = 0, msg = '' } = {} }: LarkResponse): Error {
    const meant = STATUS_BY_CODE.get(code) ?? status;
    // The SDK would go on with a revoked token until its two hours are over.
    if (meant === 401) this.client = newClient(this.config);
    const resetMs = Number(headers['x-ogw-ratelimit-reset']) * 1000 || 1000;
    return refusalOf('Feishu', meant, code ? `${code} ${msg}` : '', resetMs);
  }
}
