import { createPublicKey, type KeyObject } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { TextDecoder } from 'node:util';
import { fileFault } from '#config/fileFault';
import { checkpoint, filePart, type Checkpoint, type FilePart } from '#contracts/audit';
import { event } from '#contracts/events';
import type { StoredEvent } from '#domain/events/event';
import { tryParseJson } from '#domain/json';

const strictEvent = event.strict().extend({ actor: event.shape.actor.strict(), data: event.shape.data.nullable() });

/** UTF-8, with or without a BOM, or the UTF-16 that `>` writes in Windows PowerShell. */
async function* textOf(path: string, onBytes?: (count: number) => void): AsyncGenerator<string> {
  let decoder: TextDecoder | undefined;
  try {
    for await (const chunk of createReadStream(path, { highWaterMark: 2 ** 18 }) as AsyncIterable<Buffer>) {
      decoder ??= new TextDecoder(chunk[0] === 0xff && chunk[1] === 0xfe ? 'utf-16le' : 'utf-8');
      yield decoder.decode(chunk, { stream: true });
      onBytes?.(chunk.length);
    }
  } catch (cause) {
    throw new Error(`cannot read ${path}: ${fileFault(cause)}`, { cause });
  }
}

async function readText(path: string): Promise<string> {
  let text = '';
  for await (const part of textOf(path)) text += part;
  return text;
}

export async function readPublicKey(path: string): Promise<KeyObject> {
  const text = await readText(path);
  const problem = `${path} is not an Ed25519 public key in PEM`;
  let key: KeyObject;
  try {
    key = createPublicKey(text);
  } catch (cause) {
    throw new Error(problem, { cause });
  }
  if (key.asymmetricKeyType !== 'ed25519') throw new Error(`${problem}: its type is ${key.asymmetricKeyType}`);
  return key;
}

/** With every field that the file has, since a signature covers them all. */
export async function readCheckpoint(path: string): Promise<Checkpoint> {
  const value = tryParseJson(await readText(path));
  if (checkpoint.safeParse(value).success) return value as Checkpoint;
  throw new Error(`${path} is not a checkpoint: it must hold the JSON that "offshoot audit checkpoint" prints`);
}

/** Not by `readline`, which may also end a line at U+2028. JSON leaves that character bare. */
export async function* linesOf(path: string, onBytes: (count: number) => void): AsyncGenerator<string[]> {
  let unfinished = '';
  for await (const text of textOf(path, onBytes)) {
    const lines = text.split('\n');
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? '';
    yield lines;
  }
  yield [unfinished];
}

/** A field that no hash covers is refused too. */
export function parseLine(line: string): StoredEvent | FilePart | null {
  const value = tryParseJson(line);
  return strictEvent.safeParse(value).success ? (value as StoredEvent) : (filePart.safeParse(value).data ?? null);
}
