import { upcast, type Event } from '../events/event.js';
import type { Attachment } from './attachments.js';

const withImages = (attachments: readonly Attachment[] = []): { sha256: string }[] =>
  attachments.flatMap((file) => (file.image ? [file, file.image] : [file]));

function filesIn({ type, data }: Event): { sha256: string }[] {
  switch (type) {
    case 'run.spawned':
    case 'steer.queued':
    case 'message.received':
      return withImages(data.attachments);
    case 'tool.finished':
      return [...(data.file ? [data.file] : []), ...(data.images ?? [])];
    case 'reply.recorded':
      return data.files ?? [];
    default:
      return [];
  }
}

/** The hashes of the files that an event brings into its tree. An erased one has no data, and so names none. */
export const hashesIn = (event: Event): string[] =>
  event.data ? filesIn(upcast(event)).map(({ sha256 }) => sha256) : [];
