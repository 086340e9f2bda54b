import { useState } from 'react';
import type { Session } from '#contracts/sessions';
import { useAccount } from '../data/account.js';
import { useQuery, type Query } from '../data/useQuery.js';

const PAGE = 50;

interface Listed {
  sessions: Session[];
  more: boolean;
}
export type Sessions = Query<Listed> & { showMore: () => void };

/** The newest sessions, as many pages of them as were asked for. */
export function useSessions(): Sessions {
  const { api } = useAccount();
  const [wanted, setWanted] = useState(PAGE);
  async function load(signal: AbortSignal): Promise<Listed> {
    const sessions: Session[] = [];
    for await (const page of api.pages('listSessions', { query: { limit: PAGE }, signal })) {
      sessions.push(...page.sessions);
      if (sessions.length >= wanted) return { sessions, more: page.nextCursor !== null };
    }
    return { sessions, more: false };
  }
  return { ...useQuery(load, [wanted], { poll: true }), showMore: () => setWanted(wanted + PAGE) };
}
