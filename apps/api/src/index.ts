import 'reflect-metadata';
import { connectBus } from '@berth/bus';
import { admit, ArchiveReader, AttachmentStore, EventLog, openDatabase } from '@berth/event-log';
import { ClockWatch, createLogger, type RunningApp, type ServerUrls } from '@berth/service-runtime';
import { apiModule } from './api.module';
import { AppendSignal } from './append-signal';
import { Attachments } from './attachments/attachments';
import { ADMIN, Tokens } from './credentials/tokens';
import { EndpointDirectory } from './endpoints/directory';
import { serveDns, type DnsAddress } from './endpoints/dns-server';
import type { Rate } from './http/allowances';
import { listen, type KeyPair } from './http/server';
import { LadderKeeper } from './past/ladder-keeper';
import { PastThreads } from './past/past-threads';
import { ProgressWatch } from './progress-watch';
import { ReadModels } from './read-models';
import { RetentionKeeper } from './retention/retention-keeper';
import { RunTokens } from './run-tokens/run-tokens';
import { addressesOf, serveRunTokens } from './run-tokens/serve-nodes';
import { STATED_TIMES, type WebhookTimes } from './webhooks/courier';
import { WebhookDispatcher } from './webhooks/dispatcher';
import { WebhookTable } from './webhooks/table';

export interface ApiOptions extends ServerUrls {
  host: string;
  /** 0 picks a free one. */
  port: number;
  /** The names by which runs may call it, with the advertised one first. By default, `host`. */
  names?: string[];
  /** Without it, the API speaks plain HTTP. */
  tls?: KeyPair;
  /** Where to answer DNS for the endpoints. By default, nowhere. */
  dns?: DnsAddress;
  /** Becomes the token of the operator `admin`, in place of any earlier one. */
  token?: string;
  /** Names and encrypts attachments. Without it, work that has any is refused. */
  attachmentKey?: string;
  /** Each token's allowance of requests, in place of the stated one. */
  rate?: Rate;
  /** The pauses of webhooks, in place of the stated ones. */
  webhookTimes?: WebhookTimes;
  /** The built program of the threads that fold the past. Only an API that runs from its source needs to be told. */
  threadProgram?: URL;
}

export interface RunningApi extends RunningApp {
  url: string;
  dnsPort?: number;
}

export async function start(options: ApiOptions): Promise<RunningApi> {
  const { databaseUrl, natsUrl, host, port, tls, token, threadProgram } = options;
  const bus = await connectBus(natsUrl, { name: 'berth-api' });
  const database = openDatabase(databaseUrl);
  const logger = createLogger('api');
  const tokens = new Tokens(database, logger);
  const threads = new PastThreads(databaseUrl, threadProgram);
  const ladders = new LadderKeeper(database, threads.background, logger);
  const archiveReader = new ArchiveReader(database, 'api');
  const retention = new RetentionKeeper(database, bus, threads.archiving, logger);
  const clockWatch = new ClockWatch(database, logger);
  let dns: Awaited<ReturnType<typeof serveDns>> | undefined;
  const disconnect = (): Promise<unknown> => {
    dns?.close();
    tokens.close();
    ladders.stop();
    retention.stop();
    archiveReader.leave();
    return Promise.all([clockWatch.stop(), threads.close(), bus.close(), database.close()]);
  };
  try {
    await admit(database);
    await clockWatch.start();
    await archiveReader.join();
    await tokens.open();
    if (token !== undefined) await tokens.register(token, ADMIN);

    const log = new EventLog(database);
    const appends = new AppendSignal();
    await log.onAppend(() => appends.notify());
    const progress = new ProgressWatch(database, appends);

    const endpoints = new EndpointDirectory(database, log, appends);
    if (options.dns) dns = await serveDns(options.dns, endpoints);

    const { attachmentKey: key } = options;
    const attachments = new Attachments(key === undefined ? undefined : new AttachmentStore(database, key));
    const webhooks = new WebhookTable(database);
    const dispatcher = new WebhookDispatcher({
      table: webhooks,
      log,
      appends,
      models: new ReadModels(database),
      readSecret: (id) => attachments.readText(id),
      times: options.webhookTimes ?? STATED_TIMES,
      logger,
    });
    const module = apiModule({
      attachments,
      database,
      bus,
      log,
      appends,
      progress,
      endpoints,
      webhooks,
      tokens,
      threads,
      logger,
    });
    const runTokens = new RunTokens(database, log, tokens);
    const server = await listen(module, { host, port, tls, tokens, runTokens, progress, rate: options.rate, logger });
    serveRunTokens(bus, runTokens, addressesOf(server.url, options.names, tls), logger);
    ladders.start();
    retention.start();
    dispatcher.start();
    return {
      url: server.url,
      dnsPort: dns?.port,
      async stop() {
        appends.close();
        await Promise.all([server.close(), dispatcher.stop()]);
        await disconnect();
      },
    };
  } catch (error) {
    await disconnect();
    throw error;
  }
}
