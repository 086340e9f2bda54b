import type { ModelRef, ModelRequest, ThinkingLevel } from '#domain/model';
import { isOpenaiReasoner, reasoningEffort } from '../openaiModels.js';
import { turnsOf, type Turn } from '../turns.js';
import { bearer, type WireFormat } from '../wireFormat.js';
import { chatReader, type ChatCarry } from './reader.js';

interface ChatMessage {
  role: string;
  content: unknown;
  [field: string]: unknown;
}

export const chatCompletions: WireFormat = {
  path: (base) => `${base}/chat/completions`,
  headers: bearer,
  body,
  reader: chatReader,
};

function body(model: ModelRef, request: ModelRequest): object {
  const messages = turnsOf(model, request).flatMap(messagesOf);
  if (request.system) messages.unshift({ role: 'system', content: request.system });
  if (model.provider === 'openrouter' && model.id.startsWith('anthropic/')) markForCache(messages);
  if (request.ephemeral) messages.push({ role: 'user', content: request.ephemeral });

  // OpenAI's reasoning models refuse the old name, and many compatible servers know only that one.
  const limitName = model.provider === 'openai' || isOpenaiReasoner(model.id) ? 'max_completion_tokens' : 'max_tokens';
  return {
    model: model.id,
    messages,
    ...(request.tools.length > 0 && {
      tools: request.tools.map(({ name, description, inputSchema }) => ({
        type: 'function',
        function: { name, description, parameters: inputSchema },
      })),
      ...(request.toolChoice === 'none' && { tool_choice: 'none' }),
    }),
    ...(model.maxTokens !== null && { [limitName]: model.maxTokens }),
    ...thinkingSettings(model, request.thinking),
    stream: true,
    stream_options: { include_usage: true },
  };
}

function messagesOf(turn: Turn): ChatMessage[] {
  if (turn.role === 'user') return [{ role: 'user', content: turn.text }];
  const [thought] = turn.thinking;
  const carry: ChatCarry = thought?.carry ?? {};
  const calls = turn.calls.map((call, position) => ({
    id: call.id,
    type: 'function',
    function: { name: call.name, arguments: call.arguments },
    ...(carry.callExtras?.[position] && { extra_content: carry.callExtras[position] }),
  }));
  return [
    {
      role: 'assistant',
      content: turn.text || null,
      ...(carry.echo && { reasoning_content: thought?.text }),
      ...(carry.details && { reasoning_details: carry.details }),
      ...(calls.length > 0 && { tool_calls: calls }),
    },
    ...turn.calls.map((call) => ({ role: 'tool', tool_call_id: call.id, content: call.result })),
  ];
}

/** Claude caches only up to a mark, also behind OpenRouter. */
function markForCache(messages: ChatMessage[]): void {
  for (const message of [messages[0], messages.at(-1)]) {
    if (typeof message?.content !== 'string') continue;
    message.content = [{ type: 'text', text: message.content, cache_control: { type: 'ephemeral' } }];
  }
}

function thinkingSettings(model: ModelRef, level: ThinkingLevel | null): object {
  if (level === null) return {};
  if (model.provider === 'openrouter') return { reasoning: { effort: level === 'off' ? 'none' : level } };
  const effort = model.provider === 'ollama' && level === 'off' ? 'none' : reasoningEffort(model.id, level);
  return effort ? { reasoning_effort: effort } : {};
}
