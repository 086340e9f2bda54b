// What people can count on in every chat service: the built product, through each service's real library.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import type { Place } from '#channels/chat/bot';
import type { ChatWorld, Post } from '#test/chat/standIn';
import { startChatWorlds } from '#test/chat/worlds';
import { gate, tool } from '#test/model';
import type { Json } from '#test/rest';
import { until } from '#test/until';
import { after, occurrences, script, stage, together, type Cue } from '../features/stage.js';

const worlds = await startChatWorlds();
const { telegram, discord, matrix } = worlds;
const services: [string, ChatWorld][] = Object.entries(worlds);

const channelOf = ({ config, ids }: ChatWorld) => ({
  ...config,
  allowFrom: [ids.alice, ids.bob],
  execApprovals: { approvers: [ids.alice] },
});

const app = stage({
  subagents: { announceRetry: { baseDelayMs: 100 }, maxConcurrent: 32 },
  config: {
    channels: Object.fromEntries(services.map(([name, world]) => [name, channelOf(world)])),
    approvals: { mode: 'ask' },
    files: { maxBytes: 1000 },
    // One test waits out the lease of a killed pod. For the others, a lock that lapsed would post twice.
    cluster: { leaseSeconds: 15 },
  },
});

const connectionsIn = (output: string) => occurrences(output, 'listening to a chat service');

beforeAll(() => until('every bot to listen', () => connectionsIn(app.output()) >= services.length));
afterAll(() => Promise.all(services.map(([, world]) => world.close())));

/** A new chat, whose session follows these cues. */
async function chatOn(world: ChatWorld, ...cues: Cue[]) {
  const chatId = await world.newChat();
  const main = script(...cues);
  const posts = () => world.posts(chatId);
  return {
    chatId,
    main,
    posts,
    begin: () => world.write({ chatId }, `Hello ${main.tag}`, { mention: true }),
    posted: (words: string): Promise<Post> =>
      until(`"${words}" to be posted`, async () => (await posts()).find(({ text }) => text.includes(words))),
    texts: async () => (await posts()).map(({ text }) => text),
    async sessionKey(): Promise<string> {
      const sql = `SELECT id FROM sessions WHERE spec->'route'->>'to' = $1 AND spec->>'kind' = 'hosted'`;
      return (await app.sql(sql, [chatId]))[0].id;
    },
  };
}

/** A chat with a child that is bound to a thread, and has reported once. */
async function threadOn(world: ChatWorld, ...cues: Cue[]) {
  const reported = gate();
  const child = script(after(reported, 'first result'), ...cues);
  const spawn = tool('sessions_spawn', { task: child.tag, label: 'digger', thread: true, context: 'isolated' });
  const chat = await chatOn(world, spawn, 'started', 'it has reported', 'main again');
  await chat.begin();
  expect((await chat.posted('started')).threadId).toBeUndefined();
  reported.open();
  const { threadId } = await chat.posted('it has reported');
  expect(threadId).toBeDefined();
  return { ...chat, child, thread: { chatId: chat.chatId, threadId } satisfies Place };
}

const say = (message: string) => tool('message', { message });

