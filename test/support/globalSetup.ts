import { existsSync } from 'node:fs';
import { Cluster, clusterFolder } from '#postgres/cluster';
import { scratch } from './scratch.js';

/** Names the folder of the run's shared Postgres. It starts only when a test asks for a database. */
export default function setup(): () => Promise<void> {
  const folder = scratch();
  process.env.OFFSHOOT_TEST_POSTGRES = folder;
  return async () => {
    if (existsSync(clusterFolder(folder))) await (await Cluster.open(folder)).stop('immediate');
  };
}
