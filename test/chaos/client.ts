import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { KEY } from '#test/deployment';
import { restClient, type Answered, type Json } from '#test/rest';
import type { Seat } from './cluster.js';
import type { Dice } from './dice.js';
import type { Findings } from './findings.js';

/** Far longer than any run of faults, so only what is lost for good runs into it. */
export const PATIENCE_MS = 120_000;

/** A caller as the docs ask for one: it tries either API again, under the same Idempotency-Key, until it has an answer. */
export class Client {
  constructor(
    private readonly apis: readonly Seat[],
    private readonly dice: Dice,
    private readonly findings: Findings,
  ) {}

  get(path: string): Promise<Json> {
    return this.persist('GET', path).then((answer) => bodyOf(answer, path, []));
  }

  /** Gives `null` for one of the `refusals`. Any other is an error. Some requests are sent twice at once. */
  async post(path: string, body: object = {}, refusals: readonly string[] = []): Promise<Json> {
    const headers = { 'idempotency-key': randomUUID() };
    const copies = Array.from({ length: this.dice.oneIn(8) ? 2 : 1 }, () => this.persist('POST', path, body, headers));
    const answers = (await Promise.all(copies)).map((answer) => bodyOf(answer, path, refusals)).filter(Boolean);
    if (new Set(answers.map((answer) => JSON.stringify(answer))).size > 1) {
      this.findings.fail('doubled runs', `one Idempotency-Key got two answers: ${JSON.stringify(answers)}`);
    }
    return answers[0] ?? null;
  }

  /** Follows a feed by its cursor until the items are `enough`. */
  async follow(sessionKey: string, feed: string, enough: (items: Json[]) => boolean): Promise<Json[]> {
    const deadline = Date.now() + PATIENCE_MS;
    const items: Json[] = [];
    for (let after = 0; !enough(items);) {
      if (Date.now() > deadline) throw new Error(`Gave up waiting for the ${feed} of ${sessionKey}`);
      const page = await this.get(`/v1/sessions/${sessionKey}/${feed}?wait=10&after=${after}`);
      items.push(...(page.toolCalls ?? page[feed]));
      after = page.nextAfter;
    }
    return items;
  }

  private async persist(method: string, path: string, body?: object, headers = {}): Promise<Answered> {
    for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(200)) {
      const api = restClient(this.dice.pick(this.apis).url, KEY);
      const answer = await api.send(method, path, body, headers).catch(() => null);
      if (answer && answer.status !== 503) return answer;
      this.findings.count('requests tried again');
    }
    throw new Error(`No API answered ${method} ${path}`);
  }
}

function bodyOf({ status, body, raw }: Answered, path: string, refusals: readonly string[]): Json {
  if (status < 300) return body;
  if (refusals.includes(body?.code)) return null;
  throw new Error(`${path} answered ${status}: ${raw}`);
}
