import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tool, type Reply } from '#test/model';
import type { Offshoot } from '#test/offshoot';
import type { Json } from '#test/rest';
import { until } from '#test/until';

/** For tests that wait for a lease to lapse. They also pass if a busy machine lets a live worker's lapse. */
export const SHORT_LEASE = { leaseSeconds: 3, sweepSeconds: 0.2 };

/** Longer than any test, so nothing that happens under it can be a recovery. */
export const LONG_LEASE = { leaseSeconds: 600, sweepSeconds: 0.2 };

export const LOOKUP = { name: 'lookup', description: 'Asks the caller.', inputSchema: { type: 'object' } };

/** Leaves its pid as a line in a file each time it is run, then waits until it is let go. */
export const effect = (name: string): Reply =>
  tool('exec', { command: `echo $$ >> ${name}.effects; until [ -e ${name}.go ]; do sleep 0.05; done; echo finished` });

export const letGo = ({ workspace }: Offshoot, name: string): void => writeFileSync(join(workspace, `${name}.go`), '');

/** The pid of each time that the command was run, once there is one. */
export function effectsOf({ workspace }: Offshoot, name: string): Promise<number[]> {
  const file = join(workspace, `${name}.effects`);
  const lines = () => (existsSync(file) ? readFileSync(file, 'utf8').split('\n').slice(0, -1) : []);
  return until(`the effect of ${name}`, () => lines().length > 0 && lines().map(Number));
}

export const asked = (app: Offshoot, who: string, text = ''): Promise<boolean> =>
  until(`a model call by ${who} with "${text}"`, () => app.callsBy(who).some(({ all }) => all.includes(text)));

export async function eventsOf(app: Offshoot, runId: string, type: string): Promise<Json[]> {
  const rows = await app.sql('SELECT data FROM events WHERE run_id = $1 AND type = $2 ORDER BY seq', [runId, type]);
  return rows.map(({ data }) => data);
}

/** The value of one series, such as `offshoot_backlog{queue="subagent"}`. */
export async function metric({ url }: { url: string }, series: string): Promise<number | undefined> {
  const lines = (await (await fetch(`${url}/metrics`)).text()).split('\n');
  const line = lines.find((each) => each.startsWith(`${series} `));
  return line === undefined ? undefined : Number(line.slice(series.length));
}
