import { useEffect, useMemo, useState } from 'react';
import type { StoredEvent } from '#domain/events/event';
import { useAccount } from '../data/account.js';
import type { LiveTree } from '../data/liveTree.js';
import { readRunEvents } from '../data/reads.js';
import { useQuery } from '../data/useQuery.js';

/** Listens first and reads second, so that no event falls between the two. */
export function useRunEvents(tree: LiveTree, runId: string): { events?: StoredEvent[]; error: Error | null } {
  const { api } = useAccount();
  const [streamed, setStreamed] = useState<StoredEvent[]>([]);
  useEffect(
    () => tree.onEvent((event) => event.runId === runId && setStreamed((before) => [...before, event])),
    [tree, runId],
  );
  const { data: read, error } = useQuery((signal) => readRunEvents(api, runId, signal), [runId]);
  const events = useMemo(
    () => read && [...read, ...streamed.filter(({ seq }) => seq > (read.at(-1)?.seq ?? 0))],
    [read, streamed],
  );
  return { events, error };
}