describe.concurrent.each(services)('%s', (name, world) => {
  test('in a group only those who are allowed are heard, and only when they address the bot', async () => {
    const chat = await chatOn(world, 'hello Alice');
    await world.write(chat, 'from a stranger', { from: 'stranger', mention: true });
    await world.write(chat, '/help', { from: 'stranger' });
    await world.write(chat, '/etc/hosts is small talk');
    await chat.begin();
    await chat.posted('hello Alice');
    expect(await chat.texts()).toEqual(['hello Alice']);
    expect(chat.main.calls.map(({ lastUser }) => lastUser)).toEqual([
      expect.stringMatching(new RegExp(`^From "(ou_)?alice":\nHello ${chat.main.tag}$`)),
    ]);
  });

  test('a direct chat needs no mention', async () => {
    const chatId = await world.newChat('direct');
    await world.write({ chatId }, script('just us').tag);
    await until('the reply', async () => (await world.posts(chatId)).some(({ text }) => text === 'just us'));
  });

  test('a thread talks to its child, until it is unfocused', async () => {
    const chat = await threadOn(world, 'child answer');
    await world.write(chat.thread, 'one more thing');
    expect((await chat.posted('child answer')).threadId).toBe(chat.thread.threadId);
    expect(chat.child.calls[1]?.lastUser).toContain('one more thing');

    await world.write(chat.thread, '/unfocus');
    await chat.posted('talks to the main session again');
    await world.write(chat.thread, 'nobody is addressed');
    await world.write(chat.thread, 'and you?', { mention: true });
    expect((await chat.posted('main again')).threadId).toBe(chat.thread.threadId);
    expect(chat.main.calls.at(-1)?.all).not.toContain('nobody is addressed');
    expect(chat.child.calls).toHaveLength(2);
  });

  test("/focus binds a person's own thread, until its idle limit", async () => {
    const chat = await threadOn(world, 'over here');
    const own = { chatId: chat.chatId, threadId: await world.newThread(chat.chatId) };
    await world.write(own, '/focus digger', { mention: true });
    await world.write(own, 'are you there?');
    expect((await chat.posted('over here')).threadId).toBe(own.threadId);

    await world.write(own, '/session idle 1s');
    const idle = `SELECT FROM events WHERE type = 'thread.unbound' AND data->>'reason' = 'idle' AND session_key = $1`;
    const [{ sessionKey }] = await app.children(await chat.sessionKey());
    await until('the binding to end', async () => (await app.sql(idle, [sessionKey])).length);
    await world.write(own, 'still there?', { mention: true });
    expect((await chat.posted('main again')).threadId).toBe(own.threadId);
  });

  test('a session of the API posts its results to a chat, and its child hears its thread', async () => {
    const chat = await chatOn(world);
    const key = await app.external({ route: { channel: name, to: chat.chatId } });
    const { threadId } = await app.spawn(key, script('found it', 'you are welcome').tag, {
      thread: true,
      label: 'Dig',
    });
    expect(await chat.posted('found it')).toMatchObject({ threadId, text: '"Dig": completed\nfound it' });
    await world.write({ chatId: chat.chatId, threadId }, 'thanks');
    expect((await chat.posted('you are welcome')).threadId).toBe(threadId);
  });

  test('files go both ways, and one that cannot is named', async () => {
    writeFileSync(join(app.workspace, `${name}.csv`), 'a,b\n1,2\n');
    const chat = await chatOn(
      world,
      ({ lastUser }) => tool('read', { path: /"(attachments.*?)"/.exec(lastUser)?.[1] }),
      tool('attach_file', { path: `${name}.csv` }),
      'here it is',
    );
    await world.write(chat, chat.main.tag, { mention: true, file: { name: 'né notes.txt', content: 'the notes' } });
    const { file } = await until('the file', async () => (await chat.posts()).find((post) => post.file));
    expect(file).toEqual({ name: `${name}.csv`, content: 'a,b\n1,2\n' });
    expect(chat.main.calls[1]?.toolResults[0]).toContain('the notes');

    await world.write(chat, 'and this', { mention: true, file: { name: 'big.txt', content: 'x'.repeat(1001) } });
    const problem = 'The file "big.txt" was not received: the file is over files.maxBytes';
    await chat.posted(problem);
    expect((await chat.main.call(3)).lastUser).toContain(problem);
  });

  test('only an approver can answer an approval, and only in the chat that was asked', async () => {
    const child = script(tool('exec', { command: `rm -rf ./nothing-${name}; echo "ran"` }));
    const chat = await chatOn(world, tool('sessions_spawn', { task: child.tag }), 'NO_REPLY', 'NO_REPLY');
    await chat.begin();
    const { text } = await chat.posted('needs approval');
    expect(text).toContain('rm -rf ./nothing');
    const [approve = ''] = /\/approve \w+/.exec(text) ?? [];

    const elsewhere = await chatOn(world);
    await world.write(elsewhere, approve);
    await elsewhere.posted('there is no approval in this chat');
    await world.write(chat, approve, { from: 'bob' });
    await chat.posted('not among the approvers');
    await world.write(chat, `${approve} not`);
    await chat.posted('usage: /approve');
    expect(child.calls).toHaveLength(1);

    await world.write(chat, approve);
    await chat.posted('Approved.');
    expect((await child.call(1)).toolResults[0]).toContain('ran');
  });

  test('a long reply arrives whole, in order and once, through an outage and a rate limit', async () => {
    const long = Array.from({ length: name === 'discord' ? 700 : 1700 }, (_, index) => `word${index}`).join(' ');
    const chat = await chatOn(world, say(long), 'the end');
    world.faults.set(chat.chatId, [null, 'outage', 'rate limit', world.dropsRepeats ? 'lost' : null]);
    await chat.begin();
    await chat.posted('the end');
    expect((await chat.texts()).length).toBeGreaterThan(2);
    expect((await chat.texts()).join('')).toBe(`${long}the end`);
    const { replies } = await app.get(`/v1/sessions/${await chat.sessionKey()}/replies`);
    expect(replies[0].attempts).toBe(world.dropsRepeats ? 2 : 1);
  });

  test('a message that can never be sent fails at once, and the next goes out', async () => {
    const chat = await chatOn(world, together(say('refused'), say(`${world.ping} *look*`)), 'NO_REPLY');
    world.faults.set(chat.chatId, ['refusal']);
    await chat.begin();
    await chat.posted('look');
    expect(await chat.posts()).toMatchObject([{ text: `${world.ping} *look*`, pings: false }]);
    const { replies } = await app.get(`/v1/sessions/${await chat.sessionKey()}/replies`);
    expect(replies[0]).toMatchObject({
      delivery: 'failed',
      attempts: 1,
      lastError: expect.stringMatching(/answered 40/),
    });
  });

  test('a chat whose session was closed gets a new one', async () => {
    const chat = await chatOn(world, 'first life', 'second life');
    await chat.begin();
    await chat.posted('first life');
    await app.post(`/v1/sessions/${await chat.sessionKey()}/close`, {});
    await chat.begin();
    await chat.posted('second life');
    expect(chat.main.calls[1]?.step).toBe(0);
  });
});

