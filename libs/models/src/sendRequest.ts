import type { Dispatcher } from 'undici';
import type { ProviderConfig } from '#config/config';
import type { ModelRef, ModelRequest } from '#domain/model';
import { AttemptError } from './attemptError.js';
import { readEventStream } from './eventStream.js';
import type { ServedLimits } from './local/probes.js';
import { estimateTokens, type ReplyBuilder } from './replyBuilder.js';
import { requestBody } from './requestBody.js';
import { scriptedReply } from './scripted/scriptedReply.js';
import { wireFormats } from './wire/formats.js';
import { lengthAsText } from './wire/images.js';
import { bodyJson } from './wire/toolList.js';

export interface Call {
  model: ModelRef;
  /** Absent when the configuration has lost it since the run was accepted. */
  provider: ProviderConfig | undefined;
  key: string | null;
  served: ServedLimits;
  request: ModelRequest;
  signal: AbortSignal;
}

/** One attempt: streams the model's answer into `reply`. */
export async function sendRequest(dispatcher: Dispatcher, call: Call, reply: ReplyBuilder): Promise<void> {
  const { model, provider, key, served, request, signal } = call;
  if (model.api === 'scripted') {
    reply.requestChars = JSON.stringify(request).length;
    return scriptedReply(request, reply, signal);
  }
  if (!provider) throw new AttemptError('not_served', `the provider "${model.provider}" is not configured`);

  const format = wireFormats[model.api];
  const url = new URL(provider.baseUrl);
  url.pathname = format.path(url.pathname.replace(/\/$/, ''));
  const headers: Record<string, string> = {
    'content-type': 'application/json',
    'user-agent': 'offshoot',
    ...format.headers(key, model),
  };
  for (const [written, value] of Object.entries(provider.headers)) {
    const name = written.toLowerCase();
    headers[name] = name === 'anthropic-beta' && headers[name] ? `${headers[name]},${value}` : value;
  }
  const { body, chars } = encodeBody(model, request);
  reply.requestChars = chars;
  if (served.truncates) assertFits(estimateTokens(reply.requestChars), model);
  const { timeoutSeconds } = provider;
  await readEventStream(dispatcher, { url, headers, body, timeoutSeconds, signal }, format.reader(reply), reply);
  if (served.truncates) assertFits(reply.tokens?.input ?? 0, model);
  // A nameless call stands for the one withheld, so that the model is told of the cut and can make a smaller one.
  if (served.withholdsCutCalls && reply.isCut && reply.isBlank) reply.callAt(0);
}

/** Only the bytes are kept while the reply streams: their text would be one more copy of the prompt. */
function encodeBody(model: ModelRef, request: ModelRequest): { body: Buffer; chars: number } {
  const text = bodyJson(requestBody(model, request));
  return { body: Buffer.from(text), chars: lengthAsText(text, model, request) };
}

function assertFits(promptTokens: number, { contextWindow }: ModelRef): void {
  if (promptTokens < contextWindow) return;
  throw new AttemptError(
    'overflow',
    `the prompt has about ${promptTokens} tokens, and the server would cut it to its window of ${contextWindow}; raise OLLAMA_CONTEXT_LENGTH`,
  );
}
