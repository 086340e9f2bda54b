import { setTimeout as sleep } from 'node:timers/promises';

type Falsy = false | 0 | '' | null | undefined;

/** Polls until `probe` gives something truthy, and returns that. The deadline only catches a hang. */
export async function until<T>(what: string, probe: () => T | Falsy | Promise<T | Falsy>, ms = 60_000): Promise<T> {
  const deadline = Date.now() + ms;
  for (let pause = 5; ; pause = Math.min(pause * 2, 100)) {
    const value = await probe();
    if (value) return value;
    if (Date.now() > deadline) throw new Error(`Gave up waiting for ${what} after ${ms} ms`);
    await sleep(pause);
  }
}