describe.concurrent('a message that comes again does not enter another session', () => {
  const again = (fields: object) => ({ message_id: 1, text: '@team_bot only once', ...fields });

  test('after its thread was unfocused', async () => {
    const chat = await chatOn(telegram, 'hello');
    const key = await app.external({ route: { channel: 'telegram', to: chat.chatId } });
    const { threadId } = await app.spawn(key, script('found it', 'heard it').tag, { thread: true });
    const message = again({ message_thread_id: Number(threadId), is_topic_message: true });
    await chat.posted('found it');
    telegram.push(chat.chatId, message);
    await chat.posted('heard it');
    await telegram.write({ chatId: chat.chatId, threadId }, '/unfocus');
    telegram.push(chat.chatId, message);
    await chat.begin();
    expect((await chat.main.call(0)).all).not.toContain('only once');
  });

  test("after the chat's session was closed", async () => {
    const chat = await chatOn(telegram, 'hello');
    telegram.push(chat.chatId, again({}));
    await chat.posted('done');
    await app.post(`/v1/sessions/${await chat.sessionKey()}/close`, {});
    telegram.push(chat.chatId, again({}));
    await chat.begin();
    expect((await chat.main.call(0)).all).not.toContain('only once');
  });
});

describe.concurrent('what is particular to one service', () => {
  test('a Telegram album is one message, though its parts arrive apart', async () => {
    const chat = await chatOn(telegram, 'nice album');
    const part = (name: string) => ({
      media_group_id: '1',
      document: { file_id: telegram.store(name), file_name: name },
    });
    telegram.push(chat.chatId, { ...part('a.txt'), caption: `@team_bot ${chat.main.tag}` });
    await new Promise((resolve) => setImmediate(resolve));
    telegram.push(chat.chatId, part('b.txt'));
    await chat.posted('nice album');
    expect(chat.main.calls.map(({ lastUser }) => lastUser)).toEqual([expect.stringMatching(/a\.txt.*b\.txt/s)]);
  });

  test('a spawn that is repeated, or conflicts with its Idempotency-Key, opens no further Telegram topic', async () => {
    const chat = await chatOn(telegram);
    const key = await app.external({ route: { channel: 'telegram', to: chat.chatId } });
    const spawn = (task: string) =>
      app.post(`/v1/sessions/${key}/spawn`, { task, thread: true, label: 'Only one' }, { 'idempotency-key': 'once' });
    const first = await app.ok(spawn('Dig'));
    expect(await app.ok(spawn('Dig'))).toEqual(first);
    expect((await spawn('Another task')).status).toBe(409);
    expect(telegram.topicNames().filter((name) => name === 'Only one')).toHaveLength(1);
  });

  test("Telegram's General topic is posted to without its id", async () => {
    const chat = await chatOn(telegram);
    const key = await app.hosted({ route: { channel: 'telegram', to: chat.chatId, threadId: '1' } });
    await app.say(key, script('in general').tag);
    expect((await chat.posted('in general')).threadId).toBeUndefined();
  });

  test('an encrypted Matrix room is told that it is not read, and gets no plain text of a model', async () => {
    const initial_state = [{ type: 'm.room.encryption', content: { algorithm: 'm.megolm.v1.aes-sha2' } }];
    const { room_id: room } = await matrix.ask('alice', 'POST', '/createRoom', {
      invite: ['@bot:localhost'],
      initial_state,
    });
    await matrix.send(room, 'm.room.encrypted', { algorithm: 'm.megolm.v1.aes-sha2', ciphertext: 'AwgA' });
    await until('the notice', async () => (await matrix.posts(room)).length);

    const key = await app.hosted({ route: { channel: 'matrix', to: room } });
    await app.say(key, script('a secret').tag);
    const failed = await until('the reply to fail', async () =>
      (await app.get(`/v1/sessions/${key}/replies`)).replies.find(({ delivery }: Json) => delivery === 'failed'),
    );
    expect(failed.lastError).toContain('the room is encrypted');
    expect(await matrix.posts(room)).toMatchObject([{ text: expect.stringContaining('This room is encrypted') }]);
  });

  test("on Matrix a stranger's invitation is left alone, and a room's past is not heard", async () => {
    const { room_id: unwanted } = await matrix.ask('stranger', 'POST', '/createRoom', { invite: ['@bot:localhost'] });
    const { room_id: chatId } = await matrix.ask('alice', 'POST', '/createRoom', { invite: [] });
    const main = script('thanks for having me');
    await matrix.write({ chatId }, 'before the invitation');
    await matrix.ask('alice', 'POST', `/rooms/${chatId}/invite`, { user_id: '@bot:localhost' });
    await matrix.write({ chatId }, main.tag);
    expect((await main.call(0)).all).not.toContain('before the invitation');
    const { joined } = await matrix.ask('stranger', 'GET', `/rooms/${unwanted}/joined_members`);
    expect(Object.keys(joined)).toEqual([matrix.ids.stranger]);
  });
});

