import type { Credential } from '#config/config';
import type { Cooldowns } from './cooldowns.js';
import type { Failure, FailureKind } from './failure.js';

const FIRST_DELAY_MS = 500;
const RATE_LIMIT_COOLDOWN_MS = 60_000;
const BAD_KEY_COOLDOWN_MS = 300_000;

/** The last model is worth more patience than one with a fallback behind it. */
const WITH_FALLBACK = { retries: { empty: 3, cut: 3, unavailable: 3, rate_limited: 3 }, longestWaitMs: 30_000 };
const LAST_RESORT = { retries: { empty: 3, cut: 3, unavailable: 4, rate_limited: 6 }, longestWaitMs: 300_000 };

/** For one call to one model: which key to use, and whether and when to try again. */
export class RetryPlan {
  private readonly patience: { retries: Partial<Record<FailureKind, number>>; longestWaitMs: number };
  private waits = 0;
  private rotations = 0;

  constructor(
    private readonly provider: string,
    private credentials: readonly Credential[],
    private readonly cooldowns: Cooldowns,
    hasFallback: boolean,
  ) {
    this.patience = hasFallback ? WITH_FALLBACK : LAST_RESORT;
  }

  credential(): Credential | undefined {
    return this.cooldowns.choose(this.provider, this.credentials);
  }

  /** Milliseconds until the next attempt, or `null` to give this model up. */
  after(failure: Failure, used: Credential | undefined): number | null {
    if (used) {
      const others = this.credentials.filter((credential) => credential !== used);
      if (failure.kind === 'bad_key') {
        this.cooldowns.start(this.provider, used, BAD_KEY_COOLDOWN_MS);
        this.credentials = others;
        return others.length > 0 ? 0 : null;
      }
      this.credentials = [...others, used];
      if (failure.kind === 'rate_limited') {
        this.cooldowns.start(this.provider, used, failure.retryAfterMs ?? RATE_LIMIT_COOLDOWN_MS);
        const anotherIsReady = others.some((other) => this.cooldowns.remainingMs(this.provider, other) === 0);
        if (anotherIsReady && this.rotations++ < others.length) return 0;
      }
    }
    return this.backOff(failure);
  }

  private backOff({ kind, retryAfterMs }: Failure): number | null {
    if (this.waits >= (this.patience.retries[kind] ?? 0)) return null;
    const wait = Math.max(retryAfterMs ?? 0, FIRST_DELAY_MS * 2 ** this.waits++);
    // Jitter keeps the children of one fan-out from coming back together.
    return wait > this.patience.longestWaitMs ? null : wait * (1 + Math.random() / 5);
  }
}
