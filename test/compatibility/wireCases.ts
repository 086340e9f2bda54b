// Requests whose bodies, as each release made them, are hashed in its wireBodies.json.
import { hash } from 'node:crypto';
import { modelName, type Message, type ModelApi, type ModelRef, type ModelRequest } from '#domain/model';

const GPT = [
  'gpt-4o',
  'o3',
  'gpt-5',
  'gpt-5.2-cyber',
  'gpt-5.4',
  'gpt-5.6',
  'gpt-6-sol',
  'gpt-6-astra',
  'gpt-6.1-terra',
];
const OPENAI = GPT.map((id) => `openai/${id}`);

const MODELS: Partial<Record<ModelApi, string[]>> = {
  'openai-responses': [...OPENAI, 'ollama/qwen3'],
  'openai-completions': [
    ...OPENAI,
    ...['acme/large', 'ollama/qwen3', 'deepseek/deepseek-chat', 'acme/kimi-k2', 'google/gemini-3-pro'],
    ...[
      'mistral/magistral-medium',
      'mistral/devstral',
      'openrouter/anthropic/claude-opus-5',
      'openrouter/openai/gpt-5.6',
    ],
  ],
  'anthropic-messages': ['3-5-haiku', 'sonnet-4-5', 'opus-4-6', 'sonnet-5-5', 'haiku-5-5', 'fable-5'].map(
    (name) => `anthropic/claude-${name}`,
  ),
};

const TOOLS = [
  { name: 'union', description: 'Either', inputSchema: { anyOf: [{ type: 'object', properties: { a: {} } }] } },
  { name: 'odd', description: 'Odd', inputSchema: { type: 'object', properties: { 'ids[]': { type: 'array' } } } },
];

function transcriptBy(model: string): Message[] {
  const thinking = [{ text: 'Hm', carry: { signature: 'sig', encrypted: 'sealed' } }];
  const calls = [{ id: 'c1', name: 'odd', arguments: '{}' }];
  const result: Message = { role: 'tool', name: 'odd', text: 'found', isError: false };
  return [
    { role: 'user', text: 'Go' },
    { role: 'assistant', model: 'other/model', text: '', thinking, calls },
    result,
    { role: 'assistant', model, text: 'Looking', thinking, calls },
    result,
    { role: 'user', text: 'More' },
  ];
}

export const MODEL_REFS = (Object.entries(MODELS) as [ModelApi, string[]][]).flatMap(([api, names]) =>
  names.map((name): ModelRef => {
    const [provider = '', ...id] = name.split('/');
    return { provider, id: id.join('/'), api, contextWindow: 200_000, maxTokens: 16_000, cost: null };
  }),
);

/** For each model, one hash of its bodies at every thinking level, with and without tools. */
export function hashBodies(bodyOf: (model: ModelRef, request: ModelRequest) => object): Record<string, string> {
  const hashes: Record<string, string> = {};
  for (const model of MODEL_REFS) {
    const name = modelName(model);
    const request = {
      system: 'Be brief.',
      messages: transcriptBy(name),
      ephemeral: 'Now',
      toolChoice: 'auto',
    } as const;
    const bodies = ([null, 'off', 'minimal', 'low', 'medium', 'high', 'xhigh'] as const).flatMap((thinking) =>
      [TOOLS, []].map((tools) => bodyOf(model, { ...request, thinking, tools })),
    );
    hashes[`${model.api} ${name}`] = hash('sha256', JSON.stringify(bodies)).slice(0, 16);
  }
  return hashes;
}
