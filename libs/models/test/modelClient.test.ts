import { once } from 'node:events';
import { describe, expect, it, type TestContext } from 'vitest';
import { KeyCooldowns } from '#models/keyCooldowns';
import { AttemptError, type FailureKind } from '#models/attemptError';
import { LocalProviderStore } from '#models/traffic/providerStore';
import { RetryPlan } from '#models/retryPlan';
import { forever, gate, startModel, type Answer } from '#test/model';
import { connect, model, serve } from './harness.js';

const primary = model('openai-completions');
const backup = model('openai-completions', 'q/backup');

async function provider(test: TestContext, answer: Answer, keys: string[] = []) {
  const server = await startModel(answer);
  test.onTestFinished(() => server.close());
  return { baseUrl: server.url, keys, calls: server.calls };
}

describe.concurrent('ModelClient', () => {
  it.for([
    [{ text: ' ' }, 'empty_reply'],
    [{ text: '<think>only this</think>' }, 'empty_reply'],
    [{ text: 'Half', cut: 'end' }, 'model_unavailable'],
    [{ text: 'Half', cut: 'reset' }, 'model_unavailable'],
  ] as const)('tries %j four times', async ([reply, code], test) => {
    const p = await provider(test, () => reply);
    await expect(connect(test, { p }).call(primary)).rejects.toMatchObject({ code });
    expect(p.calls).toHaveLength(4);
  });

  it.for([
    [400, 'no such model', 'model_refused'],
    [403, 'not in your region', 'model_refused'],
    [401, 'wrong key', 'model_refused'],
    [400, "This model's maximum context length is 8192 tokens", 'context_overflow'],
  ] as const)('fails at once on %i %s', async ([status, error, code], test) => {
    const p = await provider(test, () => ({ status, error }), ['key-0']);
    await expect(connect(test, { p }).call(primary)).rejects.toMatchObject({
      code,
      message: `p/m: HTTP ${status}: ${error}`,
    });
    expect(p.calls).toHaveLength(1);
  });

  it('bounds a cause and clears it of secrets', async (test) => {
    const p = await provider(test, () => ({ status: 400, error: `key-0\nanother-secret ${'x'.repeat(9_000)}` }), [
      'key-0',
    ]);
    await expect(connect(test, { p }).call(primary)).rejects.toThrow(
      /^p\/m: HTTP 400: \[redacted\] \[redacted\] x{500,600}…$/,
    );
  });

  it.for([401, 402, 429])('moves to the next key on %i, and stays there', async (status, test) => {
    const answer: Answer = ({ headers }) => (headers.authorization === 'Bearer key-0' ? { status } : { text: 'ok' });
    const { call, seen } = connect(test, { p: await provider(test, answer, ['key-0', 'key-1']) });
    await call(primary);
    await call(primary);
    expect(seen.attempts).toEqual(['p#0', 'p#1', 'p#1']);
  });

  it('waits for Retry-After with its only key', async (test) => {
    const times: number[] = [];
    const answer: Answer = () =>
      times.push(Date.now()) > 1 ? { text: 'ok' } : { status: 429, headers: { 'retry-after': '1' } };
    await connect(test, { p: await provider(test, answer, ['key-0']) }).call(primary);
    expect(times[1]! - times[0]!).toBeGreaterThan(990);
  });

  it('falls back, and each provider sees only its own key', async (test) => {
    const p = await provider(test, () => ({ status: 503 }), ['key-p']);
    const q = await provider(test, () => ({ text: 'ok' }), ['key-q']);
    const reply = await connect(test, { p, q }).call(primary, { models: [primary, backup] });
    expect(reply.model).toEqual(backup);
    expect(p.calls.map((call) => call.headers.authorization)).toEqual(Array(4).fill('Bearer key-p'));
    expect(q.calls.map((call) => call.headers.authorization)).toEqual(['Bearer key-q']);
  });

  it('follows no redirect', async (test) => {
    const elsewhere = await provider(test, () => ({ text: 'ok' }));
    const p = await provider(test, () => ({ status: 307, headers: { location: elsewhere.baseUrl } }), ['key-0']);
    await expect(connect(test, { p }).call(primary)).rejects.toThrow('a redirect to');
    expect(elsewhere.calls).toEqual([]);
  });

  it('hangs up when aborted', async (test) => {
    const held = gate();
    const p = await provider(test, () => held.pass().then(forever));
    const stop = new AbortController();
    const outcome = connect(test, { p }).call(primary, { signal: stop.signal });
    await held.reached();
    const hungUp = once(p.calls[0]!.signal, 'abort');
    stop.abort('stopped');
    await expect(outcome).rejects.toBe('stopped');
    await hungUp;
  });

  it('sends nothing when aborted as its attempt begins', async (test) => {
    const p = await provider(test, () => ({ text: 'ok' }));
    const stop = new AbortController();
    const onAttempt = () => stop.abort('stopped');
    await expect(connect(test, { p }).call(primary, { signal: stop.signal, onAttempt })).rejects.toBe('stopped');
    expect(p.calls).toEqual([]);
  });

  it('stops waiting for a retry when aborted', async (test) => {
    const p = await provider(test, () => ({ status: 429, headers: { 'retry-after': '250' } }));
    const stop = new AbortController();
    const onRetry = () => setImmediate(() => stop.abort('stopped'));
    await expect(connect(test, { p }).call(primary, { signal: stop.signal, onRetry })).rejects.toBe('stopped');
  });

  it('times out on a stream that only pings', async (test) => {
    const pinging = await serve(test, (response) => {
      const timer = setInterval(() => response.write('data: {}\n\n'), 10);
      response.on('close', () => clearInterval(timer));
    });
    const stop = new AbortController();
    const { call } = connect(test, { p: { ...pinging, timeoutSeconds: 0.2 } });
    const outcome = call(primary, { signal: stop.signal, onRetry: ({ message }) => stop.abort(message) });
    await expect(outcome).rejects.toBe('p/m: no output for 0.2 s');
  });

  it('repeats a timeout once, and leaves the rest to a caller that can wait without a slot', async (test) => {
    const silent = await serve(test, () => undefined);
    const { call, seen } = connect(test, { p: { ...silent, timeoutSeconds: 0.2 } });
    await expect(call(primary, { patienceMs: 30_000 })).rejects.toMatchObject({ setback: { reason: 'outage' } });
    expect(seen.attempts).toHaveLength(2);
  });
});

