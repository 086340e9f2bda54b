// As much of a Matrix homeserver as the tests use, for where there is no Synapse. `npm run test:synapse` uses a real one.
import { EventEmitter } from 'node:events';
import type { Json } from '../rest.js';
import { longPoll, serve, type Answer, type Call, type Person } from './standIn.js';

export interface Homeserver {
  url: string;
  tokens: Record<Person | 'bot', string>;
  close(): Promise<void>;
}

export const UPLOAD_LIMIT = 1_000_000;

export const userIdOf = (name: string): string => `@${name}:localhost`;

const failure = (status: number, errcode: string): Answer => [status, { errcode, error: 'Refused' }];

export async function startHomeserver(): Promise<Homeserver> {
  const tokens = { alice: 'syt_alice', bob: 'syt_bob', stranger: 'syt_stranger', bot: 'syt_bot_secret_token' };
  /** Of all rooms. A token is a position in it. */
  const log: Json[] = [];
  const media: Buffer[] = [];
  const news = new EventEmitter();

  function append(event: object): string {
    log.push({ event_id: `$${log.length}`, ...event });
    news.emit('news');
    return log.at(-1).event_id;
  }

  const inRoom = (room: string, from = 0, to?: number) => log.slice(from, to).filter((event) => event.room === room);
  const memberEvent = (room: string, user: string) => inRoom(room).findLast((event) => event.state_key === user);

  function setMembership(room: string, sender: string, user: string, membership: string): void {
    const unsigned = { prev_content: memberEvent(room, user)?.content };
    append({ room, type: 'm.room.member', sender, state_key: user, content: { membership }, unsigned });
  }

  async function sync(user: string, { url: { searchParams: query }, signal }: Call): Promise<Answer> {
    const since = Number(query.get('since'));
    if (since === log.length) await longPoll(news, Number(query.get('timeout')), signal);
    const { limit } = JSON.parse(query.get('filter')!).room.timeline;
    const rooms: Json = { join: {}, invite: {} };
    for (const room of new Set<string>(log.slice(since).map((event) => event.room))) {
      const own = memberEvent(room, user);
      const isNew = log.indexOf(own) >= since;
      if (own?.content.membership === 'invite' && isNew) rooms.invite[room] = { invite_state: { events: [own] } };
      if (own?.content.membership !== 'join') continue;
      const all = inRoom(room, isNew ? 0 : since);
      const events = all.slice(-limit);
      const timeline = { events, limited: isNew || all.length > limit, prev_batch: String(log.indexOf(events[0])) };
      rooms.join[room] = { timeline };
    }
    return [200, { next_batch: String(log.length), rooms }];
  }

  function createRoom(sender: string, { invite, initial_state: state = [] }: Json): Answer {
    const room = `!${log.length}:localhost`;
    setMembership(room, sender, sender, 'join');
    for (const event of state) append({ room, sender, ...event });
    for (const user of invite) setMembership(room, sender, user, 'invite');
    return [200, { room_id: room }];
  }

  function inOneRoom(sender: string, [room = '', action, type, txn]: string[], { url, body, raw }: Call): Answer {
    if (memberEvent(room, sender)?.content.membership !== 'join') return failure(403, 'M_FORBIDDEN');
    if (action === 'invite') return (setMembership(room, sender, body.user_id, 'invite'), [200, {}]);
    if (action === 'state') return inRoom(room).some((e) => e.type === type) ? [200, {}] : failure(404, 'M_NOT_FOUND');
    if (action === 'send') {
      if (raw.length > 65_536) return failure(413, 'M_TOO_LARGE');
      const repeated = inRoom(room).find((event) => event.txn === txn && event.sender === sender);
      return [200, { event_id: repeated?.event_id ?? append({ room, type, sender, txn, content: body }) }];
    }
    if (action === 'messages') {
      const [from, to] = ['from', 'to'].map((name) => Number(url.searchParams.get(name) ?? NaN));
      return [200, { chunk: inRoom(room, from || 0, Number.isNaN(to) ? undefined : to) }];
    }
    const joined = Object.keys(tokens).filter(
      (name) => memberEvent(room, userIdOf(name))?.content.membership === 'join',
    );
    return [200, { joined: Object.fromEntries(joined.map((name) => [userIdOf(name), { display_name: name }])) }];
  }

  const server = await serve((call) => {
    const [name] = Object.entries(tokens).find(([, token]) => call.headers.authorization === `Bearer ${token}`) ?? [];
    if (!name) return failure(401, 'M_UNKNOWN_TOKEN');
    const user = userIdOf(name);
    const [kind, ...rest] = call.path.split('/').slice(4);
    if (kind === 'account') return [200, { user_id: user }];
    if (kind === 'sync') return sync(user, call);
    if (kind === 'createRoom') return createRoom(user, call.body);
    if (kind === 'join') return (setMembership(rest[0]!, user, user, 'join'), [200, {}]);
    if (kind === 'upload') return [200, { content_uri: `mxc://localhost/${media.push(call.raw) - 1}` }];
    if (kind === 'media' && rest[0] === 'config') return [200, { 'm.upload.size': UPLOAD_LIMIT }];
    if (kind === 'media') return [200, media[Number(rest.at(-1))]];
    return inOneRoom(user, rest, call);
  });
  return { url: server.url, tokens, close: server.close };
}
