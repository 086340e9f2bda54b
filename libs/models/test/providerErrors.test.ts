import { expect, it } from 'vitest';
import type { FailureKind } from '#models/attemptError';
import { httpError, streamError } from '#models/providerErrors';

const error = (message: string, fields: object = {}) => ({ error: { message, ...fields } });
const wrapped = (raw: unknown) => error('Provider returned error', { code: 400, metadata: { raw } });

const CASES: Partial<Record<FailureKind, [status: number, body: unknown][]>> = {
  overflow: [
    [400, error('Too much', { code: 'context_length_exceeded' })],
    [400, error('prompt is too long: 213462 tokens > 200000 maximum')],
    [400, [error('The input token count (1196265) exceeds the maximum number of tokens allowed (1048575).')]],
    [400, { error: "This model's maximum prompt length is 131072 but the request contains 537812 tokens." }],
    [400, error('Please reduce the length of the messages or completion.')],
    [400, error('request (6010 tokens) exceeds the available context size (4096 tokens)')],
    [400, error('prompt token count of 140000 exceeds the limit of 128000')],
    [400, error('Your request exceeded model token limit: 262144')],
    [400, error('Range of input length should be [1, 30720]')],
    [400, error('Prompt exceeds max length', { code: '1261' })],
    [400, { object: 'error', message: 'The decoder prompt is longer than the maximum model length of 4096.' }],
    [400, wrapped(JSON.stringify(error('prompt is too long: 17000 tokens > 16000 maximum')))],
    [413, 'Payload Too Large'],
    [422, { detail: 'Input validation error: `inputs` tokens + `max_new_tokens` must be <= 4096' }],
    [429, error('Request too large for gpt-4o on tokens per min (TPM): Limit 30000, Requested 45000.')],
    [500, { error: 'the input length exceeds the context length' }],
  ],
  unpaid: [
    [402, error('This request requires more credits, or fewer max_tokens.')],
    [429, error('You exceeded your current quota', { type: 'insufficient_quota', code: null })],
    [400, error('Your credit balance is too low to access the Anthropic API.')],
    [400, error('You have reached your specified workspace API usage limits.')],
    [403, { error: 'Your team has either used all available credits or reached its monthly spending limit.' }],
    [429, error('Insufficient balance or no resource package. Please recharge.', { code: '1113' })],
    [429, error('Your account is suspended', { type: 'exceeded_current_quota_error' })],
    [400, error('Budget has been exceeded! Current cost: 10.1, Max budget: 10')],
    [400, error('Access denied', { code: 'Arrearage' })],
  ],
  rate_limited: [
    [429, [error('You exceeded your current quota, please check your plan and billing details.')]],
    [429, error('Too many tokens, please wait before trying again.')],
    [429, error('Rate limit reached. Reduce the prompt length or the maximum tokens requested.')],
  ],
  bad_key: [
    [401, error('Unauthorized')],
    [400, [error('API key not valid. Please pass a valid API key.')]],
  ],
  not_served: [
    [404, error("model 'nope' not found")],
    [403, error('Country, region, or territory not supported')],
    [410, 'Gone'],
    [400, error('The model `llama3-70b-8192` has been decommissioned and is no longer supported.')],
    [400, error('acme/old is not a valid model ID')],
    [400, error('registry.ollama.ai/library/gemma3:latest does not support tools')],
  ],
  unavailable: [
    [408, error('Request timed out')],
    [529, error('Overloaded')],
    [502, '<html>Bad Gateway</html>'],
  ],
  refused: [
    [400, error('max_tokens: 64000 > 32000, which is the maximum allowed number of output tokens')],
    [403, error('Your chosen model requires moderation and your input was flagged')],
  ],
};

it.each(Object.entries(CASES).flatMap(([kind, cases]) => cases.map((each) => [kind, ...each] as const)))(
  'is %s: %i %j',
  (kind, status, body) => {
    expect(httpError(status, typeof body === 'string' ? body : JSON.stringify(body), null).kind).toBe(kind);
  },
);

it.each([JSON.stringify(error('the real cause')), error('the real cause'), 'the real cause'])(
  "names the cause inside a gateway's error: %j",
  (raw) => {
    const { message } = httpError(400, JSON.stringify(wrapped(raw)), null);
    expect(message).toBe('HTTP 400: Provider returned error: the real cause');
  },
);

it.each([
  [error('Slow down', { code: 429 }), 'rate_limited'],
  [error('No', { type: 'invalid_request_error', code: 'insufficient_quota' }), 'unpaid'],
  [error('Busy', { code: '1305' }), 'unavailable'],
  [wrapped('prompt is too long'), 'overflow'],
  [{ code: 'invalid_image', message: 'The image is not valid' }, 'refused'],
  [{ code: 'image_too_large', message: 'The image is over the limit' }, 'refused'],
  [{ code: 'unsupported_image_media_type', message: 'No' }, 'refused'],
  [error('The response was filtered', { code: 'content_filter' }), 'refused'],
  [error("Error code: 400 - {'error': {'code': 'content_filter'}}"), 'refused'],
  [error('The moderation service is down', { type: 'server_error' }), 'unavailable'],
])('reads the frame %j as %s', (frame, kind) => {
  expect(streamError(frame).kind).toBe(kind);
});

it("takes Gemini's retryDelay for Retry-After", () => {
  const body = JSON.stringify([error('Quota exceeded', { details: [{ retryDelay: '7.5s' }] })]);
  expect(httpError(429, body, null).retryAfterMs).toBe(7_500);
});
