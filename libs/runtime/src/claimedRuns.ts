import type { ClaimedRun } from './claimedRun.js';

/** The runs that this worker holds. A run may be here twice, while a claim that it has lost winds down. */
export class ClaimedRuns implements Iterable<ClaimedRun> {
  // By id, since every worker hears of every run's end.
  private readonly byRunId = new Map<string, Set<ClaimedRun>>();

  *[Symbol.iterator](): Iterator<ClaimedRun> {
    for (const claims of this.byRunId.values()) yield* claims;
  }

  add(claimed: ClaimedRun): void {
    this.byRunId.set(claimed.run.id, (this.byRunId.get(claimed.run.id) ?? new Set<ClaimedRun>()).add(claimed));
  }

  delete(claimed: ClaimedRun): void {
    const claims = this.byRunId.get(claimed.run.id);
    claims?.delete(claimed);
    if (claims?.size === 0) this.byRunId.delete(claimed.run.id);
  }

  /** Halts the run's claims up to that epoch. */
  fence(runId: string, throughEpoch: number): void {
    for (const claimed of this.byRunId.get(runId) ?? []) if (claimed.claim.epoch <= throughEpoch) claimed.halt();
  }
}
