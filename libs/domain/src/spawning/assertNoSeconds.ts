import { Refusal } from '../refusal.js';

/** For the budget of something that has no end to bound. */
export function assertNoSeconds(budget: { seconds?: number } | null | undefined, owner: 'session' | 'tenant'): void {
  if (budget?.seconds === undefined) return;
  throw new Refusal('invalid_request', `budget.seconds bounds one run, not a ${owner}: set it on a spawn or a batch`);
}
