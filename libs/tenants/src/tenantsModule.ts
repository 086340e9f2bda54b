import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { ClusterModule } from '#cluster/clusterModule';
import { DatabaseModule } from '#database/databaseModule';
import { QueueModule } from '#queue/queueModule';
import { ReadModelsModule } from '#read-models/readModelsModule';
import { AdminEventRow } from './admin/adminEventRow.js';
import { AdminLog } from './admin/adminLog.js';
import { ApiKeys } from './keys/apiKeys.js';
import { KeyService } from './keys/keyService.js';
import { LaneAdmissionRow } from './lane/laneAdmissionRow.js';
import { LaneAdmissions } from './lane/laneAdmissions.js';
import { LaneShares } from './lane/laneShares.js';
import { Locator } from './locator.js';
import { LookupService } from './lookupService.js';
import { RequestRate } from './requestRate.js';
import { TenantDirectory } from './tenantDirectory.js';
import { TenantService } from './tenantService.js';
import { TenantBudgets } from './usage/tenantBudgets.js';
import { UsageProjector } from './usage/usageProjector.js';
import { UsageService } from './usage/usageService.js';

const services = [
  AdminLog,
  ApiKeys,
  KeyService,
  TenantDirectory,
  TenantService,
  LaneShares,
  Locator,
  LookupService,
  RequestRate,
  TenantBudgets,
  UsageProjector,
  UsageService,
];

/** Who may do and see what, and what each tenant has used. */
@Module({
  imports: [
    DatabaseModule,
    ClusterModule,
    QueueModule,
    ReadModelsModule,
    TypeOrmModule.forFeature([AdminEventRow, LaneAdmissionRow]),
  ],
  providers: [...services, LaneAdmissions],
  exports: services,
})
export class TenantsModule {}
