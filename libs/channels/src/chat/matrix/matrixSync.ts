import { createHash, randomUUID } from 'node:crypto';
import { MessageRejected } from '../../channel.js';
import type { Listener } from '../bot.js';
import { path, type MatrixApi } from './matrixApi.js';
import { readMessage, sinceInvitation, type Members, type RoomEvent } from './matrixEvents.js';

const POLL_MS = 25_000;

const TIMELINE = { types: ['m.room.message', 'm.room.encrypted', 'm.room.member'], limit: 50 };
const NONE = { types: [] };
const filterOf = (timeline: object): string =>
  JSON.stringify({
    presence: NONE,
    account_data: NONE,
    room: { timeline, state: NONE, ephemeral: NONE, account_data: NONE },
  });

const ENCRYPTED =
  'This room is encrypted, and I cannot read encrypted messages. Invite me to a room without encryption.';

interface Timeline {
  events?: RoomEvent[];
  limited?: boolean;
  prev_batch?: string;
}

interface Sync {
  next_batch: string;
  rooms?: {
    join?: Record<string, { timeline?: Timeline }>;
    invite?: Record<string, { invite_state?: { events?: RoomEvent[] } }>;
  };
}

/** One connection's loop over `/sync`. Its token is saved once all that came with it is committed. */
export class MatrixSync {
  constructor(
    private readonly api: MatrixApi,
    private readonly me: string,
    private readonly listener: Listener,
    private readonly signal: AbortSignal,
  ) {}

  async run(): Promise<never> {
    const { api, me, listener, signal } = this;
    let since = (await listener.loadCursors()).get(me);
    for (let isFirst = true; ; isFirst = false) {
      const query = { since, filter: filterOf(TIMELINE), timeout: String(isFirst ? 0 : POLL_MS) };
      const { next_batch: next, rooms } = await api.get<Sync>('/sync', signal, query);
      // What was said before the bot's very first start is history.
      for (const [roomId, { timeline = {} }] of Object.entries((since && rooms?.join) || {})) {
        await this.unlessRefused(this.readRoom(roomId, timeline, since));
      }
      await this.answerInvitations(rooms);
      if (next !== since) await listener.saveCursor(me, next);
      // Not awaited: an invitation that cannot be joined stays open, and would hold up every connection.
      if (isFirst && since) void this.answerOldInvitations().catch((error) => signal.aborted || listener.warn(error));
      since = next;
      if (isFirst) listener.onConnected();
    }
  }

  /** A room that the bot was just removed from must not hold up the others. */
  private async unlessRefused(work: Promise<void>): Promise<void> {
    await work.catch((error: unknown) => {
      if (!(error instanceof MessageRejected)) throw error;
      this.listener.warn(error);
    });
  }

  /** A sync tells of an invitation once. Its sender may have been added to `allowFrom` since, and cannot repeat it. */
  private async answerOldInvitations(): Promise<void> {
    // Synapse answers a repeat of a sync from its cache for two minutes, so each filter is a new one.
    const filter = filterOf({ not_types: ['*', randomUUID()], limit: 1 });
    await this.answerInvitations((await this.api.get<Sync>('/sync', this.signal, { filter })).rooms);
  }

  private async answerInvitations(rooms: Sync['rooms']): Promise<void> {
    for (const [roomId, { invite_state: state }] of Object.entries(rooms?.invite ?? {})) {
      await this.unlessRefused(this.answerInvitation(roomId, state?.events ?? []));
    }
  }

  private async answerInvitation(roomId: string, state: RoomEvent[]): Promise<void> {
    const invitation = state.find(({ type, state_key }) => type === 'm.room.member' && state_key === this.me);
    if (!invitation || !this.listener.allows(invitation.sender)) return;
    await this.api.post(path`/join/${roomId}`, this.signal).catch((error: Error) => {
      // The room may be on another server, which can stay away for good.
      throw Number(error.cause) >= 500 ? new MessageRejected(`could not join ${roomId}: ${error.message}`) : error;
    });
  }

  private async readRoom(
    id: string,
    { events = [], limited, prev_batch: gapEnd }: Timeline,
    since?: string,
  ): Promise<void> {
    const { api, me, listener, signal } = this;
    const missed = limited && gapEnd ? await this.readGap(id, since, gapEnd) : [];
    const written = sinceInvitation([...missed, ...events], me).filter(
      ({ type, sender }) => type !== 'm.room.member' && sender !== me && listener.allows(sender),
    );
    if (written.length === 0) return;

    const { joined: members } = await api.get<{ joined: Members }>(path`/rooms/${id}/joined_members`, signal);
    const room = { id, me, members, open: api.download.bind(api) };
    for (const event of written) {
      const message = event.type === 'm.room.message' && readMessage(event, room);
      if (message) await listener.hear(message);
    }
    const encrypted = written.findLast(({ type }) => type === 'm.room.encrypted');
    if (encrypted) await this.refuseEncrypted(id, encrypted);
  }

  /** A sync holds only a room's latest events. */
  private async readGap(roomId: string, since: string | undefined, to: string): Promise<RoomEvent[]> {
    const events: RoomEvent[] = [];
    for (let from = since; from;) {
      const query = { dir: 'f', from, to, limit: '500', filter: JSON.stringify({ types: TIMELINE.types }) };
      const route = path`/rooms/${roomId}/messages`;
      const { chunk, end } = await this.api.get<{ chunk: RoomEvent[]; end?: string }>(route, this.signal, query);
      events.push(...chunk);
      from = end === from ? undefined : end;
    }
    return events;
  }

  private async refuseEncrypted(roomId: string, { event_id: eventId }: RoomEvent): Promise<void> {
    const { api, listener, signal } = this;
    listener.warn(new Error(`the room ${roomId} is encrypted, so its messages are not read`));
    const transaction = createHash('sha256').update(eventId).digest('hex');
    await api
      .send(roomId, transaction, { msgtype: 'm.notice', body: ENCRYPTED }, signal)
      .catch((error: unknown) => listener.warn(error));
  }
}
