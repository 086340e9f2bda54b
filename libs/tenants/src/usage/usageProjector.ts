import { Inject, Injectable, type OnApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import type { Logger } from 'pino';
import { every, type Ticker } from '#cluster/every';
import { CONFIG, type PodConfig } from '#config/configModule';
import { Database } from '#database/database';
import type { Commit } from '#domain/tree/commit';
import { LOGGER } from '#observability/loggerModule';
import { withoutRepeats } from '#observability/withoutRepeats';
import { countPageOfTrees, countUsage, FIRST_TREE_ID } from './countUsage.js';
import { sealUsage } from './rebuildUsage.js';
import { COUNTED_TYPES } from './usageEvents.js';

const COUNT_MS = 1000;
const SCAN_MS = 5000;

/**
 * Follows the logs into the usage tables, after the commit and never in it. A pod counts the trees that it wrote to.
 * Workers also scan all trees, for what a pod that died or an older release left uncounted.
 */
@Injectable()
export class UsageProjector implements OnModuleInit, OnApplicationShutdown {
  private readonly written = new Set<string>();
  private readonly tickers: Ticker[] = [];
  private scanFrom = FIRST_TREE_ID;

  constructor(
    @Inject(CONFIG) private readonly config: PodConfig,
    @Inject(LOGGER) private readonly logger: Logger,
    private readonly db: Database,
  ) {}

  onModuleInit(): void {
    const onError = withoutRepeats((err) => this.logger.warn({ err }, 'usage could not be counted'));
    this.tickers.push(every(COUNT_MS, () => this.countWritten(), onError));
    if (this.config.role !== 'api') this.tickers.push(every(SCAN_MS, () => this.scanNextPage(), onError));
  }

  onApplicationShutdown(): void {
    for (const ticker of this.tickers) ticker.stop();
  }

  noteCommit({ head, events }: Commit): void {
    if (events.some(({ type }) => COUNTED_TYPES.includes(type))) this.written.add(head.treeId);
  }

  /** For erasure, once the tree has stopped and before its events are cleared. It can be repeated. */
  keepTotalsOf(treeId: string): Promise<void> {
    return sealUsage(this.db, treeId);
  }

  private async countWritten(): Promise<void> {
    const treeIds = [...this.written];
    this.written.clear();
    await countUsage(this.db, treeIds).catch((error: unknown) => {
      for (const treeId of treeIds) this.written.add(treeId);
      throw error;
    });
  }

  private async scanNextPage(): Promise<void> {
    this.scanFrom = (await countPageOfTrees(this.db, this.scanFrom)) ?? FIRST_TREE_ID;
  }
}
