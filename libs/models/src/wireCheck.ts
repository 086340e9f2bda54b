import isEqual from 'fast-deep-equal';
import type { Message, ModelRef, ModelRequest } from '#domain/model';
import { requestBody } from './requestBody.js';

/** Watches the requests of one run, for the first that today's rules would send differently. */
export class WireCheck {
  /** Of the last request that both sent alike. */
  private alike: readonly Message[] = [];

  /** Whether today's rules would send any of these models something else than the rules that the request names. */
  differsToday(models: readonly ModelRef[], request: ModelRequest): boolean {
    const recent = { ...request, messages: request.messages.slice(this.startOfUnchecked(request.messages)) };
    const today = { ...recent, wireRevision: undefined };
    const differs = models.some((model) => !isEqual(requestBody(model, recent), requestBody(model, today)));
    if (!differs) this.alike = request.messages;
    return differs;
  }

  /** No rule looks further back from a message than the last reply with calls, so a long run's past is checked once. */
  private startOfUnchecked(messages: readonly Message[]): number {
    const changed = this.alike.findIndex((message, index) => message !== messages[index]);
    const checked = changed < 0 ? this.alike : this.alike.slice(0, changed);
    const lastWithCalls = checked.findLastIndex((message) => message.role === 'assistant' && message.calls.length > 0);
    return Math.max(lastWithCalls, 0);
  }
}
