import type { ModelApi } from '#domain/model';
import { anthropicMessages } from './anthropic/format.js';
import { chatCompletions } from './chat/format.js';
import { responses } from './responses/format.js';
import type { WireFormat } from './wireFormat.js';

export const wireFormats: Record<Exclude<ModelApi, 'scripted'>, WireFormat> = {
  'openai-completions': chatCompletions,
  'openai-responses': responses,
  'anthropic-messages': anthropicMessages,
};
