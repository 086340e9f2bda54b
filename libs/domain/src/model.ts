import { z } from 'zod';
import type { StoredImage } from './files/file.js';

export const thinkingLevel = z.enum(['off', 'minimal', 'low', 'medium', 'high', 'xhigh']);
export type ThinkingLevel = z.infer<typeof thinkingLevel>;

const modelApi = z.enum(['openai-completions', 'openai-responses', 'anthropic-messages', 'scripted']);
export type ModelApi = z.infer<typeof modelApi>;

/** USD per million tokens. */
export const prices = z.object({
  input: z.number(),
  output: z.number(),
  cacheRead: z.number(),
  cacheWrite: z.number(),
});
export type Prices = z.infer<typeof prices>;

/** All that shapes a request or its cost, and no secret: it is recorded in events. */
export const modelRef = z.object({
  provider: z.string(),
  id: z.string(),
  api: modelApi,
  contextWindow: z.number(),
  maxTokens: z.number().nullable(),
  cost: prices.nullable(),
});
export type ModelRef = z.infer<typeof modelRef>;

export const modelName = (model: ModelRef): string => `${model.provider}/${model.id}`;

/** Who wrote a reply. A harness does not say which model it used. */
export const authorName = (model: ModelRef | null): string => (model ? modelName(model) : 'acp');

/** `input` includes the cached tokens. */
const tokenCounts = z.object({
  input: z.number(),
  output: z.number(),
  cacheRead: z.number(),
  cacheWrite: z.number(),
});
export type TokenCounts = z.infer<typeof tokenCounts>;

export const toolDefinition = z.object({
  name: z.string(),
  description: z.string(),
  inputSchema: z.record(z.string(), z.unknown()),
});
export type ToolDefinition = z.infer<typeof toolDefinition>;

/** `id` is the provider's and may repeat. `arguments` is the model's text, which may not be JSON. */
export const toolCall = z.object({ id: z.string(), name: z.string(), arguments: z.string() });
export type ToolCall = z.infer<typeof toolCall>;

/** `carry` is what the provider wants back with the block: a signature, or encrypted content. */
export const thinkingBlock = z.object({ text: z.string(), carry: z.record(z.string(), z.unknown()).nullable() });
export type ThinkingBlock = z.infer<typeof thinkingBlock>;

export interface UserMessage {
  role: 'user';
  text: string;
  images?: StoredImage[];
}

export interface AssistantMessage {
  role: 'assistant';
  /** `provider/id` of the author: thinking goes back only to the model that wrote it. */
  model: string;
  text: string;
  thinking: ThinkingBlock[];
  calls: ToolCall[];
}

/** Directly follows its assistant message: one for each call, in the order of the calls. */
export interface ToolMessage {
  role: 'tool';
  name: string;
  text: string;
  isError: boolean;
  images?: StoredImage[];
}

export type Message = UserMessage | AssistantMessage | ToolMessage;

export interface ModelRequest {
  system: string;
  messages: readonly Message[];
  /** Sent last as user text and absent from the next request, so it must stay outside the cached prefix. */
  ephemeral: string | null;
  tools: readonly ToolDefinition[];
  toolChoice: 'auto' | 'none';
  /** `null` leaves the provider's default. */
  thinking: ThinkingLevel | null;
  /** By default today's. */
  wireRevision?: number;
  /** Any other image in `messages` becomes a note. */
  shownImages?: ShownImages;
}

export interface ShownImages {
  /** How many of the newest each model gets, by `provider/id`. A model that takes no images is left out. */
  counts: Readonly<Record<string, number>>;
  /** By hash. */
  base64: ReadonlyMap<string, string>;
}

export const modelReply = z.object({
  model: modelRef,
  text: z.string(),
  thinking: z.array(thinkingBlock),
  calls: z.array(toolCall),
  finish: z.enum(['stop', 'tool_calls', 'length']),
  tokens: tokenCounts,
});
export type ModelReply = z.infer<typeof modelReply>;
