import { EventLog, type Database } from '@berth/event-log';
import type { Logger } from '@berth/service-runtime';
import { Module, type DynamicModule } from '@nestjs/common';
import type { NatsConnection } from 'nats';
import { AppendSignal } from './append-signal';
import { BUS, DATABASE } from './connections';
import { ApplyController } from './controllers/apply';
import { DeletionsController } from './controllers/deletions';
import { EventsController } from './controllers/events';
import { ExplainController } from './controllers/explain';
import { HealthController } from './controllers/health';
import { ListsController } from './controllers/lists';
import { MaintenanceController } from './controllers/maintenance';
import { OutputController } from './controllers/output';
import { PlacementHistory } from './placement-history';
import { ReadModels } from './read-models';

interface Connections {
  database: Database;
  bus: NatsConnection;
  log: EventLog;
  appends: AppendSignal;
  logger: Logger;
}

@Module({
  controllers: [
    ApplyController,
    DeletionsController,
    EventsController,
    ExplainController,
    HealthController,
    ListsController,
    MaintenanceController,
    OutputController,
  ],
  providers: [ReadModels],
})
class ApiModule {}

export function apiModule({ database, bus, log, appends, logger }: Connections): DynamicModule {
  return {
    module: ApiModule,
    providers: [
      { provide: DATABASE, useValue: database },
      { provide: BUS, useValue: bus },
      { provide: EventLog, useValue: log },
      { provide: AppendSignal, useValue: appends },
      { provide: PlacementHistory, useValue: new PlacementHistory({ database, log, logger }) },
    ],
  };
}
