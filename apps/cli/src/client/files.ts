import { randomUUID } from 'node:crypto';
import { existsSync, fstatSync, openAsBlob, statSync } from 'node:fs';
import { readFile, realpath, rename, rm, stat, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { Offshoot } from '#client/offshoot';
import { fileFault } from '#config/fileFault';
import { safeFileName } from '#domain/files/attachments';
import type { StoredFile } from '#domain/files/file';
import { connect } from './connect.js';
import { print, printJson, type JsonOption } from './output.js';
import { oneLine } from './plainText.js';
import { matchId } from './targets.js';

export interface AttachOption {
  attach?: string[];
}

async function uploadPath(offshoot: Offshoot, path: string): Promise<StoredFile> {
  // A pipe, such as `<(git diff)`, has no size to stream by.
  const content = await stat(path)
    .then<Blob | Buffer>((stats) => (stats.isFile() ? openAsBlob(path) : readFile(path)))
    .catch((cause: unknown) => {
      throw new Error(`Cannot read ${path}: ${fileFault(cause)}`, { cause });
    });
  return offshoot.files.upload(basename(path), content);
}

/** Uploads the files of `--attach`, and gives their ids. */
export async function uploadAll(
  offshoot: Offshoot,
  paths: readonly string[] | undefined,
): Promise<string[] | undefined> {
  return paths && Promise.all(paths.map(async (path) => (await uploadPath(offshoot, path)).fileId));
}

export async function upload(path: string, { json }: JsonOption): Promise<void> {
  const file = await uploadPath(await connect(), path);
  if (json) printJson(file);
  else print(file.fileId);
}

export async function download(id: string, { output, json }: JsonOption & { output?: string }): Promise<void> {
  const offshoot = await connect();
  const files = await filesOf(offshoot, id);
  const isFolder = output === undefined || (existsSync(output) && (await stat(output)).isDirectory());
  if (!isFolder && files.length > 1) throw new Error(`Run ${id} has ${files.length} files: give an existing folder`);
  const saved: (StoredFile & { path: string })[] = [];
  for (const file of files) {
    if (output !== undefined && isStandardOutput(output))
      return pipeline(offshoot.files.stream(file.fileId), process.stdout, { end: false });
    const path = isFolder ? unusedPath(output ?? '.', safeFileName(file.name)) : output;
    await save(path, offshoot.files.stream(file.fileId)).catch((cause: NodeJS.ErrnoException) => {
      throw cause.path ? new Error(`Cannot write ${path}: ${fileFault(cause)}`, { cause }) : cause;
    });
    saved.push({ ...file, path });
  }
  if (json) printJson(saved);
  else print(saved.map(({ path }) => oneLine(path)).join('\n'));
}

async function filesOf(offshoot: Offshoot, id: string): Promise<StoredFile[]> {
  const match = await matchId(offshoot, id, 'file', 'run');
  if (!match) throw new Error(`There is no file or run "${id}"`);
  if (match.kind === 'file') return [await offshoot.files.get(match.id)];
  const { files } = await offshoot.runs.get(match.id);
  if (files.length === 0) throw new Error(`Run ${id} has attached no file`);
  return files;
}

/** A model chose the name, so it must not replace a file of the user's, nor become a hidden one that a shell runs. */
function unusedPath(folder: string, name: string): string {
  const visible = name.replace(/^\./, '_.');
  let path = join(folder, visible);
  for (let copy = 2; existsSync(path); copy++) path = join(folder, `${copy}-${visible}`);
  return path;
}

/** Under any name, such as /dev/stdout. */
function isStandardOutput(output: string): boolean {
  if (output === '-') return true;
  const [named, own] = [statSync(output, { throwIfNoEntry: false }), fstatSync(process.stdout.fd)];
  return named?.dev === own.dev && named.ino === own.ino;
}

/** Renaming would replace a link, a pipe or a device, such as /dev/null. */
async function save(path: string, bytes: AsyncIterable<Uint8Array>): Promise<void> {
  const found = statSync(path, { throwIfNoEntry: false });
  if (found && !found.isFile()) return writeFile(path, bytes);
  return writeWhole(found ? await realpath(path) : path, bytes);
}

async function writeWhole(path: string, bytes: AsyncIterable<Uint8Array>): Promise<void> {
  const partial = join(dirname(path), `.offshoot-${randomUUID()}`);
  try {
    await writeFile(partial, bytes);
    await rename(partial, path);
  } finally {
    await rm(partial, { force: true });
  }
}
