import { Refusal } from '../refusal.js';
import type { Cause } from '../runs/cause.js';
import type { Decider, Decision } from './decision.js';
import { pausable, pausably } from './pausable.js';
import type { Actor } from '../values.js';

export interface Sender {
  actor: Actor;
  cause?: Cause;
  /** The request's Idempotency-Key, and a hash of what was asked. */
  idempotency: { key: string; fingerprint: string } | null;
}

/** An Idempotency-Key, scoped to its session, and a hash of the request that carried it. */
export interface RequestKey {
  sessionKey: string;
  receiptId: string;
  fingerprint: string;
}

export function recordedAnswer(d: Decision, key: RequestKey): { answer: unknown } | null {
  const receipt = d.tree.find('receipt', key.receiptId);
  if (!receipt || receipt.spec.fingerprint === key.fingerprint) return receipt?.spec ?? null;
  throw new Refusal('idempotency_conflict', 'this Idempotency-Key was already used with another request');
}

/** The recorded answer wins. A refusal throws past the record, so it is not remembered. */
export function idempotent<Result>(key: RequestKey | null, decider: Decider<Result>): Decider<Result> {
  if (!key) return decider;
  return pausable(function* (d) {
    const recorded = recordedAnswer(d, key);
    if (recorded) return recorded.answer as Result;
    const answer = yield* pausably(decider, d);
    const { sessionKey, ...receipt } = key;
    d.emit(sessionKey, 'request.recorded', { ...receipt, answer: answer ?? null });
    return answer;
  });
}
