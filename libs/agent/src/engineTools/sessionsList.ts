import { z } from 'zod';
import { isBelow } from '#domain/state/session';
import { shorten } from '#domain/text/quote';
import { listRuns } from '#store/queries/runs';
import { answers, defineEngineTool } from './engineTool.js';

const MAX_SEARCHED = 1000;

export const sessionsList = defineEngineTool({
  description: 'List the sessions below yours, newest first, to find one for sessions_history. Never use it to wait.',
  input: z.object({ limit: z.int().min(1).max(200).default(50) }),
  async prepare({ limit }, { engine, requester: { tenant, treeId, sessionKey } }) {
    const { rows } = await listRuns(engine.db, { tenant, treeId, includeArchived: false, limit: MAX_SEARCHED });
    const latest = new Map<string, object>();
    for (const { sessionKey: key, spec, status } of rows) {
      if (!isBelow(key, sessionKey) || latest.has(key)) continue;
      const { agentId, requesterKey, label, task } = spec;
      latest.set(key, { sessionKey: key, agentId, requesterKey, label, task: shorten(task, 200), status });
    }
    return answers({ sessions: [...latest.values()].slice(0, limit) });
  },
});
