import { useEffect, useState } from 'react';
import { isOutage } from '#client/errors';
import { useVisible } from './useVisible.js';

export const POLL_MS = 2000;

export interface Query<T> {
  /** The last answer. It stays while a newer one is on its way, or failed. */
  data: T | undefined;
  error: Error | null;
  refresh: () => void;
}

/** Loads when `inputs` change, again after an outage, and with `poll` for as long as the page is visible. */
export function useQuery<T>(
  load: (signal: AbortSignal) => Promise<T>,
  inputs: readonly unknown[],
  { poll = false } = {},
): Query<T> {
  const [state, setState] = useState<Omit<Query<T>, 'refresh'>>({ data: undefined, error: null });
  const [round, setRound] = useState(0);
  const polling = useVisible() && poll;
  useEffect(() => {
    const left = new AbortController();
    let timer: ReturnType<typeof setTimeout> | undefined;
    function attempt(): void {
      load(left.signal).then(
        (data) => {
          if (left.signal.aborted) return;
          setState({ data, error: null });
          if (polling) timer = setTimeout(attempt, POLL_MS);
        },
        (error: Error) => {
          if (left.signal.aborted) return;
          setState(({ data }) => ({ data, error }));
          if (polling || isOutage(error)) timer = setTimeout(attempt, POLL_MS);
        },
      );
    }
    attempt();
    return () => {
      left.abort();
      clearTimeout(timer);
    };
  }, [...inputs, round, polling]);
  return { ...state, refresh: () => setRound((last) => last + 1) };
}
