import { z } from 'zod';
import { instant } from './common.js';

export const auditQuery = z.strictObject({ sessionKey: z.string().optional().describe("Only this session's tree.") });

export const verification = z.object({
  ok: z.boolean(),
  trees: z.int(),
  events: z.int(),
  broken: z.object({ treeId: z.string(), seq: z.int(), reason: z.string() }).nullable(),
});
export type Verification = z.infer<typeof verification>;

export const treeHead = z.object({
  tenant: z.string(),
  treeId: z.string(),
  sessionKey: z.string(),
  seq: z.int(),
  hash: z.string(),
});
export type TreeHead = z.infer<typeof treeHead>;

export const checkpoint = z.object({ at: instant, heads: z.array(treeHead) });
export type Checkpoint = z.infer<typeof checkpoint>;
