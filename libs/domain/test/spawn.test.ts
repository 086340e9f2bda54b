import { describe, expect, it } from 'vitest';
import type { Decider } from '../src/tree/decision.js';
import { spawn } from '../src/spawning/spawn.js';
import type { SpawnOrder } from '../src/spawning/spawnOrder.js';
import { offeredTools } from '../src/tools/offeredTools.js';
import { PRICED, settingsWith, UNPRICED } from './support/settings.js';
import { spawning } from './support/worker.js';
import { FACTS, given, givenHosted, order, ROOT } from './support/world.js';

const spawnOf =
  (changes: Partial<SpawnOrder> = {}, requesterKey = ROOT, facts = FACTS): Decider<unknown> =>
  (d) =>
    spawn(d, requesterKey, order(changes), facts);

describe('spawning', () => {
  it('queues a child in a session of its own, with a longer key at each level', () => {
    const world = given({}, { metadata: { customer: 'a', job: '1' } });
    const child = world.spawn({ metadata: { job: '2' } });
    expect(world.emitted).toEqual(['session.created', 'run.spawned']);
    expect(child).toMatchObject({ status: 'queued', spec: { depth: 1, metadata: { customer: 'a', job: '2' } } });
    expect(child.sessionKey).toBe(`agent:main:subagent:${child.spec.sessionId}`);
    const grandchild = world.spawn({}, child.sessionKey);
    expect(grandchild.sessionKey).toBe(`${child.sessionKey}:subagent:${grandchild.spec.sessionId}`);
  });

  it('gives the task as the first user message, and logs a shared prompt once', () => {
    const world = given();
    expect(world.start({ context: 'in src' }).step.inputs).toEqual([
      { kind: 'task', text: '[Subagent Task]\ncount the files\n\nContext:\nin src' },
    ]);
    world.start();
    expect(world.events('prompt.recorded')).toHaveLength(1);
  });

  it('replaces what cannot be stored', () => {
    expect(given().spawn({ task: 'a\0b\ud800' }).spec.task).toBe('a\uFFFDb\uFFFD');
  });

  it("takes model and thinking from the call, else the agent's subagents, else the requester", () => {
    const inherits = given({ agents: { main: { thinking: 'low' } } });
    expect(inherits.spawn().spec.runtime).toMatchObject({ models: [PRICED], thinking: 'low' });
    const world = given({ agents: { main: { subagents: { model: [UNPRICED], thinking: 'high' } } } });
    expect(world.spawn().spec.runtime).toMatchObject({ models: [UNPRICED], thinking: 'high' });
    expect(world.spawn({ model: 'priced', thinking: 'off' }).spec.runtime).toMatchObject({
      models: [PRICED],
      thinking: 'off',
    });
    expect(world.spawn({ model: 'nope' }).warnings).toEqual(['model "nope" is unknown, so acme/unpriced is used']);
  });

  it('follows allowAgents, requireAgentId and the key', () => {
    expect(given({ agents: { coder: {} } }).refusal(spawnOf({ agentId: 'coder' }))).toMatch(/^agent_not_allowed/);
    const world = given({
      agents: { main: { subagents: { allowAgents: ['coder', 'gone'], requireAgentId: true } }, coder: {} },
    });
    expect(world.refusal(spawnOf())).toMatch(/^agent_id_required.*allowed: coder$/);
    expect(world.refusal(spawnOf({ agentId: 'gone' }))).toMatch(/^unknown_agent/);
    expect(world.refusal(spawnOf({ agentId: 'coder' }, ROOT, { ...FACTS, permittedAgents: ['main'] }))).toMatch(
      /^forbidden/,
    );
    expect(world.spawn({ agentId: 'coder' }).sessionKey).toMatch(/^agent:coder:subagent:/);
  });

  it('lets nobody out of a sandbox', () => {
    expect(given().refusal(spawnOf({ sandbox: 'require' }))).toMatch(/^sandbox_required/);
    const world = given({ agents: { main: { sandbox: 'all', subagents: { allowAgents: ['*'] } }, open: {} } });
    expect(world.refusal(spawnOf({ agentId: 'open' }))).toMatch(/^sandbox_required/);
    expect(world.refusal(spawnOf({ runtime: 'acp', agentId: 'codex' }))).toMatch(/^runtime_unavailable/);
    expect(world.spawn().spec).toMatchObject({ sandboxed: true, backend: 'bubblewrap' });
  });

  it('warns of what an ACP harness has no use for', () => {
    const acp = { runtime: 'acp', agentId: 'codex' } as const;
    expect(givenHosted().spawn({ ...acp, streamTo: 'parent' }).warnings).toEqual([]);
    const { warnings } = given().spawn({ ...acp, thinking: 'high', maxIterations: 3, streamTo: 'parent' });
    expect(warnings.map((warning) => warning.split(' ')[0])).toEqual(['thinking', 'maxIterations', 'streamTo']);
  });

  it('makes orchestrators of spawned children above the last level, and of delegated ones that ask', () => {
    const world = given({ maxSpawnDepth: 2 });
    const boss = world.spawn();
    expect(boss.spec).toMatchObject({
      role: 'orchestrator',
      tools: ['read', 'exec', 'sessions_spawn', 'sessions_yield', 'delegate_task'],
    });
    expect(world.spawn({}, boss.sessionKey).spec).toMatchObject({ role: 'leaf', tools: ['read', 'exec'] });
    expect(world.spawn({ origin: 'delegate' }).spec.role).toBe('leaf');
    expect(world.spawn({ origin: 'delegate', role: 'orchestrator' }).spec.role).toBe('orchestrator');
    expect(given({ orchestratorEnabled: false }).spawn().spec.role).toBe('leaf');
  });

  it('narrows tools down the tree, and never widens them', () => {
    const world = given();
    const boss = world.spawn({ tools: ['READ', 'sessions_spawn'] });
    const child = world.spawn({ tools: ['read', 'exec'] }, boss.sessionKey);
    expect(child.spec).toMatchObject({ tools: ['read'], warnings: ['tool policy keeps exec from the child'] });
    expect(offeredTools(world.settings, child.spec, FACTS.catalog)).toEqual(['read']);
    expect(offeredTools(settingsWith({ maxSpawnDepth: 1 }), boss.spec, FACTS.catalog)).toEqual(['read']);
    expect(world.refusal(spawnOf({ tools: ['teleport'] }))).toMatch(/^unknown_tool.*teleport/);
  });
});

