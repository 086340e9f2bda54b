import type { Readable } from 'node:stream';
import type { FastifyReply } from 'fastify';
import { stream } from './streams.js';

const isObject = (value: unknown): value is object => typeof value === 'object' && value !== null;
const isInParts = (value: object): value is AsyncIterable<unknown[]> => Symbol.asyncIterator in value;

function hasParts(value: unknown): value is object {
  if (!isObject(value)) return false;
  if (Array.isArray(value)) return value.some(hasParts);
  if (isInParts(value)) return true;
  for (const key in value) if (hasParts((value as Record<string, unknown>)[key])) return true;
  return false;
}

/** The text that `JSON.stringify` would give, were each list that comes in parts an array. */
async function* jsonChunks(value: unknown): AsyncGenerator<string> {
  if (!hasParts(value)) {
    yield JSON.stringify(value);
    return;
  }
  const isList = isInParts(value) || Array.isArray(value);
  let separator = '';
  yield isList ? '[' : '{';
  if (isInParts(value)) {
    for await (const part of value) {
      if (part.length === 0) continue;
      yield separator + JSON.stringify(part).slice(1, -1);
      separator = ',';
    }
  } else {
    for (const [key, member] of Object.entries(value)) {
      if (member === undefined) continue;
      yield isList ? separator : `${separator}${JSON.stringify(key)}:`;
      yield* jsonChunks(member);
      separator = ',';
    }
  }
  yield isList ? ']' : '}';
}

/** An answer of ordinary size is sent as it is. A large one is read only as fast as the client takes it. */
export function streamedJson<Answer>(reply: FastifyReply, answer: Answer): Answer | Readable {
  return hasParts(answer) ? stream(reply, 'application/json', jsonChunks(answer)) : answer;
}
