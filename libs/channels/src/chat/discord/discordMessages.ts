import { MessageType, type APIMessage } from 'discord-api-types/v10';
import type { IncomingMessage, Place } from '../bot.js';

export interface Surroundings {
  place: Place;
  isDirect: boolean;
  /** Of the bot and its roles. */
  ownIds: ReadonlySet<string>;
  open: (url: string, signal: AbortSignal) => Promise<AsyncIterable<Uint8Array>>;
}

/** `null` for a bot's message, for one with neither text nor files, and for Discord's own, such as the note of a new thread. */
export function readMessage(
  message: APIMessage,
  { place, isDirect, ownIds, open }: Surroundings,
): IncomingMessage | null {
  const { id, type, author, message_snapshots: snapshots = [] } = message;
  if (author.bot || message.webhook_id || (type !== MessageType.Default && type !== MessageType.Reply)) return null;
  // A forwarded message has nothing of its own. The label keeps another person's words from being a command.
  const forwarded = snapshots.map((snapshot) => snapshot.message);
  const content = [message.content, ...forwarded.map((each) => `Forwarded:\n${each.content}`)].join('\n');
  const attachments = [message, ...forwarded].flatMap((each) => each.attachments);
  if (!content && attachments.length === 0) return null;
  const named = [...message.mentions.map((user) => user.id), ...message.mention_roles];
  const answered = message.referenced_message?.author.id;
  return {
    id,
    place,
    sender: { id: author.id, name: author.global_name ?? author.username },
    text: content.replace(/^<@[!&]?(\d+)>[,:]?/, (mention, who: string) => (ownIds.has(who) ? '' : mention)).trim(),
    files: attachments.map(({ filename, size, url }) => ({
      name: filename,
      size,
      open: (signal) => open(url, signal),
    })),
    isAddressed: isDirect || [...named, answered ?? ''].some((each) => ownIds.has(each)),
  };
}
