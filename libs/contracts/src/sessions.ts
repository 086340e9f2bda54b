import { z } from 'zod';
import { toolDefinition } from '#domain/model';
import { budget, route, usage } from '#domain/values';
import { count, flag, instant, jsonObject, listPage, listQuery, metadata, words } from './common.js';
import { legalHold } from './erasure.js';
import { attachments } from './files.js';
import { run } from './runs.js';

const callerTool = z
  .strictObject({
    name: z.string().regex(/^[a-zA-Z0-9_-]{1,64}$/),
    description: z.string().max(10_000),
    inputSchema: jsonObject,
  })
  .meta({ id: 'CallerTool' });

export const createSessionRequest = z.strictObject({
  agentId: z.string().max(200).optional(),
  name: z
    .string()
    .regex(/^[\w.@+-]+(:[\w.@+-]+)*$/, 'may hold letters, digits and _ . @ + - with single colons between')
    .max(200)
    .refine((name) => !name.split(':').includes('subagent'), 'must not hold "subagent", which marks a child')
    .default('main'),
  kind: z.enum(['hosted', 'external']).optional().describe('`hosted` by default.'),
  route: route.optional(),
  model: z.string().max(300).optional(),
  instructions: z.string().max(100_000).optional().describe("For a hosted session's own model. No child sees them."),
  metadata: metadata.optional(),
  budget: budget.optional(),
  fanOut: z
    .strictObject({ concurrency: z.int().min(1).max(10_000) })
    .meta({ id: 'FanOut' })
    .optional(),
  tools: z.array(callerTool).max(128).optional().describe('Your own tools, which its descendants may call.'),
});
export type CreateSessionRequest = z.output<typeof createSessionRequest>;

const { route: routeField, model, instructions, budget: budgetField, fanOut, tools } = createSessionRequest.shape;

export const updateSessionRequest = z
  .strictObject({
    route: routeField.nullable(),
    model: model.nullable(),
    instructions: instructions.nullable(),
    metadata: metadata.optional(),
    budget: budgetField.nullable(),
    fanOut: fanOut.nullable(),
    tools,
  })
  .describe('Each field that is given replaces its old value whole, and `null` removes it.');
export type UpdateSessionRequest = z.output<typeof updateSessionRequest>;

const kind = z.enum(['hosted', 'external', 'subagent']);

const sessionIdentity = z.object({ sessionKey: z.string(), sessionId: z.string(), kind });

export const createSessionAnswer = sessionIdentity.extend({
  warnings: z.array(z.string()).optional().describe('Names the settings asked for that have no effect.'),
});
export type CreateSessionAnswer = z.infer<typeof createSessionAnswer>;

export const session = sessionIdentity
  .extend({
    treeId: z.string(),
    agentId: z.string(),
    requesterKey: z.string().nullable(),
    depth: z.int(),
    model: z.string().nullable(),
    instructions: z.string().nullable(),
    route: route.nullable(),
    metadata: z.record(z.string(), z.string()),
    budget: budget.nullable(),
    fanOut: z.object({ concurrency: z.int() }).nullable(),
    tools: z.array(toolDefinition),
    activeRunId: z.string().nullable(),
    activeDescendants: z.int(),
    totalDescendants: z.int(),
    usage,
    treeUsage: usage,
    transcriptName: z.string(),
    createdAt: instant,
    archivedAt: instant.nullable(),
    closedAt: instant.nullable(),
    legalHold: legalHold.optional().describe('On a top-level session whose tree may not be erased.'),
  })
  .meta({ id: 'Session' });
export type Session = z.infer<typeof session>;

export const sessionsQuery = z.strictObject({
  ...listQuery,
  agentId: z.string().optional(),
  search: z.string().max(200).optional().describe('A part of the name, in any letter case.'),
  kind: kind.optional().describe('Top-level sessions of both kinds by default.'),
  includeArchived: flag.default(false).describe('Closed ones too.'),
});
export type SessionsQuery = z.output<typeof sessionsQuery>;

export const sessionList = z.object({ sessions: z.array(session), ...listPage });

export const messageRequest = z.strictObject({
  text: words,
  route: route.optional(),
  attachments,
  literal: z.boolean().optional().describe('It is for the model, even if it starts with `/`.'),
});
export type MessageRequest = z.output<typeof messageRequest>;

export const messageAnswer = z.object({
  sessionKey: z.string(),
  runId: z.string().optional(),
  text: z.string().optional().describe('The answer to a slash command.'),
});
export type MessageAnswer = z.infer<typeof messageAnswer>;

export const historyQuery = z.strictObject({
  limit: count(1, 1000).default(50),
  offset: count(0, 1_000_000).default(0).describe('Messages to skip, counted from the newest.'),
  includeTools: flag.default(false),
});
export type HistoryQuery = z.output<typeof historyQuery>;

export const history = z.object({
  messages: z.array(z.object({ role: z.enum(['user', 'assistant', 'tool']), text: z.string() })),
  nextOffset: z.int().optional(),
});
export type History = z.infer<typeof history>;

export const toolList = z.object({ tools: z.array(z.string()) });

export const agentList = z.object({
  agents: z.array(
    z.object({ id: z.string(), name: z.string().nullable(), model: z.string(), runtime: z.enum(['subagent', 'acp']) }),
  ),
});
export type AgentList = z.infer<typeof agentList>;

export const subagentList = z.object({ runs: z.array(run), block: z.string() });

export const sessionControlAnswer = z.object({
  sessionKey: z.string(),
  stopped: z.int().describe('How many runs it ended.'),
});
