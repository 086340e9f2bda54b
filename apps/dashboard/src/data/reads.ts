import type { Offshoot } from '#client/offshoot';
import type { Announcement } from '#contracts/feeds';
import type { StoredEvent } from '#domain/events/event';

const limit = 1000;

async function* pages<Page extends { nextAfter: number; hasMore: boolean }>(
  after: number,
  read: (query: { after: number; limit: number }) => Promise<Page>,
): AsyncGenerator<Page> {
  let page: Page | undefined;
  do {
    page = await read({ after: page?.nextAfter ?? after, limit });
    yield page;
  } while (page.hasMore);
}

export async function* readTreeEvents(
  api: Offshoot,
  key: string,
  after: number,
  signal: AbortSignal,
): AsyncGenerator<StoredEvent[]> {
  for await (const page of pages(after, (query) => api.call('readEvents', { params: { key }, query, signal })))
    yield page.events as StoredEvent[];
}

export async function readRunEvents(api: Offshoot, id: string, signal: AbortSignal): Promise<StoredEvent[]> {
  const events: StoredEvent[] = [];
  for await (const page of pages(0, (query) => api.call('readRunEvents', { params: { id }, query, signal })))
    events.push(...(page.events as StoredEvent[]));
  return events;
}

export async function readEvent(api: Offshoot, key: string, seq: number, signal: AbortSignal): Promise<StoredEvent> {
  const { events } = await api.call('readEvents', { params: { key }, query: { after: seq - 1, limit: 1 }, signal });
  if (!events[0]) throw new Error(`This tree has no event ${seq}.`);
  return events[0] as StoredEvent;
}

export async function readInbox(
  api: Offshoot,
  key: string,
  after: number,
  signal: AbortSignal,
): Promise<Announcement[]> {
  const inbox: Announcement[] = [];
  for await (const page of pages(after, (query) => api.call('readAnnouncements', { params: { key }, query, signal })))
    inbox.push(...page.announcements);
  return inbox;
}
