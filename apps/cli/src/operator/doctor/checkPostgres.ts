import { PodRepository } from '#cluster/podRepository';
import { PodRow } from '#cluster/podRow';
import { WorkRepository } from '#cluster/workRepository';
import type { Config } from '#config/config';
import { findAccessProblem } from '#database/checkAccess';
import { certificateWarning } from '#database/connectionString';
import type { Database } from '#database/database';
import { openDataSource } from '#database/dataSource';
import { readHealth } from '#database/health';
import { EventStore } from '#event-store/eventStore';
import { READ_MODEL_ENTITIES } from '#read-models/readModelsModule';
import { OrphanRecovery } from '#worker/sweep/orphanRecovery';
import { findFault } from '#workspaces/volume';
import { counted } from '../counted.js';
import { FIX_HINT, type Finding } from './finding.js';

/** For when there is no database. One that doctor made in the wrong folder would pass for the real one from then on. */
export async function* checkDataFolder({ dataDir }: Config): AsyncGenerator<Finding> {
  const fault = await findFault(dataDir);
  const text = `there is no database in ${dataDir}`;
  yield fault
    ? { is: 'problem', text: `${text}, which ${fault}` }
    : { is: 'warning', text: `${text}: the first start makes it, or set DATABASE_URL or OFFSHOOT_DATA_DIR` };
}

export async function* checkPostgres(db: Database, url: string, config: Config, fix: boolean): AsyncGenerator<Finding> {
  const [warning, problem] = [certificateWarning(url), await findAccessProblem(db, !config.redisUrl)];
  if (warning) yield { is: 'warning', text: warning };
  if (problem) throw new Error(problem);
  const { version, unsafeSettings, schema } = await readHealth(db);
  yield { is: 'ok', text: `version ${version}${config.databaseUrl ? '' : `, embedded in ${config.dataDir}`}` };
  for (const name of unsafeSettings) yield { is: 'warning', text: `${name} is off: a crash can lose accepted runs` };
  if (!schema) {
    yield { is: 'warning', text: 'migrations are pending: the next start applies them, or run "offshoot migrate"' };
    return;
  }
  if (!schema.appendOnly)
    yield { is: 'problem', text: 'the trigger events_are_append_only is off or gone: run "offshoot audit verify"' };
  const backend = config.redisUrl ? 'redis' : 'postgres';
  for (const other of schema.liveBackends.filter((name) => name !== backend))
    yield {
      is: 'problem',
      text: `live pods keep their queues in ${other}, not ${backend}: set REDIS_URL alike on all`,
    };
  const source = await openDataSource(url, [...READ_MODEL_ENTITIES, PodRow], { connections: 1, noTimeouts: true });
  try {
    const work = new WorkRepository(source);
    yield await checkOrphans(db, work, config, fix);
    yield await checkWorkers(new PodRepository(source.getRepository(PodRow)), work);
  } finally {
    await source.destroy();
  }
}

async function checkOrphans(db: Database, work: WorkRepository, config: Config, fix: boolean): Promise<Finding> {
  const orphans = await work.orphans(config.cluster.leaseSeconds);
  if (orphans.length === 0) return { is: 'ok', text: 'no orphaned runs' };
  const found = `${counted(orphans.length, 'orphaned run')}, such as ${orphans[0]?.runId}`;
  if (!fix) return { is: 'problem', text: `${found}: start a worker, or ${FIX_HINT}` };
  // No job is added: a worker's sweeper derives them from Postgres.
  const noListeners = { onCommit: () => undefined, onAppend: () => undefined, onGroupError: () => undefined };
  const eventStore = new EventStore({ db, groupDb: db, settingsFor: () => config.settings, ...noListeners });
  await new OrphanRecovery(eventStore, work).recover(config.cluster.leaseSeconds);
  return { is: 'fixed', text: `${found}: queued again or ended, as subagents.recovery says` };
}

async function checkWorkers(pods: PodRepository, work: WorkRepository): Promise<Finding> {
  const [workers, loads] = await Promise.all([pods.liveWorkers(), work.queueLoads()]);
  const backlog = loads.reduce((sum, load) => sum + load.backlog, 0);
  const text = `${counted(workers.length, 'live worker')}, ${counted(backlog, 'job')} waiting`;
  return { is: workers.length === 0 && backlog > 0 ? 'warning' : 'ok', text };
}
