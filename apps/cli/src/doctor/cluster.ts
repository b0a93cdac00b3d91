import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { askNode } from '@berth/bus';
import { ApiClient, Exchange, type Connection } from '@berth/client';
import { findCluster } from '@berth/client/find-cluster';
import { SECOND_MS, serviceNames, type IdentifyAnswer, type NodeView } from '@berth/contracts';
import { admit, openDatabase, schemaState, type Database } from '@berth/event-log';
import { dataDirectory } from '@berth/files';
import { ProcessRecords, readConnection, type Connection as UpConnection } from '@berth/launcher';
import { askInstances } from '@berth/service-runtime';
import { NO_BUS, openBus } from './bus';
import { ANSWER_WITHIN_MS, needs, once, Skipped, within } from './check';
import { parseSamples, samplesOf, storedSamples, type Sample } from './samples';

const ASK_WITHIN_MS = 2 * SECOND_MS;
const NO_DATABASE = 'There is no connection to PostgreSQL.';
const NO_LOG = 'The database holds no log of this release.';
const NO_API = 'The API does not answer this token.';

/** What an agent says of itself, and when by this machine's clock it was asked and had answered. */
export interface AgentAnswer extends Partial<IdentifyAnswer> {
  node: string;
  askedAtMs: number;
  answeredAtMs: number;
}

/** All that can be reached of a cluster from here. Each connection is made when a check first wants it. */
export class Cluster {
  /** Of the `berth up` that is meant, unless the variables name another cluster. */
  readonly directory: string | undefined;
  readonly title: string;
  private readonly named = {
    api: variable('BERTH_API'),
    database: variable('BERTH_DATABASE_URL'),
    nats: variable('BERTH_NATS_URL'),
  };

  constructor() {
    this.directory = this.meansDataDirectory() ? dataDirectory() : undefined;
    this.title = this.directory ?? 'the cluster that the BERTH_ variables name';
  }

  /** The process of `berth up`, while it runs. */
  get launcherPid(): number | undefined {
    return this.directory === undefined ? undefined : new ProcessRecords(this.directory).launcher()?.pid;
  }

  /** The data directory, if it has or will have a server of its own, rather than being told of one. */
  homeOf(server: 'postgres' | 'nats'): string | undefined {
    const { directory } = this;
    if (directory === undefined || this.named[server === 'nats' ? server : 'database']) return undefined;
    return existsSync(join(directory, server)) || !existsSync(join(directory, 'cluster.json')) ? directory : undefined;
  }

  /** The join file of the agent that `berth up` runs, or ran last. */
  get localJoinFile(): string | undefined {
    if (this.directory === undefined) return undefined;
    const [file, pids] = [join(this.directory, 'join.json'), connectionIn(this.directory)?.pids];
    return existsSync(file) && (!pids || 'agent' in pids) ? file : undefined;
  }

  /** Where to look for what a process has said. */
  logOf(name: string): string {
    return this.directory ? join(this.directory, 'logs', `${name}.log`) : `the log of ${name}`;
  }

  readonly openDatabase = once(async () => {
    const database = openDatabase(this.urlOf('database'));
    const problem = `PostgreSQL at ${database.address} did not answer in ${ANSWER_WITHIN_MS / SECOND_MS} s.`;
    await within(admit(database, { readOnly: true }), { problem });
    return database;
  });

  readonly openBus = once(() => openBus(this.urlOf('nats')));

  readonly database = (): Promise<Database> => needs(this.openDatabase(), NO_DATABASE);

  readonly bus = once(() => needs(this.openBus(), NO_BUS));

  /** The database, if it has this release's tables. */
  readonly log = once(async () => {
    const database = await this.database();
    if ((await schemaState(database).catch(() => undefined)) === 'current') return database;
    throw new Skipped(NO_LOG);
  });

  readonly api = once((): Connection => {
    if (!this.named.api) this.up('Set BERTH_API and BERTH_TOKEN to reach the API.');
    return findCluster();
  });

