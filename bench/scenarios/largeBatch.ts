import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Pod } from '#test/pods';
import { scratch } from '#test/scratch';
import { until } from '#test/until';
import { startWebhookSink } from '#test/webhookSink';
import { Api, HEADERS, type Requester } from '../client.js';
import { peakMegabytes, report, timed, type Figures } from '../figures.js';
import { withStack } from '../stack.js';

const env = {
  NODE_OPTIONS: `--max-old-space-size=512 --import ${new URL('../longestBlock.mjs', import.meta.url).href}`,
  LONGEST_BLOCK_FOLDER: scratch(),
};
const CLIENTS = 4;
const BATCH = 10_000;

/** Since the last call. */
async function longestBlock(pod: Pod): Promise<Figures> {
  const file = join(env.LONGEST_BLOCK_FOLDER, String(pod.pid));
  rmSync(file, { force: true });
  process.kill(pod.pid, 'SIGUSR2');
  await until('its longest block', () => existsSync(file));
  const { cpuMs, wallMs } = JSON.parse(readFileSync(file, 'utf8')) as { cpuMs: number; wallMs: number };
  return { longestBlockCpuMs: cpuMs, longestBlockMs: wallMs };
}

async function delegate(api: Api, { path }: Requester, count: number): Promise<string> {
  const tasks = Array.from({ length: count }, (_, index) => ({ goal: `Task ${index}` }));
  return `/v1/delegations/${(await api.send<{ delegationId: string }>(`${path}/delegate`, { tasks })).delegationId}`;
}

async function download(api: Api, path: string): Promise<number> {
  const { statusCode, body } = await api.pool.request({ path, method: 'GET', headers: HEADERS });
  let bytes = 0;
  for await (const chunk of body) bytes += (chunk as Buffer).length;
  if (statusCode !== 200) throw new Error(`${path} answered ${statusCode}`);
  return bytes;
}

/** A batch is finished, posted to a webhook, and read by several clients at once, in pods with a capped heap. */
export async function largeResults(count: number, chars: number): Promise<void> {
  const sink = await startWebhookSink();
  const model = { calls: 0, answer: randomBytes(chars / 2).toString('hex') };
  await withStack({ env, model, channels: { hook: sink.channel } }, async (stack) => {
    stack.atEnd(() => sink.close());
    const pods = [await stack.pod('api'), await stack.pod('worker')] as const;
    const api = new Api(pods[0].url);
    const requester = await api.session('batch', { fanOut: { concurrency: 64 }, route: { channel: 'hook', to: 'me' } });
    await Promise.all(pods.map(longestBlock));
    const assertAlive = (): void => {
      for (const pod of pods) if (!pod.alive) throw new Error(`the ${pod.role} died:\n${pod.output.slice(-3000)}`);
    };

    let batch = '';
    const postedMs = await timed(async () => {
      batch = await delegate(api, requester, count);
      while (sink.received.length === 0) await sleep(200).then(assertAlive);
    });
    const { counts } = await api.send<{ counts: Figures }>(`${batch}?limit=1`);
    if (counts.completed !== count) throw new Error(`not all completed: ${JSON.stringify(counts)}`);
    report(`${count} results of ${chars} characters`, { secondsUntilPosted: postedMs / 1000 });

    const paths = { batch, inbox: `${requester.path}/announcements`, export: '/v1/audit/export' };
    for (const [name, path] of Object.entries(paths)) {
      let sizes: number[] = [];
      const ms = await timed(async () => {
        sizes = await Promise.all(Array.from({ length: CLIENTS }, () => download(api, path)));
      }).finally(assertAlive);
      if (Math.min(...sizes) < count * chars) throw new Error(`${path} left results out`);
      report(`${CLIENTS} clients read the ${name}`, { megabytesEach: Math.min(...sizes) / 1e6, seconds: ms / 1000 });
    }
    for (const pod of pods) report(pod.role, { peakMegabytes: peakMegabytes(pod.pid), ...(await longestBlock(pod)) });
  });
}

/** How long another tree's spawn takes, while the same pod does each of the most costly things that it can be asked. */
export function neighbour(): Promise<void> {
  const model = { calls: 0, answer: `"${'a'.repeat(200)}!"` };
  return withStack({ env, model, subagents: { maxQueued: 2 * BATCH } }, async (stack) => {
    const pod = await stack.pod('all');
    const api = new Api(pod.url);
    const fanOut = { concurrency: 8 };
    const [busy, other] = [await api.session('busy', { fanOut }), await api.session('other', { fanOut })];
    for (let warmUp = 0; warmUp < 20; warmUp++) await other.spawn();

    async function measure(what: string, work: () => Promise<unknown>): Promise<void> {
      await longestBlock(pod);
      let [ms, slowestSpawnMs] = [0, 0];
      const working = timed(work).then((took) => (ms = took));
      while (ms === 0) {
        slowestSpawnMs = Math.max(slowestSpawnMs, await timed(() => other.spawn()));
        await Promise.race([working, sleep(50)]);
      }
      report(what, { seconds: ms / 1000, slowestSpawnMs, ...(await longestBlock(pod)) });
    }

    let batch = '';
    await measure(`Submitting ${BATCH}`, async () => (batch = await delegate(api, busy, BATCH)));
    await measure(`Stopping ${BATCH}`, () => api.send(`${batch}/stop?limit=1`, { force: true }));
    await measure('4 runs whose schema backtracks', () => {
      const request = { tasks: Array(4).fill({ goal: 'Answer' }), outputSchema: { pattern: '^(?=(a+)+$)' } };
      return api.send(`${busy.path}/delegate?wait=60`, request);
    });
  });
}
