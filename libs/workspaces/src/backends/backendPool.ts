import memoize from 'memoize';
import type { Backend, BackendChoice, BackendConfig, Sandbox, Workspace, WorkspaceOptions } from './backend.js';
import { BACKENDS, choiceKey } from './registry.js';
import { FolderNotMade } from './runShellScript.js';

/** How long a remote backend may stay unreachable before the runs that wait for it fail. */
const OUTAGE_LIMIT_MS = 120_000;

export type FolderStatus =
  | { is: 'ready' }
  | { is: 'missing' }
  /** The backend cannot be used. With `transient`, that may pass, and the run should be tried again later. */
  | { is: 'unavailable'; problem: string; transient: boolean };

/** The terminal backends of one process, and whether each works. */
export class BackendPool {
  private readonly backend: (choice: BackendChoice) => Backend;
  private readonly checks = new Map<Backend, Promise<string | null>>();
  private readonly outages = new Map<Backend, { firstAt: number; lastAt: number }>();

  constructor(config: BackendConfig) {
    this.backend = memoize(({ backend, container }: BackendChoice) => BACKENDS[backend].create(config, container), {
      cacheKey: ([choice]) => choiceKey(choice),
    });
  }

  /** Why the backend cannot run commands here, or `null` when it can. Success is cached. */
  async problem(choice: BackendChoice): Promise<string | null> {
    const backend = this.backend(choice);
    const check = this.checks.get(backend) ?? backend.problem(choice.network);
    this.checks.set(backend, check);
    const problem = await check;
    if (problem !== null) this.checks.delete(backend);
    return problem;
  }

  /** Looks for a run's folder, and creates it if `create` is set. Rejects only for a fault of the disk that it is on. */
  async prepareFolder(options: BackendChoice & WorkspaceOptions, create: boolean): Promise<FolderStatus> {
    const backend = this.backend(options);
    const isRemote = !BACKENDS[options.backend].capabilities.localFiles;
    let problem = await this.problem(options);
    if (problem === null) {
      try {
        const exists = await backend.ensureFolder(options, create);
        this.outages.delete(backend);
        return { is: exists ? 'ready' : 'missing' };
      } catch (error) {
        if (!isRemote || error instanceof FolderNotMade) throw error;
        problem = (error as Error).message;
      }
    }
    return { is: 'unavailable', problem, transient: isRemote && this.recordFailure(backend) < OUTAGE_LIMIT_MS };
  }

  open(options: BackendChoice & WorkspaceOptions): Workspace {
    return this.backend(options).open(options);
  }

  async sandboxes(choice: BackendChoice): Promise<Sandbox[]> {
    return (await this.backend(choice).sandboxes?.()) ?? [];
  }

  /** Returns how long the outage has lasted. A failure long after the last one starts a new outage. */
  private recordFailure(backend: Backend): number {
    const now = performance.now();
    const outage = this.outages.get(backend);
    const firstAt = outage && now - outage.lastAt < OUTAGE_LIMIT_MS ? outage.firstAt : now;
    this.outages.set(backend, { firstAt, lastAt: now });
    return now - firstAt;
  }
}
