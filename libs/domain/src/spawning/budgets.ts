import type { Ending } from '../runs/outcome.js';
import { budgetEndsAt, type Run } from '../runs/run.js';
import type { Settings } from '../settings.js';
import { isPast, type Instant } from '../time.js';
import type { Decision } from '../tree/decision.js';
import type { Tree } from '../tree/tree.js';
import type { Budget, Usage } from '../values.js';

export interface BudgetScope {
  owner: string;
  budget: Budget;
  treeUsage: Pick<Usage, 'total' | 'costUsd'>;
  runsBelow: number;
}

export const tenantBudgets = ({ tenant }: Settings): BudgetScope[] => (tenant?.budget ? [tenant.budget()] : []);

/** Every budget that covers what this session does. */
export const budgetsOver = ({ tree, settings }: Decision, sessionKey: string): BudgetScope[] => [
  ...budgetsInTree(tree, sessionKey),
  ...tenantBudgets(settings),
];

function budgetsInTree(tree: Tree, sessionKey: string): BudgetScope[] {
  return tree.lineage(sessionKey).flatMap((session) => {
    const holder = session.spec.depth === 0 ? session : tree.lastRun(session);
    if (!holder?.spec.budget) return [];
    const owner = `${holder === session ? 'session' : 'run'} ${holder.id}`;
    return [{ owner, budget: holder.spec.budget, treeUsage: holder.treeUsage, runsBelow: holder.runsBelow }];
  });
}

/** Which budget has no room for another model call, or for this many new runs. */
export function spentBudget(scopes: readonly BudgetScope[], newRuns = 0): string | null {
  for (const { owner, budget, treeUsage, runsBelow } of scopes) {
    const cost = treeUsage.costUsd ?? 0;
    if (budget.tokens !== undefined && treeUsage.total >= budget.tokens) {
      return `budget.tokens of ${owner} is ${budget.tokens}, and ${treeUsage.total} are spent`;
    }
    if (budget.costUsd !== undefined && cost >= budget.costUsd) {
      return `budget.costUsd of ${owner} is ${budget.costUsd}, and ${cost} is spent`;
    }
    if (budget.runs !== undefined && newRuns > 0 && runsBelow + newRuns > budget.runs) {
      return `budget.runs of ${owner} is ${budget.runs}, and ${runsBelow} are used`;
    }
  }
  return null;
}

/** Which budget stops a run's next model call. A session's budget that was lowered after the run began does not. */
export function spentBudgetOf({ tree, settings }: Decision, { sessionKey, briefedSeq }: Run): string | null {
  const scopes = budgetsInTree(tree, sessionKey);
  const { spec, earlierBudgets } = tree.root;
  const earlier = earlierBudgets?.filter(({ untilSeq }) => briefedSeq !== null && briefedSeq < untilSeq);
  const ofSession = spec.budget ? scopes.at(-1) : undefined;
  const hadRoom = ofSession && earlier?.some(({ budget }) => !spentBudget([{ ...ofSession, budget: budget ?? {} }]));
  return spentBudget(hadRoom ? scopes.slice(0, -1) : scopes) ?? spentBudget(tenantBudgets(settings));
}

export function spentTime(run: Run, now: Instant): string | null {
  if (!isPast(now, budgetEndsAt(run))) return null;
  return `budget.seconds of run ${run.id} is ${run.spec.budget?.seconds}, and they have passed`;
}

export const overBudget = (message: string): Ending => ({
  status: 'interrupted',
  exitReason: 'budget',
  error: { code: 'budget_exceeded', message },
});

/** The lower of each limit, so that a caller cannot raise the operator's budget. */
export function tighterBudget(a: Budget | null, b: Budget | null): Budget | null {
  if (!a || !b) return a ?? b;
  const limits = (['tokens', 'costUsd', 'runs', 'seconds'] as const).map(
    (key) => [key, Math.min(a[key] ?? Infinity, b[key] ?? Infinity)] as const,
  );
  return Object.fromEntries(limits.filter(([, limit]) => limit < Infinity));
}
