import fc from 'fast-check';
import { expect, test } from 'vitest';
import { startOffshoot } from '#test/offshoot';
import { modelName, type Message, type ThinkingLevel } from '#domain/model';
import { requestBody } from '#models/requestBody';
import { WireCheck } from '#models/wireCheck';
import { fixture, RELEASES } from './releases.js';
import { hashBodies, MODEL_REFS } from './wireCases.js';

test.each(RELEASES)('wire revision $wireRevision gives the bodies of release $name, byte for byte', (release) => {
  const { wireRevision } = release;
  const hashes = hashBodies((model, request) => requestBody(model, { ...request, wireRevision }));
  expect(hashes).toEqual(fixture(release, 'wireBodies.json'));
});

test("checking only a run's new messages finds every request that a check of the whole would", () => {
  const step = fc.record({
    text: fc.constantFrom('', '', 'Looking'),
    carry: fc.constantFrom(null, null, { signature: 'sig' }, { asPart: true }),
    hasCall: fc.boolean(),
    isSteered: fc.boolean(),
    ephemeral: fc.constantFrom(null, null, 'Now'),
    noteAt: fc.option(fc.nat(), { freq: 2 }),
  });
  const user = (text: string): Message => ({ role: 'user', text });
  const levels = fc.constantFrom<ThinkingLevel | null>(null, 'off', 'low');
  const property = fc.property(fc.constantFrom(...MODEL_REFS), levels, fc.array(step), (model, thinking, steps) => {
    const check = new WireCheck();
    let messages = [user('Go')];
    for (const { text, carry, hasCall, isSteered, ephemeral, noteAt } of steps) {
      const request = {
        system: '',
        tools: [],
        toolChoice: 'auto',
        messages,
        thinking,
        ephemeral,
        wireRevision: 1,
      } as const;
      expect(check.differsToday([model], request)).toBe(new WireCheck().differsToday([model], request));

      const calls = hasCall ? [{ id: 'c1', name: 'read', arguments: '{}' }] : [];
      messages = [
        ...messages,
        { role: 'assistant', model: modelName(model), text, calls, thinking: carry ? [{ text: 'Hm', carry }] : [] },
        ...calls.map((): Message => ({ role: 'tool', name: 'read', text: 'found', isError: false })),
        ...(isSteered ? [user('More')] : []),
      ];
      // As a cut puts its note into the past.
      const place = (noteAt ?? 0) % messages.length;
      if (noteAt !== null && messages[place]!.role !== 'tool') messages.splice(place, 0, user('A summary'));
    }
  });
  // Empty replies are not sent, so here a user's message follows a tool's result, which Mistral refuses.
  const empty = { text: '', carry: null, hasCall: false, isSteered: false, ephemeral: null, noteAt: null } as const;
  const apart = [{ ...empty, hasCall: true }, empty, { ...empty, isSteered: true }, empty];
  const mistral = { ...MODEL_REFS.find(({ id }) => id === 'devstral')!, provider: 'acme' };
  fc.assert(property, { seed: 1, numRuns: 2000, examples: [[mistral, null, apart]] });
});

test("a request is rebuilt as it was sent, by the first release's rules while one of its pods lives", async () => {
  const app = await startOffshoot({
    config: { models: { providers: { scripted: { models: [{ id: 'small' }, { id: 'gpt-5.4' }] } } } },
  });
  const run = async (name: string, model: string) => {
    const key = await app.session({ name });
    const { runId } = await app.ended((await app.spawn(key, `@${name}`, { model })).runId);
    const upgrades = (await app.events(key)).filter(({ type }) => type === 'wire.upgraded').length;
    return { runId, upgrades, sent: app.callsBy(name)[0]!.body };
  };
  await app.sql(`
    INSERT INTO pods (id, is_worker, backend, renewed_at, lease_until, activity)
    VALUES ('old', false, 'postgres', now(), now() + interval '1 hour', '{}')`);
  const beside = await run('beside', 'scripted/gpt-5.4');
  await app.sql(`DELETE FROM pods WHERE id = 'old'`);
  const [changed, unchanged] = [await run('changed', 'scripted/gpt-5.4'), await run('same', 'scripted/small')];

  expect([beside.upgrades, changed.upgrades, unchanged.upgrades]).toEqual([0, 1, 0]);
  expect(beside.sent).not.toHaveProperty('reasoning_effort');
  expect(changed.sent).toHaveProperty('reasoning_effort', 'none');
  for (const { runId, sent } of [beside, changed, unchanged]) {
    expect(await app.get(`/v1/runs/${runId}/steps/1/request`)).toEqual(sent);
  }
});
