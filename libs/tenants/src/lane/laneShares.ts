import { Inject, Injectable } from '@nestjs/common';
import type { Logger } from 'pino';
import { CONFIG, type PodConfig } from '#config/configModule';
import { LOGGER } from '#observability/loggerModule';
import { withoutRepeats, type OnError } from '#observability/withoutRepeats';
import { JobQueues } from '#queue/jobQueues';
import type { Job, JobData } from '#queue/queues';
import { TenantDirectory } from '../tenantDirectory.js';
import { LaneAdmissions, type Share } from './laneAdmissions.js';

/** How soon a worker notices that tenants compete for the lane. */
export const SHARE_ROUND_MS = 250;

/**
 * Shares the lane between tenants. While there is room for all, or one tenant alone has work, jobs go through the queue
 * in their own order, at no cost. Otherwise each free slot goes to an admitted run, whose job is moved to the front.
 * A tenant with `maxConcurrent` starts runs in no other way.
 */
@Injectable()
export class LaneShares {
  private isContended = false;
  private admitting: Promise<void> = Promise.resolve();
  private nextAdmission: Promise<void> | null = null;
  private readonly onError: OnError;

  constructor(
    @Inject(CONFIG) private readonly config: PodConfig,
    @Inject(LOGGER) logger: Logger,
    private readonly tenants: TenantDirectory,
    private readonly admissions: LaneAdmissions,
    private readonly queues: JobQueues,
  ) {
    this.onError = withoutRepeats((err) => logger.warn({ err }, 'runs could not be admitted to the lane'));
  }

  /** Queues a tenant's jobs. Returns at once and never throws. */
  enqueue(tenant: string, jobs: readonly Job[]): void {
    const direct = this.isLimited(tenant) ? jobs.filter(({ queue }) => queue !== 'subagent') : jobs;
    this.queues.add(direct);
    if (direct.length < jobs.length) void this.admit();
  }

  /** A job that was queued before its tenant's limit was set is dropped, and its run waits to be admitted. */
  mayStart(tenant: string, { isAdmitted = false }: JobData): boolean {
    return isAdmitted || !this.isLimited(tenant);
  }

  /** Awaited before a job ends, since the queue hands out the next one in the same round trip. */
  async passSlotOn({ isAdmitted }: JobData): Promise<void> {
    if (isAdmitted || this.isContended) await this.admit();
  }

  async check(): Promise<void> {
    const hasRules = this.tenants.names().length > 1 || this.limitedTenants().length > 0;
    const loads = hasRules ? await this.admissions.loads() : [];
    const waiting = loads.filter(({ queued }) => queued > 0);
    const wanted = loads.reduce((sum, { running, queued }) => sum + running + queued, 0);
    this.isContended = (waiting.length > 1 && wanted > this.laneSize) || waiting.some((w) => this.isLimited(w.tenant));
    if (this.isContended) await this.admit();
  }

  /** Adds the jobs of admitted runs again, in case the queue lost them. */
  async requeueAdmitted(): Promise<void> {
    await this.queues.keepAtFront(await this.admissions.unclaimed());
  }

  limitedTenants(): string[] {
    return [...this.tenants.configured().keys()].filter((tenant) => this.isLimited(tenant));
  }

  private get laneSize(): number {
    return this.config.settings.subagents.maxConcurrent;
  }

  private isLimited(tenant: string): boolean {
    return this.tenants.settingsOf(tenant).maxConcurrent !== undefined;
  }

  /** Callers that come during one admission share the next. Never rejects. */
  private admit(): Promise<void> {
    return (this.nextAdmission ??= this.admitting.then(() => {
      this.nextAdmission = null;
      return (this.admitting = this.admitNow().catch(this.onError));
    }));
  }

  private async admitNow(): Promise<void> {
    const shares = [...this.tenants.configured()]
      .map(([tenant, { weight = 1, maxConcurrent = null }]): Share => ({ tenant, weight, maxConcurrent }))
      .filter(({ weight, maxConcurrent }) => weight !== 1 || maxConcurrent !== null);
    const admitted = await this.admissions.admit(shares, this.laneSize, await this.queues.countAtFront());
    await this.queues.moveToFront(admitted);
  }
}
