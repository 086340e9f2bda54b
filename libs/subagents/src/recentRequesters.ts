import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Outage } from '#database/outage';
import { Refusal } from '#domain/refusal';
import { openSession } from '#domain/sessions/sessions';
import type { Decider } from '#domain/tree/decision';
import { Requests, type Prepared } from '#event-store/requests';
import type { Caller, Requester } from '#tenants/caller';
import { Locator } from '#tenants/locator';

const MAX_CHARS = 2_000_000;

/** Saves a write the look-up of its session. A key stays with one tree until that is closed, which the commit shows. */
@Injectable()
export class RecentRequesters {
  private readonly found = new LRUCache<string, Requester>({
    maxSize: MAX_CHARS,
    sizeCalculation: (requester, key) => key.length + JSON.stringify(requester).length,
  });

  constructor(
    private readonly locator: Locator,
    private readonly requests: Requests,
  ) {}

  /** As `Requests.submit`, to the session that `keyOrId` names now. `prepare` may be called twice, so it must change nothing. */
  async submit<Answer>(
    caller: Caller,
    keyOrId: string,
    prepare: (requester: Requester) => Prepared<Answer>,
  ): Promise<Answer> {
    const key = JSON.stringify([caller.tenant, caller.agents, keyOrId]);
    const recent = this.found.get(key);
    if (recent) {
      const assertOpen: Decider<unknown> = (d) => openSession(d, recent.sessionKey);
      try {
        return await this.requests.submit(caller, recent, () => prepare(recent), assertOpen);
      } catch (error) {
        // Only a refusal is sure to have written nothing.
        if (!(error instanceof Refusal) || error instanceof Outage) throw error;
        this.found.delete(key);
      }
    }
    const requester = await this.locator.findSession(caller, keyOrId);
    const answer = await this.requests.submit(caller, requester, () => prepare(requester));
    this.found.set(key, requester);
    return answer;
  }
}
