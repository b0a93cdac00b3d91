import { EventLog, type Database } from '@berth/event-log';
import type { Logger } from '@berth/service-runtime';
import { Module, type DynamicModule } from '@nestjs/common';
import type { NatsConnection } from 'nats';
import { AppendSignal } from './append-signal';
import { Attachments } from './attachments/attachments';
import { BUS, DATABASE } from './connections';
import { AdviceController } from './controllers/advice';
import { ApplyController } from './controllers/apply';
import { CredentialsController } from './controllers/credentials';
import { DashboardController } from './controllers/dashboard';
import { DeletionsController } from './controllers/deletions';
import { DescriptionsController } from './controllers/descriptions';
import { DocumentsController } from './controllers/documents';
import { EndpointsController } from './controllers/endpoints';
import { EventStreamController } from './controllers/event-stream';
import { EventsController } from './controllers/events';
import { ExplainController } from './controllers/explain';
import { FleetController } from './controllers/fleet';
import { HealthController } from './controllers/health';
import { JobsController } from './controllers/jobs';
import { ListsController } from './controllers/lists';
import { MaintenanceController } from './controllers/maintenance';
import { MetricsController } from './controllers/metrics';
import { NodeGroupsController } from './controllers/node-groups';
import { OutputController } from './controllers/output';
import { PeaksController } from './controllers/peaks';
import { PolicyController } from './controllers/policy';
import { ProgressController } from './controllers/progress';
import { QueueController } from './controllers/queue';
import { RelabelController } from './controllers/relabel';
import { ReportsController } from './controllers/reports';
import { SecretsController } from './controllers/secrets';
import { ServicesController } from './controllers/services';
import { SessionsController } from './controllers/sessions';
import { SignalsController } from './controllers/signals';
import { UsageController } from './controllers/usage';
import { WebhooksController } from './controllers/webhooks';
import { Tokens } from './credentials/tokens';
import { EndpointDirectory } from './endpoints/directory';
import { StreamFeed } from './events/stream-feed';
import { NodeGroups } from './fleet/node-groups';
import { NodeMirror } from './fleet/node-mirror';
import { ShownNodes } from './fleet/shown-nodes';
import { JobFinder } from './jobs/job-finder';
import { PastModels } from './past/past-models';
import { PastThreads } from './past/past-threads';
import { PresentPlacement } from './present-placement';
import { ProgressWatch } from './progress-watch';
import { ReadModels } from './read-models';
import { Readiness } from './readiness';
import { WebhookTable } from './webhooks/table';

interface Connections {
  database: Database;
  bus: NatsConnection;
  log: EventLog;
  appends: AppendSignal;
  progress: ProgressWatch;
  endpoints: EndpointDirectory;
  attachments: Attachments;
  webhooks: WebhookTable;
  tokens: Tokens;
  threads: PastThreads;
  logger: Logger;
}

@Module({
  controllers: [
    AdviceController,
    ApplyController,
    CredentialsController,
    DashboardController,
    DeletionsController,
    DescriptionsController,
    EndpointsController,
    DocumentsController,
    EventStreamController,
    EventsController,
    ExplainController,
    FleetController,
    HealthController,
    JobsController,
    ListsController,
    MaintenanceController,
    MetricsController,
    NodeGroupsController,
    OutputController,
    PolicyController,
    ProgressController,
    QueueController,
    ReportsController,
    SessionsController,
    SecretsController,
    SignalsController,
    RelabelController,
    ServicesController,
    UsageController,
    PeaksController,
    WebhooksController,
  ],
  providers: [JobFinder, NodeGroups, NodeMirror, PastModels, Readiness, ReadModels, ShownNodes],
})
class ApiModule {}

export function apiModule({
  database,
  bus,
  log,
  appends,
  progress,
  endpoints,
  webhooks,
  attachments,
  tokens,
  threads,
  logger,
}: Connections): DynamicModule {
  return {
    module: ApiModule,
    providers: [
      { provide: DATABASE, useValue: database },
      { provide: BUS, useValue: bus },
      { provide: EventLog, useValue: log },
      { provide: AppendSignal, useValue: appends },
      { provide: ProgressWatch, useValue: progress },
      { provide: StreamFeed, useValue: new StreamFeed(log, appends) },
      { provide: EndpointDirectory, useValue: endpoints },
      { provide: Attachments, useValue: attachments },
      { provide: WebhookTable, useValue: webhooks },
      { provide: Tokens, useValue: tokens },
      { provide: PastThreads, useValue: threads },
      { provide: PresentPlacement, useValue: new PresentPlacement({ database, log, logger }) },
    ],
  };
}
