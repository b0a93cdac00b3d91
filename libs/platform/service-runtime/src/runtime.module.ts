import { Module, type DynamicModule } from '@nestjs/common';
import { Connections } from './connections';
import { Follower } from './follower';
import { IntakeController } from './intake.controller';
import { Meters } from './metrics/meters';
import { Monitoring } from './monitoring';
import { ReportWatch } from './report-watch';
import { Runtime, RUNTIME_OPTIONS, type RuntimeOptions } from './runtime';

/**
 * What every service does: it runs one decider against the log, takes reports from the bus, and serves its metrics
 * and health. The importing module may inject `Runtime`, which has caught up before that module's bootstrap hooks run.
 */
@Module({
  controllers: [IntakeController],
  providers: [Runtime, Monitoring, ReportWatch],
  exports: [Runtime],
})
export class RuntimeModule {
  static forRoot<State>(options: RuntimeOptions<State>): DynamicModule {
    const { decider } = options;
    return {
      module: RuntimeModule,
      providers: [
        { provide: RUNTIME_OPTIONS, useValue: options },
        { provide: Meters, useFactory: () => new Meters(decider.name) },
        {
          provide: Follower,
          inject: [Connections],
          useFactory: async (connections: Connections) =>
            new Follower(decider, (await connections.log.head()).logId, connections),
        },
      ],
    };
  }
}