describe('spawn limits', () => {
  it('counts only unfinished children', () => {
    const world = given({ maxChildrenPerAgent: 1 });
    const first = world.start();
    expect(world.refusal(spawnOf())).toMatch(/^child_limit.*maxChildrenPerAgent \(1\)/);
    first.say('done');
    expect(world.spawn().status).toBe('queued');
  });

  it('refuses children of the last level, of a leaf and of an ended run', () => {
    const shallow = given({ maxSpawnDepth: 1 });
    expect(shallow.refusal(spawnOf({}, shallow.spawn().sessionKey))).toMatch(/^depth_limit.*maxSpawnDepth \(1\)/);
    const world = given();
    expect(world.refusal(spawnOf({}, world.spawn({ origin: 'delegate' }).sessionKey))).toMatch(/^depth_limit.*leaf/);
    expect(world.refusal(spawnOf({}, world.start().say('done').sessionKey))).toMatch(/^run_ended/);
  });

  it('refuses while an admin has paused spawning', () => {
    const world = given();
    world.spawningPaused = true;
    expect(world.refusal(spawnOf({}, ROOT))).toMatch(/^spawning_paused/);
  });

  it('lets one turn start 50 children, and tells the model of the refusal', () => {
    const world = givenHosted({ maxChildrenPerAgent: 100 });
    const turn = world.claim(world.send('go')).call(Array(51).fill('sessions_spawn'));
    while (turn.directive.do === 'run-tool') turn.apply(spawning(order(), FACTS));
    expect(world.session().children).toBe(50);
    expect(JSON.parse(world.texts(ROOT).at(-1)!)).toMatchObject({ status: 'error', code: 'turn_spawn_limit' });
    world.send('one more');
    turn.say('started').call('sessions_spawn').apply(spawning(order(), FACTS));
    expect(world.session().children).toBe(51);
  });
});

describe('forks', () => {
  it("starts from the requester's transcript with open calls closed, and does not count its usage again", () => {
    const world = givenHosted();
    world
      .claim(world.send('hello'))
      .call('sessions_spawn', 'on it')
      .apply(spawning(order({ fork: true }), FACTS));
    const child = world.claim(world.tree.unfinishedRuns(ROOT)[0]!).say('done');
    expect(world.texts(child.sessionKey)).toEqual([
      'hello',
      'on it',
      expect.stringContaining('no result'),
      '[Subagent Task]\ncount the files',
      'done',
    ]);
    expect(child.run.usage.total).toBe(100);
  });

  it('starts isolated, with a warning, past 100,000 tokens', () => {
    const world = givenHosted();
    world.claim(world.send('hello')).say('hi', { tokens: { input: 100_000, output: 1, cacheRead: 0, cacheWrite: 0 } });
    const child = world.spawn({ fork: true });
    expect(world.session(child.sessionKey).spec.fork).toBeNull();
    expect(child.warnings).toEqual([expect.stringContaining('starts isolated')]);
  });

  it('is refused to an external session', () => {
    expect(given().refusal(spawnOf({ fork: true }))).toMatch(/^no_transcript/);
  });
});
