import type { Credential } from '#config/config';
import type { AttemptError } from './attemptError.js';
import { FAILURE_POLICIES } from './failurePolicy.js';
import type { KeyCooldowns } from './keyCooldowns.js';

const FIRST_DELAY_MS = 500;
const RATE_LIMIT_COOLDOWN_MS = 60_000;
const BAD_KEY_COOLDOWN_MS = 300_000;
const LONGEST_WAIT_MS = { withFallback: 30_000, last: 300_000, lastBeforeWait: 10_000 };

/** `noWaits` still moves on to another key. `lastBeforeWait` leaves long waits to the caller, who holds no slot for them. */
export type RetryMode = 'withFallback' | 'last' | 'lastBeforeWait' | 'noWaits';

/** For one call to one model: which key to use, and whether and when to try again. */
export class RetryPlan {
  private waits = 0;
  private rotations = 0;

  constructor(
    private readonly provider: string,
    private credentials: readonly Credential[],
    private readonly cooldowns: KeyCooldowns,
    private readonly mode: RetryMode,
  ) {}

  credential(): Credential | undefined {
    return this.cooldowns.choose(this.provider, this.credentials);
  }

  /** Milliseconds until the next attempt, or `null` to give this model up. */
  after(error: AttemptError, used: Credential | undefined): number | null {
    if (used) {
      const others = this.credentials.filter((credential) => credential !== used);
      if (error.kind === 'bad_key' || error.kind === 'unpaid') {
        this.cooldowns.start(this.provider, used, BAD_KEY_COOLDOWN_MS);
        this.credentials = others;
        return others.length > 0 ? 0 : null;
      }
      this.credentials = [...others, used];
      if (error.kind === 'rate_limited') {
        this.cooldowns.start(this.provider, used, error.retryAfterMs ?? RATE_LIMIT_COOLDOWN_MS);
        const anotherIsReady = others.some((other) => this.cooldowns.remainingMs(this.provider, other) === 0);
        if (anotherIsReady && this.rotations++ < others.length) return 0;
      }
    }
    return this.backOff(error);
  }

  /** How long the provider wants no request at all: `Retry-After` is for the key that got it. */
  pauseAfter({ kind, retryAfterMs }: AttemptError): number | null {
    if (kind !== 'rate_limited' || retryAfterMs === null) return retryAfterMs;
    return Math.min(retryAfterMs, ...this.credentials.map((each) => this.cooldowns.remainingMs(this.provider, each)));
  }

  private backOff({ kind, retryAfterMs }: AttemptError): number | null {
    const { retries } = FAILURE_POLICIES[kind];
    if (this.mode === 'noWaits' || this.waits >= (retries[this.mode] ?? retries.last)) return null;
    const wait = Math.max(retryAfterMs ?? 0, FIRST_DELAY_MS * 2 ** this.waits++);
    // Jitter keeps the children of one fan-out from coming back together.
    return wait > LONGEST_WAIT_MS[this.mode] ? null : wait * (1 + Math.random() / 5);
  }
}
