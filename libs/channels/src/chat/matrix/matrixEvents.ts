import { z } from 'zod';
import type { IncomingFile, IncomingMessage } from '../bot.js';

export interface RoomEvent {
  type: string;
  event_id: string;
  sender: string;
  state_key?: string;
  content: Record<string, unknown>;
  unsigned?: { prev_content?: { membership?: string } };
}

export type Members = Record<string, { display_name?: string | null }>;

const LINK = 'https://matrix.to/#/';

/** A sender can put anything into an event, and the homeserver checks little of it. */
const lenient = <T extends z.ZodType>(schema: T): z.ZodCatch<z.ZodOptional<T>> => schema.optional().catch(undefined);

const messageContent = z.object({
  // An `m.notice` is another bot's, and answering it could loop.
  msgtype: z.enum(['m.text', 'm.emote', 'm.file', 'm.image', 'm.audio', 'm.video']),
  body: z.string(),
  formatted_body: lenient(z.string()),
  url: lenient(z.string()),
  filename: lenient(z.string().min(1)),
  info: lenient(z.object({ size: z.number() })),
  'm.mentions': lenient(z.object({ user_ids: z.array(z.string()).default([]) })),
  'm.relates_to': lenient(
    z.object({
      rel_type: z.string().optional(),
      event_id: z.string().max(255).optional(),
      is_falling_back: z.boolean().optional(),
      'm.in_reply_to': z.object({}).optional(),
    }),
  ),
});

const isMembership = (event: RoomEvent, userId: string, membership: string): boolean =>
  event.type === 'm.room.member' &&
  event.state_key === userId &&
  event.content.membership === membership &&
  event.unsigned?.prev_content?.membership !== membership;

/** A room that was just joined comes with some of its past. Only what followed the invitation is meant for the bot. */
export function sinceInvitation(events: RoomEvent[], me: string): RoomEvent[] {
  const joined = events.findLastIndex((event) => isMembership(event, me, 'join'));
  if (joined < 0) return events;
  if (events[joined]?.unsigned?.prev_content?.membership !== 'invite') return events.slice(joined);
  return events.slice(events.findLastIndex((event) => isMembership(event, me, 'invite')) + 1);
}

export interface Room {
  id: string;
  me: string;
  members: Members;
  open(uri: string, signal: AbortSignal): Promise<AsyncIterable<Uint8Array>>;
}

/** `null` for what is not a new message, such as an edit or one that was redacted. */
export function readMessage(event: RoomEvent, room: Room): IncomingMessage | null {
  const content = messageContent.safeParse(event.content).data;
  const relation = content?.['m.relates_to'];
  if (!content || relation?.rel_type === 'm.replace') return null;
  const { me, members } = room;
  const { body, url, filename = body, formatted_body: html = '' } = content;

  const isReply = relation?.['m.in_reply_to'] && !relation.is_falling_back;
  // Older clients begin a reply with a quotation of what it answers.
  const said = isReply ? body.replace(/^> <@.*\n(>.*\n)*\n/, '') : body;
  const files: IncomingFile[] = url
    ? [{ name: filename || 'file', size: content.info?.size, open: (signal) => room.open(url, signal) }]
    : [];
  // A file's body is its caption only if it has another name.
  const written = url && body === filename ? '' : said;
  const isMentioned = (content['m.mentions']?.user_ids.includes(me) ?? linksTo(me, html)) || body.includes(me);
  // A client writes a mention into the body as a name, or as a Markdown link.
  const name = [me, members[me]?.display_name || me]
    .flatMap((each) => [each, `[${each}](${LINK}${me})`])
    .find((each) => isMentioned && startsWithWord(written, each));
  const threadId = relation?.rel_type === 'm.thread' ? relation.event_id : undefined;
  return {
    id: event.event_id,
    place: { chatId: room.id, ...(threadId && { threadId }) },
    sender: { id: event.sender, name: members[event.sender]?.display_name ?? event.sender },
    text: (name ? written.slice(name.length).replace(/^[,:]/, '') : written).trim(),
    files,
    isAddressed: isMentioned || Object.keys(members).length <= 2,
  };
}

/** How clients from before `m.mentions` mention someone. A link in the quotation of a reply is not the sender's. */
function linksTo(userId: string, html: string): boolean {
  const own = html.replace(/^<mx-reply>.*<\/mx-reply>/s, '');
  return [userId, encodeURIComponent(userId)].some((id) => own.includes(`"${LINK}${id}"`));
}

const startsWithWord = (text: string, word: string): boolean =>
  text.startsWith(word) && !/^[\p{L}\p{N}]/u.test(text.slice(word.length));
