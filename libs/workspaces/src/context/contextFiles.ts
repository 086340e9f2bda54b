import type { Dirent } from 'node:fs';
import { access, realpath } from 'node:fs/promises';
import { basename, dirname, join, relative } from 'node:path';
import memoize from 'memoize';
import { isInside } from '../files/confine.js';
import { findFile, listFolder, nullIfAbsent, readStart } from './folder.js';
import { SharedReads } from './sharedReads.js';

export interface ContextFile {
  /** A workspace file's usual name, or a project file's path from the run's folder. */
  name: string;
  text: string;
}

export interface ContextOptions {
  workspace: string;
  folder: string;
  kind: 'main' | 'subagent';
  /** If some of these hold the folder, no project file is read from above them. */
  ceilings: readonly string[];
}

interface Folder {
  /** With no link in it. */
  path: string;
  entries: readonly Dirent[];
}

const WORKSPACE_FILES = ['AGENTS.md', 'TOOLS.md'];
const PROJECT_FILES = ['.hermes.md', 'AGENTS.md', 'CLAUDE.md', '.cursorrules'];
const PERSONA_FILES = ['SOUL.md', 'IDENTITY.md', 'USER.md', 'MEMORY.md', 'HEARTBEAT.md', 'BOOTSTRAP.md'];
const PERSONA_NAMES = new Set(PERSONA_FILES.map((name) => name.toLowerCase()));

const reads = new SharedReads<ContextFile[]>();

/** The instruction files for a run's system prompt, as they are on disk now: the workspace's, then the project's. */
export async function readContextFiles(options: ContextOptions): Promise<ContextFile[]> {
  const key = JSON.stringify([options.workspace, options.folder, options.kind, options.ceilings]);
  return [...(await reads.read(key, () => load(options)))];
}

async function load({ workspace, folder, kind, ceilings }: ContextOptions): Promise<ContextFile[]> {
  const [chain, apart] = await Promise.all([
    foldersFromGitRoot(folder, ceilings),
    workspace !== folder && realFolder(workspace),
  ]);
  const home = apart === false ? chain.at(-1) : apart;
  const names = kind === 'main' ? [...WORKSPACE_FILES, ...PERSONA_FILES] : WORKSPACE_FILES;
  const reader = new Reader(kind);
  const found = await Promise.all([home ? workspaceFiles(reader, home, names) : [], projectFiles(reader, chain)]);
  // By text, so that a worktree's copy of the workspace's file counts as the same file.
  return found.flat().filter((file, index, all) => all.findIndex(({ text }) => text === file.text) === index);
}

async function workspaceFiles(reader: Reader, workspace: Folder, names: readonly string[]): Promise<ContextFile[]> {
  const texts = names.map(async (name) => ({ name, text: await reader.text(workspace, name, workspace) }));
  return (await Promise.all(texts)).filter(({ text }) => text);
}

async function projectFiles(reader: Reader, chain: readonly Folder[]): Promise<ContextFile[]> {
  const [root, folder] = [chain[0], chain.at(-1)];
  if (!root || !folder) return [];
  for (const name of PROJECT_FILES) {
    const along = chain.map(async (each) => ({ path: each.path, text: await reader.text(each, name, root) }));
    const files = (await Promise.all(along))
      .filter(({ text }) => text)
      .map(({ path, text }) => ({ name: relative(folder.path, join(path, name)), text }));
    // Only AGENTS.md files add up; of the other kinds, the nearest counts.
    if (files.length > 0) return name === 'AGENTS.md' ? files : files.slice(-1);
  }
  return [];
}

async function realFolder(given: string): Promise<Folder | null> {
  const [path, entries] = await Promise.all([realpath(given).catch(nullIfAbsent), listFolder(given)]);
  return path === null ? null : { path, entries };
}

/** From the repository's root down to the folder; outside git, only the folder. None if it is missing. */
async function foldersFromGitRoot(given: string, ceilings: readonly string[]): Promise<Folder[]> {
  // Most paths have no link in them, so the search need not wait to hear that.
  const [folder, aboveGiven] = await Promise.all([realFolder(given), pathsFromGitRoot(given)]);
  if (!folder) return [];
  const inRepository = folder.path === given ? aboveGiven : await pathsFromGitRoot(folder.path);
  const above = await underCeilings(inRepository, folder.path, ceilings);
  return [...(await Promise.all(above.map(async (path) => ({ path, entries: await listFolder(path) })))), folder];
}

/** From the repository's root down to the parent of `path`. */
async function pathsFromGitRoot(path: string): Promise<string[]> {
  const upwards = [path];
  for (let at = path; dirname(at) !== at; at = dirname(at)) upwards.push(dirname(at));
  const marks = await Promise.all(upwards.map((each) => access(join(each, '.git')).catch(nullIfAbsent)));
  return upwards.slice(1, marks.findIndex((mark) => mark !== null) + 1).reverse();
}

async function underCeilings(paths: string[], folder: string, ceilings: readonly string[]): Promise<string[]> {
  if (paths.length === 0) return paths;
  const real = await Promise.all(ceilings.map((each) => realpath(each).catch(nullIfAbsent)));
  const holders = real.filter((each) => each !== null).filter((each) => isInside(folder, each));
  return holders.length === 0 ? paths : paths.filter((path) => holders.some((each) => isInside(path, each)));
}

/** Reads each file once. */
class Reader {
  private readonly read = memoize(readStart);

  constructor(private readonly kind: ContextOptions['kind']) {}

  async text(folder: Folder, name: string, boundary: Folder): Promise<string> {
    const path = await findFile(folder.path, folder.entries, name, boundary.path);
    if (!path || (this.kind === 'subagent' && PERSONA_NAMES.has(basename(path).toLowerCase()))) return '';
    return this.read(path);
  }
}
