import { randomUUID } from 'node:crypto';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { daytonaAccount } from './support/hosted/fakeDaytona.js';
import { modalAccount } from './support/hosted/fakeModal.js';
import { CONTAINER, eventually, openToolbox, sessionIdIn, type Setup } from './support/toolbox.js';

const MINUTE = 60_000;

describe.each([
  ['modal', modalAccount],
  ['daytona', daytonaAccount],
] as const)('a sandbox on %s', (backend, account) => {
  const open = (setup: Setup = {}) => openToolbox({ ...setup, backend });
  const sandboxesOf = ({ options }: ReturnType<typeof open>) =>
    [...account.sandboxes].filter(([name]) => name.includes(options.owner.treeId)).map(([, sandbox]) => sandbox);

  test('serves the runs of one tree, also when they start at once, and no other tree', async () => {
    const first = open();
    const sibling = open({ folder: first.folder, owner: { ...first.options.owner, runId: randomUUID() } });
    const stranger = open({ folder: first.folder });
    for (const { text } of await Promise.all([first, sibling, stranger].map(({ exec }) => exec('echo hi')))) {
      expect(text).toBe('hi');
    }
    expect([sandboxesOf(first).length, sandboxesOf(stranger).length]).toEqual([1, 1]);
  });

  test('with the network is not given to a run without it', async () => {
    const online = open({ network: true });
    await online.exec('true');
    await open({ folder: online.folder, owner: online.options.owner, network: false }).exec('true');
    expect(sandboxesOf(online)).toHaveLength(2);
  });

  test('stays up while a run has it open, stops once it is idle, and starts again for the next', async () => {
    vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval', 'Date'] });
    onTestFinished(() => void vi.useRealTimers());
    const first = open();
    const isRunning = () => sandboxesOf(first).map(({ machine }) => machine.isRunning);
    await first.exec('true');
    await vi.advanceTimersByTimeAsync(15 * MINUTE);
    expect(isRunning()).toEqual([true]);

    await first.toolbox.close();
    await vi.advanceTimersByTimeAsync(6 * MINUTE);
    expect(isRunning()).toEqual([false]);

    const next = [1, 2].map(() => open({ folder: first.folder, owner: first.options.owner }).exec('echo back'));
    expect(await Promise.all(next)).toMatchObject([{ text: 'back' }, { text: 'back' }]);
    expect(isRunning()).toEqual([true]);
  });

  test('that the service stops costs the command in it, and no later one', async () => {
    const opened = open();
    const sessionId = sessionIdIn(await opened.exec('echo up; sleep 300', { background: true }));
    await eventually(async () =>
      expect((await opened.call('process', { action: 'log', sessionId })).text).toMatch(/^up/),
    );
    sandboxesOf(opened)[0]!.machine.stop();
    expect((await opened.call('process', { action: 'wait', sessionId })).text).toContain(
      'its shell failed or was lost',
    );
    expect((await opened.exec('echo again')).text).toBe('again');
  });

  test('that the service stops between commands costs one, and no later one', async () => {
    const opened = open();
    await opened.exec('true');
    sandboxesOf(opened)[0]!.machine.stop();
    await opened.exec('true');
    expect((await opened.exec('echo again')).text).toBe('again');
  });

  test('is listed under its tree, and removed with its files', async () => {
    const opened = open();
    const { host, options } = opened;
    const listed = async () =>
      (await host.sandboxes(options)).filter(({ ownerId }) => ownerId === options.owner.treeId);
    await opened.exec('true');
    const found = await listed();
    expect(found).toHaveLength(1);
    await found[0]!.remove();
    expect(await listed()).toEqual([]);
    expect(sandboxesOf(opened).filter(({ machine }) => machine.isRunning)).toEqual([]);
  });
});

const container = { ...CONTAINER, cpus: 2, memoryBytes: 3 * 2 ** 30, diskBytes: 5 * 2 ** 30, idleSeconds: 90 };

test('Modal is asked for the limits, no network, and a volume for the folder', async () => {
  const { exec, options, folder } = openToolbox({ backend: 'modal', container });
  await exec('true');
  const [name, { image, params }] = [...modalAccount.sandboxes].at(-1)!;
  expect([image, params]).toEqual([
    container.images.modal,
    {
      name,
      tags: { 'offshoot.tree': options.owner.treeId, 'offshoot.run': options.owner.runId },
      volumes: { [folder]: { name } },
      blockNetwork: true,
      timeoutMs: 24 * 60 * MINUTE,
      idleTimeoutMs: 90_000,
      cpu: 0.125,
      cpuLimit: 2,
      memoryMiB: 128,
      memoryLimitMiB: 3072,
    },
  ]);
});

test("Modal's volumes are listed past the first page, and others' are left out", async () => {
  const trees = Array.from({ length: 250 }, () => randomUUID());
  modalAccount.volumes = new Map(
    [...trees.map((id) => `offshoot-${id}-0123abcd`), 'theirs'].map((name, at) => [name, at + 1]),
  );
  const { host, options } = openToolbox({ backend: 'modal' });
  expect((await host.sandboxes(options)).map(({ ownerId }) => ownerId)).toEqual(trees.toReversed());
});

test('Daytona is asked for the limits and no network, and keeps no session of a command that is over', async () => {
  const { exec, options } = openToolbox({ backend: 'daytona', container });
  await exec('true');
  const sandbox = [...daytonaAccount.sandboxes.values()].at(-1)!;
  expect(sandbox.params).toEqual({
    name: sandbox.name,
    labels: expect.objectContaining({ 'offshoot.tree': options.owner.treeId, 'offshoot.run': options.owner.runId }),
    image: container.images.daytona,
    resources: { cpu: 2, memory: 3, disk: 5 },
    networkBlockAll: true,
    autoStopInterval: 2,
    autoArchiveInterval: 60,
  });
  await eventually(() => expect(sandbox.sessions.size).toBe(0));
});

test('Daytona keeps no session of a command that it could not start', async () => {
  const { exec } = openToolbox({ backend: 'daytona' });
  await exec('true');
  const sandbox = [...daytonaAccount.sandboxes.values()].at(-1)!;
  vi.spyOn(sandbox.process, 'executeSessionCommand').mockRejectedValueOnce(new Error('bad gateway'));
  expect((await exec('true')).text).toContain('bad gateway');
  await eventually(() => expect(sandbox.sessions.size).toBe(0));
});
