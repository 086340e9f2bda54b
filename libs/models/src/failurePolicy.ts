import type { FailureKind } from './attemptError.js';
import type { ModelErrorCode } from './modelError.js';

interface FailurePolicy {
  code: ModelErrorCode;
  /** The last model gets more retries than one with a fallback behind it. `lastBeforeWait` is `last` unless given. */
  retries: { withFallback: number; last: number; lastBeforeWait?: number };
  /** Whose fault it is. Only a `request`'s stops the fallback, and a `model`'s makes later calls skip the model. */
  faultOf: 'request' | 'reply' | 'model';
}

const NONE = { withFallback: 0, last: 0 };

export const FAILURE_POLICIES: Record<FailureKind, FailurePolicy> = {
  empty: { code: 'empty_reply', retries: { withFallback: 3, last: 3 }, faultOf: 'reply' },
  interrupted: { code: 'model_unavailable', retries: { withFallback: 3, last: 3 }, faultOf: 'reply' },
  unavailable: { code: 'model_unavailable', retries: { withFallback: 3, last: 4 }, faultOf: 'model' },
  // Each repeat holds the slot for a whole timeout. With none before a wait, one lost request would pass for an outage.
  timed_out: { code: 'model_unavailable', retries: { withFallback: 0, last: 4, lastBeforeWait: 1 }, faultOf: 'model' },
  rate_limited: { code: 'model_unavailable', retries: { withFallback: 3, last: 6 }, faultOf: 'model' },
  bad_key: { code: 'model_refused', retries: NONE, faultOf: 'model' },
  unpaid: { code: 'model_refused', retries: NONE, faultOf: 'model' },
  not_served: { code: 'model_refused', retries: NONE, faultOf: 'model' },
  refused: { code: 'model_refused', retries: NONE, faultOf: 'request' },
  overflow: { code: 'context_overflow', retries: NONE, faultOf: 'request' },
};
