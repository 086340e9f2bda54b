import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createReadStream, createWriteStream, existsSync, statSync } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import { fileFault } from '#config/fileFault';
import { loadConfig } from '#config/loadConfig';
import type { BackupSummary } from '#database/backup/format';
import { readBackup } from '#database/backup/readBackup';
import { restoreBackup } from '#database/backup/restoreBackup';
import { writeBackup } from '#database/backup/writeBackup';
import { migrate } from '#database/migrate';
import { print } from '../client/output.js';
import { counted } from './counted.js';
import { withDatabase, withExistingLog } from './withDatabase.js';

const STANDARD_STREAM = '-';

const described = ({ trees, events, takenAt }: BackupSummary): string =>
  `${counted(trees, 'tree')} and ${counted(events, 'event')}, as of ${new Date(takenAt).toISOString()}`;

/** The file appears only when it is whole and on disk, and only its owner can read it. */
async function writeBackupFile(url: string, file: string): Promise<BackupSummary> {
  const draft = `${file}.${randomUUID()}.partial`;
  const output = createWriteStream(draft, { flags: 'wx', mode: 0o600, flush: true });
  await once(output, 'open').catch((cause: unknown) => {
    throw new Error(`cannot write to the folder ${dirname(draft)}: ${fileFault(cause)}`, { cause });
  });
  try {
    const summary = await writeBackup(url, output);
    await rename(draft, file);
    return summary;
  } finally {
    await rm(draft, { force: true });
  }
}

export async function backUp(file: string): Promise<void> {
  if (file === STANDARD_STREAM) {
    if (process.stdout.isTTY) throw new Error('a backup is binary: redirect it, or name a file');
    console.error(`Backed up ${described(await withExistingLog((_db, url) => writeBackup(url, process.stdout)))}.`);
  } else {
    if (existsSync(file)) {
      const advice = statSync(file).isDirectory()
        ? 'is a folder: name a file in it'
        : 'exists, and a backup overwrites nothing';
      throw new Error(`${file} ${advice}`);
    }
    print(`Backed up ${described(await withExistingLog((_db, url) => writeBackupFile(url, file)))}, to ${file}.`);
  }
}

export async function restore(file: string): Promise<void> {
  const config = loadConfig(process.env, process.cwd());
  // First, so that a wrong file leaves no new database behind.
  const backup = await readBackup(file === STANDARD_STREAM ? process.stdin : createReadStream(file)).catch(
    (cause: NodeJS.ErrnoException) => {
      throw cause.syscall ? new Error(`cannot read ${file}: ${fileFault(cause)}`, { cause }) : cause;
    },
  );
  const summary = await withDatabase(config, async (db, url) => {
    await migrate(db, url);
    return restoreBackup(url, backup);
  });
  print(`Restored ${described(summary)}. Runs that were unfinished then go on when a worker starts.`);
}