test('Discord is caught up with after a session that cannot be resumed', async () => {
  const chat = await chatOn(discord, 'caught up');
  discord.invalidateSessions();
  await chat.begin();
  await chat.posted('caught up');
});

test('a thread survives the kill of the pod that holds the connection, with nothing lost or doubled', async () => {
  const answers = Array.from(
    { length: 200 },
    (): Cue => (call) => (call.all.includes('the final note') ? 'got the last' : 'NO_REPLY'),
  );
  const chats = await Promise.all(
    services.map(async ([, world]) => ({ world, ...(await threadOn(world, 'half sent', ...answers)) })),
  );
  for (const chat of chats) await chat.world.write(chat.thread, '/session idle');
  for (const chat of chats) await chat.posted("This thread's idle limit");
  const earlierCursors = await app.sql('SELECT * FROM chat_cursors');

  // The pod dies without having heard that the service took this reply.
  for (const { world, chatId, thread } of chats) {
    world.faults.set(chatId, ['unanswered']);
    await world.write(thread, 'are you there?');
  }
  for (const chat of chats) await chat.posted('half sent');
  const successor = await app.addWorker();
  expect(connectionsIn(successor.output)).toBe(0);

  // More than one sync of Matrix holds, and more than a page of Telegram or Discord.
  const notes = Array.from({ length: 125 }, (_, index) => `note ${index}.`);
  const heard = notes.filter((_, index) => index < 5 || index % 10 === 0);
  const writeAll = (texts: string[]) =>
    Promise.all(
      chats.map(async ({ world, thread }) => {
        for (const text of texts) {
          await world.write(thread, text, {
            from: notes.includes(text) && !heard.includes(text) ? 'stranger' : 'alice',
          });
        }
      }),
    );
  await writeAll(notes.slice(0, 5));
  await until('the first to be read', () => chats.some(({ child }) => child.calls.length > 2));
  await app.api.stop();
  telegram.conflicts = 2;
  // As if the pod had died after each commit and before its cursor was saved.
  for (const { channel, name, position } of earlierCursors) {
    await app.sql('UPDATE chat_cursors SET position = $3 WHERE channel = $1 AND name = $2', [channel, name, position]);
  }
  await writeAll([...notes.slice(5), 'the final note']);

  for (const chat of chats) {
    expect((await chat.posted('got the last')).threadId).toBe(chat.thread.threadId);
    expect(chat.child.calls.at(-1)?.all.match(/note \d+\./g)).toEqual(heard);
    const replies = (await chat.texts()).flatMap((text) => /half sent|got the last/.exec(text) ?? []);
    expect(replies).toEqual(['half sent', ...(chat.world.dropsRepeats ? [] : ['half sent']), 'got the last']);
  }
  await until("Telegram's updates to be confirmed", () => telegram.unconfirmed().length === 0);
  const events = JSON.stringify(await app.sql('SELECT data FROM events'));
  for (const [, { secret }] of services) expect(app.output() + events).not.toContain(secret);
});
