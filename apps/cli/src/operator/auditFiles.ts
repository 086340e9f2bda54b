import { createReadStream } from 'node:fs';
import { TextDecoder } from 'node:util';
import { checkpoint, type Checkpoint } from '#contracts/audit';
import { event } from '#contracts/events';
import type { StoredEvent } from '#domain/events/event';

const strictEvent = event.strict().extend({ actor: event.shape.actor.strict() });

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
    throw new Error(`cannot read ${path}: ${(cause as Error).message}`, { cause });
  }
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export async function readCheckpoint(path: string): Promise<Checkpoint> {
  let text = '';
  for await (const part of textOf(path)) text += part;
  const parsed = checkpoint.safeParse(parseJson(text));
  if (parsed.success) return parsed.data;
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
export function parseEvent(line: string): StoredEvent | null {
  const value = parseJson(line);
  return strictEvent.safeParse(value).success ? (value as StoredEvent) : null;
}
