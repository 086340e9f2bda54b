import { Inject, Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { every, type Ticker } from '#cluster/every';
import { PodHealth } from '#cluster/podHealth';
import { CONFIG, type PodConfig } from '#config/configModule';
import { ConfigReloads } from '#config/configReloads';
import { volumesInUse, type Volume } from '#workspaces/volumesInUse';

const CHECK_MS = 1000;
const PATIENCE_MS = 30_000;

/** Reports the folders that runs work in when they are read-only or full, and clears that when they recover. */
@Injectable()
export class VolumeCheck implements OnModuleInit, OnModuleDestroy {
  private volumes: Promise<Volume[]> | undefined;
  private ticker: Ticker | undefined;

  constructor(
    @Inject(CONFIG) private readonly config: PodConfig,
    private readonly health: PodHealth,
    reloads: ConfigReloads,
  ) {
    reloads.subscribe(() => (this.volumes = undefined));
  }

  /** The first check comes before the first job. */
  async onModuleInit(): Promise<void> {
    await this.check();
    this.ticker = every(
      CHECK_MS,
      () => this.check(),
      () => undefined,
    );
  }

  onModuleDestroy(): void {
    this.ticker?.stop();
  }

  /** Resolves to whether all are usable. If not, the worker has begun to give its runs back. */
  async check(): Promise<boolean> {
    for (const volume of await (this.volumes ??= volumesInUse(this.config))) {
      const report = (fault: string): void =>
        this.health.report('workspaces', { reason: `${volume.name} ${fault}`, path: volume.path });
      const hung = setTimeout(report, PATIENCE_MS, 'does not answer').unref();
      const fault = await volume.findFault();
      clearTimeout(hung);
      if (fault === null) continue;
      report(fault);
      return false;
    }
    this.health.clear('workspaces');
    return true;
  }
}
