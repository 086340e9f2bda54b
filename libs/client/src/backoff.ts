import type { OffshootError } from './errors.js';

const FIRST_DELAY_MS = 200;
const MAX_DELAY_MS = 5000;

/** Waits before retry number `retry`, counted from 0: as long as the server asked, else doubling, with jitter. */
export function backOff(retry: number, error: OffshootError | null, signal?: AbortSignal): Promise<void> {
  const ceiling = Math.min(FIRST_DELAY_MS * 2 ** retry, MAX_DELAY_MS);
  const ms = (error?.retryAfterSeconds ?? 0) * 1000 + ceiling * (0.5 + Math.random() / 2);
  // A signal of its own, since Node warns when many callers listen to one.
  const stop = AbortSignal.any(signal ? [signal] : []);
  return new Promise((resolve, reject) => {
    stop.throwIfAborted();
    const abort = (): void => {
      clearTimeout(timer);
      reject(stop.reason as Error);
    };
    const timer = setTimeout(() => {
      stop.removeEventListener('abort', abort);
      resolve();
    }, ms);
    stop.addEventListener('abort', abort, { once: true });
  });
}
