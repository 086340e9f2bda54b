import { Injectable } from '@nestjs/common';
import type { DelegateAnswer, RetryRequest, SpawnAnswer } from '#contracts/spawning';
import type { Delegation } from '#domain/batches/delegation';
import type { Run } from '#domain/runs/run';
import { retryBatch, retryRun } from '#domain/spawning/retry';
import { pausable, pausably } from '#domain/tree/pausable';
import { Requests } from '#event-store/requests';
import type { InTree } from '#read-models/repositories/projectionRepository';
import type { Caller } from '#tenants/caller';
import { BatchService, delegateAnswerOf, type Wait } from './batchService.js';
import type { Streamed } from './runList.js';
import { spawnAnswerOf } from './spawnService.js';

/** Goes on with work that failed, from where it stopped. */
@Injectable()
export class RetryService {
  constructor(
    private readonly requests: Requests,
    private readonly batches: BatchService,
  ) {}

  retryRun(caller: Caller, run: InTree<Run>, order: RetryRequest): Promise<SpawnAnswer> {
    return this.requests.submit(caller, run, () => (d) => spawnAnswerOf(retryRun(d, run.id, order)));
  }

  async retryBatch(
    caller: Caller,
    batch: InTree<Delegation>,
    order: RetryRequest,
    wait: Wait,
  ): Promise<Streamed<DelegateAnswer>> {
    const answer = await this.requests.submit(caller, batch, () =>
      pausable(function* (d) {
        return delegateAnswerOf(yield* pausably(retryBatch, d, batch.id, order, caller.agents));
      }),
    );
    return this.batches.withResults(batch.treeId, answer, wait);
  }
}
