import { Module, type DynamicModule } from '@nestjs/common';
import { Engine } from '#engine/engine';
import { Processors } from './processors.js';
import { Sweeper } from './sweeper.js';

/** What a worker pod does: it takes jobs from the queues, and takes its turn at sweeping. */
@Module({ providers: [Processors, Sweeper] })
export class WorkerModule {
  static for(engine: Engine): DynamicModule {
    return { module: WorkerModule, providers: [{ provide: Engine, useValue: engine }] };
  }
}
