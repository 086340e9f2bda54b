import { setTimeout as sleep } from 'node:timers/promises';
import { Api, HEADERS, type Requester } from '../client.js';
import { peakMegabytes, report, timed } from '../figures.js';
import { withStack } from '../stack.js';

const [TREES, PER_TREE] = [100, 20];

async function longPoll(api: Api, { path }: Requester): Promise<boolean> {
  return (await api.send<{ announcements: unknown[] }>(`${path}/announcements?wait=60`)).announcements.length > 0;
}

async function eventStream(api: Api, { path }: Requester): Promise<boolean> {
  const headers = { ...HEADERS, accept: 'text/event-stream' };
  const { body } = await api.pool.request({ path: `${path}/events`, method: 'GET', headers });
  let seen = '';
  for await (const chunk of body) {
    seen = seen.slice(-40) + String(chunk);
    if (seen.includes('"announce.recorded"')) return true;
  }
  return false;
}

export async function waiters(): Promise<void> {
  for (const [name, waitOn] of Object.entries({ 'long polls': longPoll, 'event streams': eventStream })) {
    await withStack({}, async (stack) => {
      const [pod] = await Promise.all([stack.pod('api'), stack.pod('worker')]);
      const api = new Api(pod.url);
      const trees = await Promise.all(Array.from({ length: TREES }, (_, index) => api.session(`tree-${index}`)));
      const waiting = Promise.all(trees.flatMap((tree) => Array.from({ length: PER_TREE }, () => waitOn(api, tree))));
      await sleep(8000);
      const readMs = await timed(() => api.send('/v1/runs'));
      const allWokenMs = await timed(() => Promise.all([waiting, ...trees.map((tree) => tree.spawn())]));
      const woken = (await waiting).filter(Boolean).length;
      report(`${TREES * PER_TREE} ${name}`, { woken, allWokenMs, readMs, peakMegabytes: peakMegabytes(pod.pid) });
      await api.pool.destroy();
    });
  }
}
