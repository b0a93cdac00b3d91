import 'reflect-metadata';
import { connectBus } from '@berth/bus';
import { EventLog, migrate, openDatabase } from '@berth/event-log';
import { createLogger, type RunningApp, type ServerUrls } from '@berth/service-runtime';
import { apiModule } from './api.module';
import { AppendSignal } from './append-signal';
import { listen } from './http/server';
import { Tokens } from './tokens';

export interface ApiOptions extends ServerUrls {
  host: string;
  /** 0 picks a free one. */
  port: number;
  /** Becomes the token of the operator `admin`, in place of any earlier one. */
  token?: string;
}

export interface RunningApi extends RunningApp {
  url: string;
}

export async function start({ databaseUrl, natsUrl, host, port, token }: ApiOptions): Promise<RunningApi> {
  const bus = await connectBus(natsUrl, { name: 'berth-api' });
  const database = openDatabase(databaseUrl);
  const disconnect = (): Promise<unknown> => Promise.all([bus.close(), database.close()]);
  try {
    await migrate(database);
    const tokens = new Tokens(database);
    if (token !== undefined) await tokens.register(token, { name: 'admin', role: 'operator' });

    const log = new EventLog(database);
    const appends = new AppendSignal();
    await log.onAppend(() => appends.notify());

    const logger = createLogger('api');
    const module = apiModule({ database, bus, log, appends, logger });
    const server = await listen(module, { host, port, tokens, logger });
    return {
      url: server.url,
      async stop() {
        appends.close();
        await server.close();
        await disconnect();
      },
    };
  } catch (error) {
    await disconnect();
    throw error;
  }
}
