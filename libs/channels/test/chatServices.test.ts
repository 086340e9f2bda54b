// Answers of the services that their stand-ins do not give.
import { EventEmitter, once } from 'node:events';
import { buffer } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test } from 'vitest';
import { MessageRejected, RateLimited } from '#channels/channel';
import type { IncomingMessage, Listener } from '#channels/chat/bot';
import { ChatChannel } from '#channels/chat/chatChannel';
import { loadBot } from '#channels/chat/services';
import { startFeishu } from '#test/chat/feishu';
import { UPLOAD_LIMIT } from '#test/chat/homeserver';
import { startMatrix } from '#test/chat/matrix';
import { serve } from '#test/chat/standIn';
import { forever } from '#test/model';
import type { Json } from '#test/rest';

const never = () => new AbortController().signal;
const sending = { place: { chatId: '1' }, key: 'k', signal: never() };

async function served(handle: Parameters<typeof serve>[0]): Promise<string> {
  const { url, close } = await serve(handle);
  onTestFinished(close);
  return url;
}

/** The first thing of that kind that a listening bot reports. */
async function firstOf<Value>(
  kind: 'message' | 'warning' | 'connection',
  config: Json,
  own: Partial<Listener> = {},
): Promise<Value> {
  const [events, stop] = [new EventEmitter(), new AbortController()];
  onTestFinished(() => stop.abort());
  const listener: Listener = {
    allows: () => true,
    hear: async (message) => void events.emit('message', message),
    warn: (error) => events.emit('warning', error),
    loadCursors: async () => new Map(),
    saveCursor: async () => undefined,
    onConnected: () => events.emit('connection'),
    ...own,
  };
  new ChatChannel('it', config).listen(listener, stop.signal).catch(() => undefined);
  return (await once(events, kind))[0];
}

describe('a token that the other side quotes', () => {
  test('is not in the error of a download, which people are shown', async () => {
    const message = { message_id: 1, chat: { id: 7 }, from: { id: 7 }, document: { file_id: 'f' } };
    const apiRoot = await served(({ path, body }) => {
      if (path.endsWith('getMe')) return [200, { ok: true, result: { id: 1, username: 'bot' } }];
      if (path.endsWith('getFile')) return [400, { ok: false, error_code: 400, description: path }];
      return body.offset ? forever() : [200, { ok: true, result: [{ update_id: 1, message }] }];
    });
    const { files } = await firstOf<IncomingMessage>('message', { type: 'telegram', botToken: '1:secret', apiRoot });
    await expect(files[0]?.open(never())).rejects.toThrow('Telegram answered 400: /bot[redacted]/getFile');
  });

  test('is not in a warning', async () => {
    const events = [{ type: 'm.room.member', state_key: '@bot:x', sender: '@a:x' }];
    const homeserver = await served(({ path, url, headers }) => {
      if (path.endsWith('whoami')) return [200, { user_id: '@bot:x' }];
      if (!path.endsWith('sync')) return [403, { errcode: 'M_FORBIDDEN', error: headers.authorization }];
      if (url.searchParams.has('since')) return forever();
      return [200, { next_batch: '1', rooms: { invite: { '!r': { invite_state: { events } } } } }];
    });
    const warning = await firstOf<Error>('warning', { type: 'matrix', accessToken: 'secret', homeserver });
    expect(warning.message).toBe('Matrix answered 403: M_FORBIDDEN Bearer [redacted]');
  });
});

test('a Matrix invitation that was ignored is accepted once its sender is allowed', async () => {
  const matrix = await startMatrix();
  onTestFinished(matrix.close);
  const cursors = new Map<string, string>();
  const stored: Partial<Listener> = {
    loadCursors: async () => cursors,
    saveCursor: async (name, position) => void cursors.set(name, position),
  };
  const { room_id: chatId } = await matrix.ask('alice', 'POST', '/createRoom', { invite: ['@bot:localhost'] });
  await matrix.write({ chatId }, 'anyone there?');
  await firstOf('connection', matrix.config, { ...stored, allows: () => false });
  expect(await matrix.botHasJoined(chatId)).toBe(false);

  expect(await firstOf('message', matrix.config, stored)).toMatchObject({ text: 'anyone there?' });
});

test("a file over the homeserver's own limit is refused without an upload", async () => {
  const matrix = await startMatrix({ botJoinsAtOnce: true });
  onTestFinished(matrix.close);
  const bot = await loadBot(matrix.config);
  const place = { chatId: await matrix.newChat() };
  const send = (size: number) =>
    bot.sendFile({ name: 'a.bin', mediaType: 'application/zip', bytes: Buffer.alloc(size) }, { ...sending, place });
  await send(UPLOAD_LIMIT);
  await expect(send(UPLOAD_LIMIT + 1)).rejects.toEqual(
    new MessageRejected('it has 1000001 bytes, and the homeserver takes 1000000', { isFinal: true }),
  );
});

test('Feishu is asked for a new token once it refuses the one it gave', async () => {
  let issued = 0;
  const domain = await served(({ path, headers }) => {
    if (path.includes('/auth/')) return [200, { code: 0, tenant_access_token: `t-${++issued}`, expire: 7200 }];
    const isRevoked = headers.authorization === 'Bearer t-1';
    return isRevoked ? [400, { code: 99991663, msg: 'Invalid access token' }] : [200, { code: 0, data: {} }];
  });
  const bot = await loadBot({ type: 'feishu', appId: 'cli_0123456789abcdef', appSecret: 'secret', domain } as Json);
  await expect(bot.sendText('x', sending)).rejects.toThrow('Feishu answered 401');
  await bot.sendText('x', sending);
  await bot.sendText('y', sending);
  expect(issued).toBe(2);
});

test("a download that meets Feishu's rate limit can be tried again", async () => {
  const feishu = await startFeishu();
  onTestFinished(feishu.close);
  let downloads = 0;
  const domain = await served(async ({ method, url, headers, raw }) => {
    if (url.pathname.includes('/resources/') && downloads++ === 0) return [400, { code: 99991400, msg: 'Too fast' }];
    const response = await fetch(feishu.config.domain + url.pathname, {
      ...{ method, body: method === 'GET' ? null : new Uint8Array(raw) },
      headers: { authorization: headers.authorization ?? '', 'content-type': 'application/json' },
    });
    return [response.status, Buffer.from(await response.arrayBuffer())];
  });
  await feishu.write({ chatId: await feishu.newChat() }, 'see', { file: { name: 'a.txt', content: 'A' } });
  const [file] = (await firstOf<IncomingMessage>('message', { ...feishu.config, domain })).files;
  await expect(file?.open(never())).rejects.toBeInstanceOf(RateLimited);
  expect(String(await buffer(await file!.open(never())))).toBe('A');
});

test.each([
  ['forum', 15],
  ['media channel', 16],
])('a thread in a Discord %s is a post, with its first message', async (_, type) => {
  const apiRoot = await served(({ method, body }) => {
    if (method === 'GET') return [200, { id: '1', type }];
    return body.message ? [201, { id: '2' }] : [400, { code: 50035, message: 'Invalid Form Body' }];
  });
  const bot = await loadBot({ type: 'discord', token: 'secret', apiRoot } as Json);
  expect(await bot.openThread('Title', sending)).toBe('2');
});
