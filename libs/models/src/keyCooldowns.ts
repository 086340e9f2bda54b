import { hash } from 'node:crypto';
import memoize from 'memoize';
import { clock } from '#clock/clock';
import type { Credential } from '#config/config';
import type { ProviderStore } from './traffic/providerStore.js';

/** Names a key where its value must not be stored. A label would not do: the key behind it can change. */
export const fingerprint = memoize(({ key }: Credential): string => hash('sha256', key, 'base64url').slice(0, 12), {
  cache: new WeakMap(),
});

/** Which keys a provider has lately refused, to any worker. */
export class KeyCooldowns {
  /** This process's own findings, which count before the store has them. */
  private readonly ends = new Map<string, number>();

  constructor(private readonly store: ProviderStore) {}

  start(provider: string, credential: Credential, ms: number): void {
    this.ends.set(`${provider} ${credential.key}`, clock.now() + ms);
    this.store
      .update(provider, (state, now) => (state.keyCooldowns[fingerprint(credential)] = now + ms))
      .catch(() => undefined);
  }

  remainingMs(provider: string, credential: Credential): number {
    const own = this.ends.get(`${provider} ${credential.key}`) ?? 0;
    const shared = this.store.peek(provider).keyCooldowns[fingerprint(credential)] ?? 0;
    return Math.max(0, Math.max(own, shared) - clock.now());
  }

  /** The first key that is ready, else the one that will be ready soonest: a cooldown never leaves a call without a key. */
  choose(provider: string, credentials: readonly Credential[]): Credential | undefined {
    return credentials.toSorted((a, b) => this.remainingMs(provider, a) - this.remainingMs(provider, b))[0];
  }
}
