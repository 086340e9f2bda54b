import { Module } from '@nestjs/common';
import { ChannelsModule } from '#channels/channelsModule';
import { ClusterModule } from '#cluster/clusterModule';
import { EventStoreModule } from '#event-store/eventStoreModule';
import { FilesModule } from '#files/filesModule';
import { ReadModelsModule } from '#read-models/readModelsModule';
import { TenantsModule } from '#tenants/tenantsModule';
import { ToolsModule } from '#tools/toolsModule';
import { BatchService } from './batchService.js';
import { ControlService } from './controlService.js';
import { RecentRequesters } from './recentRequesters.js';
import { RetryService } from './retryService.js';
import { RunLogService } from './runLogService.js';
import { RunService } from './runService.js';
import { RunViews } from './runViews.js';
import { SpawnService } from './spawnService.js';
import { TargetResolver } from './targetResolver.js';

const services = [
  SpawnService,
  BatchService,
  RetryService,
  ControlService,
  RunService,
  RunLogService,
  RunViews,
  TargetResolver,
];

@Module({
  imports: [TenantsModule, ReadModelsModule, EventStoreModule, ClusterModule, ToolsModule, ChannelsModule, FilesModule],
  providers: [...services, RecentRequesters],
  exports: services,
})
export class SubagentsModule {}
