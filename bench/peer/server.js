// The benchmark's job as a DBOS workflow with a checkpoint per step, behind the three routes that the clients use.
// It starts workflows directly, with no queue and no limit on concurrency, which is DBOS at its fastest.
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import { DBOS } from '@dbos-inc/dbos-sdk';

const { DATABASE_URL, MODEL_URL, WORKSPACE, PORT, POLL_MS } = process.env;
const model = createOpenAICompatible({ name: 'bench', baseURL: MODEL_URL, includeUsage: true }).chatModel('small');
const read = {
  type: 'function',
  name: 'read',
  inputSchema: { type: 'object', properties: { path: { type: 'string' } } },
};

async function ask(prompt) {
  const { stream } = await model.doStream({ prompt, tools: [read] });
  let [text, call] = ['', null];
  for await (const part of stream) {
    if (part.type === 'text-delta') text += part.delta;
    else if (part.type === 'tool-call') call = { ...part, input: JSON.parse(part.input) };
  }
  return { text, call };
}

const subagent = DBOS.registerWorkflow(
  async (task) => {
    const prompt = [{ role: 'user', content: [{ type: 'text', text: task }] }];
    for (;;) {
      const { text, call } = await DBOS.runStep(() => ask(prompt), { name: 'ask' });
      if (!call) return text;
      const value = await DBOS.runStep(() => readFile(join(WORKSPACE, call.input.path), 'utf8'), { name: 'read' });
      const result = { ...call, type: 'tool-result', output: { type: 'text', value } };
      prompt.push({ role: 'assistant', content: [call] }, { role: 'tool', content: [result] });
    }
  },
  { name: 'subagent' },
);

DBOS.setConfig({ name: 'bench', systemDatabaseUrl: DATABASE_URL, logLevel: 'error' });
await DBOS.launch();

const latest = new Map();

async function answer(request) {
  const [, key, action] = /^\/v1\/sessions\/([^/]+)\/(\w+)/.exec(request.url) ?? [];
  if (action === 'spawn') {
    const handle = await DBOS.startWorkflow(subagent)((await json(request)).task);
    latest.set(key, handle);
    return { runId: handle.workflowID };
  }
  if (action !== 'announcements') return request.method === 'POST' ? { sessionKey: (await json(request)).name } : {};
  const handle = latest.get(key);
  const result = await handle.getResult({ pollingIntervalMs: Number(POLL_MS) });
  return { announcements: [{ seq: 0, results: [{ runId: handle.workflowID, result }] }] };
}

createServer(async (request, response) => response.end(JSON.stringify(await answer(request)))).listen(
  PORT,
  '127.0.0.1',
);
