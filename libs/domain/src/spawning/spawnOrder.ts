import type { Attachment } from '../files/attachments.js';
import type { ThinkingLevel } from '../model.js';
import type { RunSpec } from '../runs/runSpec.js';
import type { ModelChoice } from '../settings.js';
import type { CatalogTool } from '../tools/toolNames.js';
import type { Budget, Route } from '../values.js';

/** What a requester asks for, through either family of tools or over REST. */
export interface SpawnOrder {
  origin: 'spawn' | 'delegate' | 'review';
  task: string;
  context?: string;
  attachments?: Attachment[];
  taskName?: string;
  label?: string;
  agentId?: string;
  /** Absolute, and already checked. */
  cwd?: string;
  runtime?: 'subagent' | 'acp';
  resumeSessionId?: string;
  streamTo?: 'parent';
  model?: string;
  /** Already resolved, which beats `model`. */
  models?: ModelChoice;
  thinking?: ThinkingLevel;
  cleanup?: RunSpec['cleanup'];
  sandbox?: 'inherit' | 'require';
  fork?: boolean;
  role?: 'leaf' | 'orchestrator';
  maxIterations?: number;
  budget?: Budget;
  outputSchema?: Record<string, unknown>;
  tools?: readonly string[];
  announce?: boolean;
  metadata?: Record<string, string>;
  route?: Route;
  schedule?: string;
  thread?: { route: Route; mode: 'run' | 'session' };
}

/** What a spawn depends on outside its tree. */
export interface SpawnFacts {
  catalog: readonly CatalogTool[];
  byModel: boolean;
  /** The agents that the caller's key may use, or `null` for all. */
  permittedAgents: readonly string[] | null;
  warnings: readonly string[];
}
