import { execFile } from 'node:child_process';
import { stat } from 'node:fs/promises';
import { promisify } from 'node:util';

export const run = promisify(execFile);

export interface Account {
  uid: number;
  gid: number;
}

/** Postgres refuses to run as root, so root borrows an account. Null for everyone else, who run it as themselves. */
export async function accountFor(clusterFolder: string): Promise<Account | null> {
  if (process.getuid?.() !== 0) return null;
  const owner = await stat(clusterFolder).catch(() => null);
  if (owner && owner.uid !== 0) return { uid: owner.uid, gid: owner.gid };
  return lookUp('postgres').catch(() => lookUp('nobody'));
}

export async function handOver(account: Account | null, ...paths: string[]): Promise<void> {
  if (account) await run('chown', ['-R', `${account.uid}:${account.gid}`, ...paths]);
}

async function lookUp(name: string): Promise<Account> {
  const [uid, gid] = await Promise.all([run('id', ['-u', name]), run('id', ['-g', name])]);
  return { uid: Number(uid.stdout), gid: Number(gid.stdout) };
}
