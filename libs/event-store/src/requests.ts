import { Injectable } from '@nestjs/common';
import { Outage } from '#database/outage';
import { Refusal } from '#domain/refusal';
import type { Decider, Decision } from '#domain/tree/decision';
import { idempotent, recordedAnswer, type RequestKey, type Sender } from '#domain/tree/idempotent';
import { pausable, pausably } from '#domain/tree/pausable';
import { SYSTEM } from '#domain/values';
import { EventStore } from './eventStore.js';
import { digest } from './hashChain.js';

/**
 * Every write has two parts: its preparation, which may do I/O and leaves the tree as it is, and the decider that this gives.
 * REST, slash commands and the model's tools share both, and differ only in how they commit the decider.
 */
export type Prepared<Answer> = Decider<Answer> | Promise<Decider<Answer>>;

interface Target {
  treeId: string;
  sessionKey: string;
}

export const requestKeyOf = ({ idempotency }: Sender, sessionKey: string): RequestKey | null =>
  idempotency && { sessionKey, receiptId: digest([sessionKey, idempotency.key]), fingerprint: idempotency.fingerprint };

/** Turns a refusal of the preparation into one of the decider, where a recorded answer can still win over it. */
export async function deferRefusal<Answer>(prepare: () => Prepared<Answer>): Promise<Decider<Answer>> {
  try {
    return await prepare();
  } catch (error) {
    if (!(error instanceof Refusal) || error instanceof Outage) throw error;
    return () => {
      throw error;
    };
  }
}

/** Commits the writes of callers, once for each Idempotency-Key. */
@Injectable()
export class Requests {
  constructor(private readonly eventStore: EventStore) {}

  /** `lastCheck` may still refuse the request, even one that has a recorded answer. */
  async submit<Answer>(
    sender: Sender,
    { treeId, sessionKey }: Target,
    prepare: () => Prepared<Answer>,
    lastCheck?: Decider<unknown>,
  ): Promise<Answer> {
    const key = requestKeyOf(sender, sessionKey);
    const once = idempotent(key, await deferRefusal(prepare));
    const decider = pausable(function* (d: Decision) {
      const answer = yield* pausably(once, d);
      lastCheck?.(d);
      return answer;
    });
    return (await this.eventStore.execute(treeId, sender.actor, decider, false, sender.cause)).result;
  }

  /** For a preparation that leaves something behind, such as a thread. A repeat of the request skips it. */
  async submitUnlessRepeated<Answer>(sender: Sender, target: Target, prepare: () => Prepared<Answer>): Promise<Answer> {
    const key = requestKeyOf(sender, target.sessionKey);
    const recorded = key && (await this.dryRun(target.treeId, (d) => recordedAnswer(d, key)));
    return recorded ? (recorded.answer as Answer) : this.submit(sender, target, prepare);
  }

  /** What a decider would answer now. Nothing is written. */
  async dryRun<Answer>(treeId: string, decider: Decider<Answer>): Promise<Answer> {
    return (await this.eventStore.execute(treeId, SYSTEM, (d) => d.dryRun(decider))).result;
  }
}
