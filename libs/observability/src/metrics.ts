import { Injectable } from '@nestjs/common';
import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';
import { clock } from '#clock/clock';
import type { AnswerTo } from '#contracts/endpoints';
import { upcast } from '#domain/events/event';
import { authorName, modelName } from '#domain/model';
import type { Commit } from '#domain/tree/commit';
import { finalStatus, type Usage } from '#domain/values';

/** Counters count what this pod committed, so sum them over pods. Queue gauges are the cluster's, alike on every pod. */
@Injectable()
export class Metrics {
  private readonly registry = new Registry();
  private readonly backlog = this.gauge('backlog', 'Work that is due and has no worker yet');
  private readonly backlogAge = this.gauge('backlog_age_seconds', 'How long the oldest of it has waited');
  private readonly running = this.gauge('running', 'Runs that a worker holds');
  private readonly events = this.counter('events_total', 'Events appended');
  private readonly outcomes = this.counter('runs_total', 'Ended runs', 'status');
  private readonly tokens = this.counter('tokens_total', 'Tokens of model calls', 'model', 'direction');
  private readonly cost = this.counter('cost_usd_total', 'Estimated cost of model calls', 'model');
  private readonly recoveries = this.counter('recoveries_total', 'Runs requeued after losing their worker');
  private readonly setAside = this.counter(
    'jobs_set_aside_total',
    'Runs and posts ended because their workers kept dying',
  );
  private readonly failedPosts = this.counter('failed_posts_total', 'Failed attempts to post to a channel');
  private readonly groupErrors = this.counter(
    'group_commit_errors_total',
    'Group commits that failed, and were retried tree by tree',
  );
  private readonly reloadRefused = new Gauge({
    name: 'offshoot_config_reload_refused',
    help: '1 while the last reload of the configuration stands refused',
    registers: [this.registry],
  });
  private readonly appends = this.histogram('append_seconds', 'Time to commit a group', [1, 2.5, 5, 10, 25, 100, 1000]);
  private readonly modelCalls = this.histogram(
    'model_call_seconds',
    'Time of a model call, with its retries',
    [100, 1000, 5000, 15_000, 60_000, 300_000],
  );
  private readonly deliveries = this.histogram(
    'delivery_seconds',
    'Time from recording an item to its delivery',
    [10, 100, 1000, 10_000, 60_000, 600_000],
  );

  constructor() {
    collectDefaultMetrics({ register: this.registry, eventLoopMonitoringPrecision: 100 });
    // Prometheus takes a series' first value for its start, so `increase` would miss a pod's first burst of failures.
    for (const status of finalStatus.options) this.outcomes.inc({ status }, 0);
  }

  get contentType(): string {
    return this.registry.contentType;
  }

  render(loads: AnswerTo<'listWorkers'>['queues']): Promise<string> {
    for (const gauge of [this.backlog, this.backlogAge, this.running]) gauge.reset();
    for (const { queue, backlog, oldestSeconds, running } of loads) {
      this.backlog.set({ queue }, backlog);
      this.backlogAge.set({ queue }, oldestSeconds);
      this.running.set({ queue }, running);
    }
    return this.registry.metrics();
  }

  countAppend(seconds: number): void {
    this.appends.observe(seconds);
  }

  countGroupError(): void {
    this.groupErrors.inc();
  }

  noteReload(outcome: 'applied' | 'refused'): void {
    this.reloadRefused.set(outcome === 'refused' ? 1 : 0);
  }

  countSetAside(): void {
    this.setAside.inc();
  }

  /** Returns the way to say that it is over. */
  timeModelCall(): () => void {
    return this.modelCalls.startTimer();
  }

  countCommit({ events, changed }: Commit): void {
    this.events.inc(events.length);
    for (const { type, data } of events.map(upcast)) {
      if (type === 'run.completed') this.outcomes.inc({ status: data.status });
      if (type === 'run.orphaned') this.recoveries.inc();
      if (type === 'delivery.attempted') this.failedPosts.inc();
      if (type === 'attempt.billed') this.countUsage(data.model, data.usage);
      if (type === 'context.summarised') this.countUsage(modelName(data.model), data.usage);
      if (type === 'run.progressed') this.countUsage(authorName(data.model), data.usage);
    }
    for (const { kind, entity, before } of changed) {
      if (kind !== 'item' || entity.delivery !== 'delivered' || before?.delivery === 'delivered') continue;
      this.deliveries.observe((clock.now() - Date.parse(entity.createdAt)) / 1000);
    }
  }

  private countUsage(model: string, { input, output, costUsd }: Usage): void {
    // A counter throws on a negative number, and these come from providers.
    if (input > 0) this.tokens.inc({ model, direction: 'input' }, input);
    if (output > 0) this.tokens.inc({ model, direction: 'output' }, output);
    if (costUsd !== null && costUsd > 0) this.cost.inc({ model }, costUsd);
  }

  private gauge(name: string, help: string): Gauge {
    return new Gauge({ name: `offshoot_${name}`, help, labelNames: ['queue'], registers: [this.registry] });
  }

  private counter(name: string, help: string, ...labelNames: string[]): Counter {
    return new Counter({ name: `offshoot_${name}`, help, labelNames, registers: [this.registry] });
  }

  private histogram(name: string, help: string, bucketsMs: number[]): Histogram {
    const buckets = bucketsMs.map((ms) => ms / 1000);
    return new Histogram({ name: `offshoot_${name}`, help, buckets, registers: [this.registry] });
  }
}