  /** The text of one of the API's paths outside `/v1`, and the time at which the API says that it answered. */
  async fetch(path: string, accept: string): Promise<{ text: string; date: string | null }> {
    const exchange = new Exchange(await this.api());
    const response = await exchange.open(['GET', path], {}, { accept });
    return { text: await exchange.readText(response), date: response.headers.date ?? null };
  }

  readonly greetApi = once(async () => {
    const problem = `The API at ${(await this.api()).api} did not answer in ${ANSWER_WITHIN_MS / SECOND_MS} s.`;
    return within(this.fetch('/healthz', 'application/json'), { problem });
  });

  readonly client = once(async () => {
    await needs(this.greetApi(), 'There is no connection to the API.');
    return new ApiClient(await this.api());
  });

  /** What the database knows of the services. */
  readonly samples = once(() => this.fromLogOrApi(storedSamples, this.scrape));

  /** What each running instance of a service says of itself. */
  readonly instanceSamples = once(async () => {
    if (this.onlyApiHas('nats')) return this.scrape();
    const { connection } = await this.bus();
    const answers = serviceNames.map((service) => askInstances(connection, service, ASK_WITHIN_MS));
    return samplesOf((await Promise.all(answers)).flat(2));
  });

  readonly scrape = once(async (): Promise<Sample[]> => {
    await this.client();
    return parseSamples((await needs(this.fetch('/metrics', 'text/plain'), NO_API)).text);
  });

  readonly nodes = once(() =>
    this.fromLogOrApi<NodeView[]>(
      async ({ db }) =>
        (await db.selectFrom('nodes').select('view').orderBy('position').execute()).map(({ view }) => view),
      async () => needs((await this.client()).list('nodes'), NO_API),
    ),
  );

  /** The agents that answer. One that somebody else wrote need not. */
  readonly agents = once(async (): Promise<AgentAnswer[]> => {
    const [{ connection }, nodes] = await Promise.all([this.bus(), this.nodes()]);
    const answers = nodes.map(async ({ id: node }) => {
      const askedAtMs = Date.now();
      const reply = await askNode(connection, node, 'identify', {}, ASK_WITHIN_MS);
      if (reply.status !== 'answered') return [];
      return { ...(reply.answer as IdentifyAnswer), node, askedAtMs, answeredAtMs: Date.now() };
    });
    return (await Promise.all(answers)).flat();
  });

  onlyApiHas(server: 'database' | 'nats'): boolean {
    return this.named.api !== undefined && this.named[server] === undefined;
  }

  /** The API can also read the tables of another release. It cannot help with a database that does not answer. */
  private async fromLogOrApi<T>(ofLog: (database: Database) => Promise<T>, ofApi: () => Promise<T>): Promise<T> {
    if (this.onlyApiHas('database')) return ofApi();
    await this.database();
    return this.log().then(ofLog, () => ofApi().catch(() => Promise.reject(new Skipped(NO_LOG))));
  }

  /** A `berth up` may itself have been started with the variables that name servers. */
  private meansDataDirectory(): boolean {
    const { api, database, nats } = this.named;
    if (api !== undefined || (database ?? nats) === undefined) return api === undefined;
    const up = connectionIn(dataDirectory());
    return up !== undefined && (database ?? up.database) === up.database && (nats ?? up.nats) === up.nats;
  }

  private urlOf(server: 'database' | 'nats'): string {
    return this.named[server] ?? this.up(`Set BERTH_${server.toUpperCase()}_URL to reach that server.`)[server];
  }

  /** Whatever now has the port of a stopped cluster is never sent its credentials. */
  private up(otherwise: string): UpConnection {
    if (this.directory === undefined) throw new Skipped(otherwise);
    const connection = this.launcherPid === undefined ? undefined : connectionIn(this.directory);
    if (!connection) throw new Skipped('Berth is not up.');
    return connection;
  }
}

/** A file that cannot be read is reported by the check of the directory. */
function connectionIn(directory: string): UpConnection | undefined {
  try {
    return readConnection(directory);
  } catch {
    return undefined;
  }
}

function variable(name: string): string | undefined {
  return process.env[name]?.trim() || undefined;
}
