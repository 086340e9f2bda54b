import type { AnswerOf, BodyOf, ParamsOf, QueryOf } from '#contracts/endpoint';
import type { EndpointName, Endpoints } from '#contracts/endpoints';
import { OffshootError } from './errors.js';
import { routes } from './routes.js';

export interface Abortable {
  signal?: AbortSignal;
}

export interface CallOptions extends Abortable {
  /** Made up for each POST by default. Give your own to make a call safe to repeat after your program restarts. */
  idempotencyKey?: string;
}

type Part<Key extends string, Value> = [Value] extends [never]
  ? { [_ in Key]?: never }
  : Record<never, never> extends Value
    ? { [_ in Key]?: Value }
    : { [_ in Key]: Value };

export type Query<Name extends EndpointName> = QueryOf<Endpoints[Name]>;
export type Body<Name extends EndpointName> = BodyOf<Endpoints[Name]>;

export type Input<Name extends EndpointName> = Part<'params', ParamsOf<Endpoints[Name]>> &
  Part<'query', Query<Name>> &
  Part<'body', Body<Name>> &
  CallOptions;

/** The input may be left out when nothing in it is required. */
export type InputArgument<Name extends EndpointName> =
  Record<never, never> extends Input<Name> ? [input?: Input<Name>] : [input: Input<Name>];

export type Answer<Name extends EndpointName> =
  AnswerOf<Endpoints[Name]> | (Endpoints[Name] extends { statuses: readonly [number, 204] } ? null : never);

export type NamesAnswering<Shape> = { [Name in EndpointName]: Answer<Name> extends Shape ? Name : never }[EndpointName];

/** Any endpoint's input, once the compiler has checked it. */
export interface AnyInput extends CallOptions {
  params?: Record<string, string>;
  query?: Record<string, unknown>;
  body?: unknown;
}

export interface PreparedRequest extends Abortable {
  method: string;
  path: string;
  headers: Record<string, string>;
  body?: string | Blob;
  /** How long the server was asked to hold its answer. */
  waitSeconds: number;
}

/** The server says nothing until it has a whole upload. */
const SLOWEST_BYTES_PER_SECOND = 50_000;

/** Not `randomUUID`, which browsers withhold from pages served over plain HTTP. */
export const randomId = (bytes: number): string =>
  Array.from(crypto.getRandomValues(new Uint8Array(bytes)), (byte) => byte.toString(16).padStart(2, '0')).join('');

/** Prepared once and sent as often as needed, so that every attempt has the same idempotency key. */
export function prepare(name: EndpointName, input: AnyInput = {}): PreparedRequest {
  if (!Object.hasOwn(routes, name)) throw new OffshootError('invalid_request', `There is no endpoint "${name}"`);
  const { params = {}, query = {}, body = {}, signal } = input;
  const [method, template] = routes[name];
  const path = template.replace(/:(\w+)/g, (_, param: string) => segment(param, params[param])) + search(query);
  const request = { method, path, signal, headers: {}, waitSeconds: Number(query.wait ?? 0) };
  if (method === 'GET') return request;
  const isBytes = body instanceof Blob;
  const type = isBytes ? body.type || 'application/octet-stream' : 'application/json';
  const headers: Record<string, string> = { 'content-type': type };
  if (method === 'POST') headers['idempotency-key'] = input.idempotencyKey ?? randomId(16);
  if (isBytes) return { ...request, headers, body, waitSeconds: Math.ceil(body.size / SLOWEST_BYTES_PER_SECOND) };
  return { ...request, headers, body: JSON.stringify(body) };
}

function segment(param: string, given: unknown): string {
  // Plain JavaScript may pass anything. A number is a fair name, or a place in a list.
  if (typeof given !== 'string' && typeof given !== 'number') {
    const found = given === null ? 'null' : typeof given === 'object' ? 'an object' : typeof given;
    throw new OffshootError('invalid_request', `${param} must be a string, not ${found}`);
  }
  const value = String(given);
  // A URL drops these segments, even when they are escaped, and would name another route.
  if (['', '.', '..'].includes(value)) throw new OffshootError('invalid_request', `${param} must not be "${value}"`);
  return encodeURIComponent(value);
}

function search(query: Record<string, unknown>): string {
  const { metadata = {}, ...plain } = query;
  const pairs = Object.entries(metadata as object).map(([key, value]): [string, unknown] => [`metadata.${key}`, value]);
  const given = [...Object.entries(plain), ...pairs].filter(([, value]) => value !== undefined);
  const text = new URLSearchParams(given.map(([key, value]): [string, string] => [key, String(value)])).toString();
  return text && `?${text}`;
}
