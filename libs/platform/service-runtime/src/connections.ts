import { connectBus, ReportProbe } from '@berth/bus';
import { admit, EventLog, openDatabase, type Database } from '@berth/event-log';
import type { NatsConnection } from 'nats';
import type { ServerUrls } from './app';
import type { Logger } from './logger';

/** A service's connections to PostgreSQL and NATS, and its logger. */
export class Connections {
  readonly log: EventLog;
  readonly reportProbe: ReportProbe;

  private constructor(
    readonly database: Database,
    readonly bus: NatsConnection,
    readonly logger: Logger,
  ) {
    this.log = new EventLog(database);
    this.reportProbe = new ReportProbe(bus);
  }

  /** Connects to both servers and brings the schema up to date. */
  static async open(name: string, { databaseUrl, natsUrl }: ServerUrls, logger: Logger): Promise<Connections> {
    const database = openDatabase(databaseUrl);
    try {
      await admit(database);
      return new Connections(database, await connectBus(natsUrl, { name }), logger);
    } catch (error) {
      await database.close();
      throw error;
    }
  }

  async close(): Promise<void> {
    await Promise.all([this.bus.close(), this.database.close()]);
  }
}
