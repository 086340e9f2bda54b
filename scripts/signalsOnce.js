import { constants } from 'node:os';

const ECHO_MS = 1000;
const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'];

/**
 * Ctrl-C reaches a script twice: from the terminal, and again from npm, which passes on what it gets. A server would
 * take the echo for "stop now, do not drain". Call this before anything else listens for signals.
 */
export function hearSignalsOnce() {
  const emit = process.emit.bind(process);
  let heardAt = -Infinity;
  process.emit = (event, ...args) => {
    if (!STOP_SIGNALS.includes(event)) return emit(event, ...args);
    if (performance.now() - heardAt < ECHO_MS) return true;
    heardAt = performance.now();
    // A closed terminal is a request to stop like any other.
    const signal = event === 'SIGHUP' ? 'SIGTERM' : event;
    // Our own listener, below, has switched off the default, which is to die.
    if (process.listenerCount(signal) === 1) process.exit(128 + constants.signals[signal]);
    return emit(signal, signal, constants.signals[signal]);
  };
  for (const signal of STOP_SIGNALS) process.on(signal, () => undefined);
}
