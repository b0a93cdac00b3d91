import { connectBus } from '@berth/bus';
import { InputError, messageOf, UnreachableError } from '@berth/contracts';
import { EventLog, migrate, openDatabase, type Database } from '@berth/event-log';
import type { NatsConnection } from 'nats';
import type { ServerUrls } from './app';
import type { Logger } from './logger';

/** A service's connections to PostgreSQL and NATS, and its logger. */
export class Connections {
  readonly log: EventLog;

  private constructor(
    readonly database: Database,
    readonly bus: NatsConnection,
    readonly logger: Logger,
  ) {
    this.log = new EventLog(database);
  }

  /** Connects to both servers and brings the schema up to date. */
  static async open(name: string, { databaseUrl, natsUrl }: ServerUrls, logger: Logger): Promise<Connections> {
    const database = openDatabase(databaseUrl);
    try {
      await migrate(database);
      return new Connections(database, await connectBus(natsUrl, { name }), logger);
    } catch (cause) {
      await database.close();
      if (cause instanceof InputError || cause instanceof UnreachableError) throw cause;
      const problem = `PostgreSQL at ${database.address} did not let Berth in: ${messageOf(cause)}.`;
      throw new UnreachableError({ problem, hint: 'Check BERTH_DATABASE_URL.' }, { cause });
    }
  }

  async close(): Promise<void> {
    await Promise.all([this.bus.close(), this.database.close()]);
  }
}
