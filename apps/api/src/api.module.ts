import { EventLog, type Database } from '@berth/event-log';
import { Module, type DynamicModule } from '@nestjs/common';
import type { NatsConnection } from 'nats';
import { AppendSignal } from './append-signal';
import { BUS, DATABASE } from './connections';
import { ApplyController } from './controllers/apply';
import { DeletionsController } from './controllers/deletions';
import { EventsController } from './controllers/events';
import { HealthController } from './controllers/health';
import { ListsController } from './controllers/lists';
import { MaintenanceController } from './controllers/maintenance';
import { OutputController } from './controllers/output';
import { ReadModels } from './read-models';

interface Connections {
  database: Database;
  bus: NatsConnection;
  log: EventLog;
  appends: AppendSignal;
}

@Module({
  controllers: [
    ApplyController,
    DeletionsController,
    EventsController,
    HealthController,
    ListsController,
    MaintenanceController,
    OutputController,
  ],
  providers: [ReadModels],
})
class ApiModule {}

export function apiModule({ database, bus, log, appends }: Connections): DynamicModule {
  return {
    module: ApiModule,
    providers: [
      { provide: DATABASE, useValue: database },
      { provide: BUS, useValue: bus },
      { provide: EventLog, useValue: log },
      { provide: AppendSignal, useValue: appends },
    ],
  };
}