it('holds 1,000 calls open at once', async (test) => {
  const held = gate();
  const { call } = connect(test, {
    p: await provider(test, ({ nth }) => held.pass().then(() => ({ text: `${nth}` }))),
  });
  const replies = Promise.all(Array.from({ length: 1_000 }, () => call(primary)));
  await held.reached(1_000);
  held.open();
  expect(new Set((await replies).map((reply) => reply.text)).size).toBe(1_000);
});

it.each<[FailureKind, number | null, number, number[]]>([
  ['unavailable', null, 1, [500, 1_000, 2_000, 4_000]],
  ['rate_limited', null, 1, [500, 1_000, 2_000, 4_000, 8_000, 16_000]],
  ['rate_limited', 0, 3, [0, 0, 500, 1_000, 2_000, 4_000, 8_000, 16_000]],
  ['rate_limited', 3_600_000, 2, [0]],
  ['bad_key', null, 3, [0, 0]],
])('plans for %s with Retry-After %s and %i keys', (kind, retryAfterMs, keyCount, expected) => {
  const keys = Array.from({ length: keyCount }, (_, n) => ({ key: `${n}`, label: `${n}` }));
  const plan = new RetryPlan('p', keys, new KeyCooldowns(new LocalProviderStore()), 'last');
  const next = () => plan.after(new AttemptError(kind, '', retryAfterMs), plan.credential());
  for (const least of expected)
    expect(next()).toSatisfy((ms: number | null) => ms !== null && ms >= least && ms <= least * 1.2);
  expect(next()).toBeNull();
});
