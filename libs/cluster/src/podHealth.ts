import { Inject, Injectable } from '@nestjs/common';
import type { Logger } from 'pino';
import { LOGGER } from '#observability/loggerModule';

export interface Problem {
  /** For the operator. `/readyz` shows it without a key, so it holds no secret. */
  reason: string;
  /** Of the folder at fault. Only the log has it. */
  path?: string;
  /** Whether the runs in progress may stay. Otherwise the worker gives them back. */
  keepsRuns?: boolean;
}

/**
 * What is wrong with this pod. While anything is, its worker takes no jobs and `/readyz` says why. Whoever reports a
 * problem also clears it, and must find out that it has passed without being given work.
 */
@Injectable()
export class PodHealth {
  private readonly current = new Map<string, Problem>();
  private readonly listeners: (() => void)[] = [];

  constructor(@Inject(LOGGER) private readonly logger: Logger) {}

  get problems(): ReadonlyMap<string, Problem> {
    return this.current;
  }

  get isHealthy(): boolean {
    return this.current.size === 0;
  }

  get mustGiveBackRuns(): boolean {
    return [...this.current.values()].some(({ keepsRuns }) => !keepsRuns);
  }

  /** Replaces an earlier report under the same name. */
  report(name: string, problem: Problem): void {
    const before = this.current.get(name);
    this.current.set(name, problem);
    if (before && before.keepsRuns === problem.keepsRuns) return;
    this.logger.warn({ problem: name, ...problem }, 'this pod takes no work');
    this.notify();
  }

  clear(name: string): void {
    if (!this.current.delete(name)) return;
    this.logger.info({ problem: name }, 'a problem of this pod has passed');
    this.notify();
  }

  onChange(listener: () => void): void {
    this.listeners.push(listener);
  }

  private notify(): void {
    for (const listener of this.listeners) listener();
  }
}
