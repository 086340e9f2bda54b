import { useState } from 'react';

export interface Action {
  busy: boolean;
  error: Error | null;
  /** Does nothing while the last one is still under way. */
  run: (work: () => Promise<unknown>) => void;
}

export function useAction(): Action {
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState<Error | null>(null);
  function run(work: () => Promise<unknown>): void {
    if (busy) return;
    setBusy(true);
    setError(null);
    void work()
      .catch(setError)
      .finally(() => setBusy(false));
  }
  return { busy, error, run };
}
