import { mkdtemp, realpath } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { connectBus, type BusOptions } from '@berth/bus';
import { ApiClient } from '@berth/client';
import type { JoinFile, PublishedEvent } from '@berth/contracts';
import { readConnection, type Connection } from '@berth/launcher/connection';
import type { NatsConnection } from 'nats';
import { prepareDataDirectory, removeFolder } from './data-directory';
import { kill, markedPath, markedProcesses } from './leftovers';
import { spawnBerth, until, type Finished, type Running, type RunOptions } from './program';

export interface ClusterOptions extends Pick<RunOptions, 'env' | 'program'> {
  /** `false` passes `--no-agent`. */
  agent?: boolean;
  /** More flags for `berth up`. */
  args?: string[];
  /** Starts on no data directory at all, as a benchmark and another `program` always do. It takes seconds longer. */
  fromNothing?: boolean;
}

/**
 * A real `berth up` of the built program (`npm run build` first), in a temporary folder.
 *
 * @example
 * const cluster = await Cluster.start();
 * const { code, stdout } = await cluster.berth(['run', '--wait', '--', 'echo', 'hi']);
 * await cluster.stop();
 */
export class Cluster {
  /** `BERTH_DATA`. Set it while the cluster is down, and the next `up` starts in another. */
  directory: string;
  launcher!: Running;
  private readonly children: Running[] = [];
  private readonly buses: NatsConnection[] = [];

  private constructor(
    /** The working directory of every command, and a place for a test's own files. */
    readonly folder: string,
    private readonly options: ClusterOptions,
  ) {
    this.directory = join(folder, 'data');
  }

  static async start(options: ClusterOptions = {}): Promise<Cluster> {
    const cluster = new Cluster(await realpath(await mkdtemp(join(tmpdir(), 'berth-cluster-'))), options);
    const { fromNothing = !process.env.VITEST || options.program !== undefined } = options;
    try {
      if (!fromNothing) await prepareDataDirectory(cluster.directory);
      await cluster.up();
      return cluster;
    } catch (error) {
      await cluster.stop();
      throw error;
    }
  }

  /** Starts `berth up` and waits until it is ready. Call it again after `launcher.stop(SIGNAL)`. */
  async up(): Promise<void> {
    const { agent = true, args = [] } = this.options;
    const launcher = this.spawn(['up', '--port', '0', ...(agent ? [] : ['--no-agent']), ...args]);
    this.launcher = launcher;
    await until('berth up', async () => {
      if (!launcher.isRunning()) throw new Error(`berth up ended:\n${(await launcher.finished).stderr}`);
      return launcher.output.stderr.includes('Berth is up');
    });
  }

  /** connection.json as it is now. */
  get connection(): Connection {
    const connection = readConnection(this.directory);
    if (!connection) throw new Error(`Berth is not up:\n${this.launcher.output.stderr}`);
    return connection;
  }

  /** An operator's client, which waits out a restart of the API or the database. */
  get api(): ApiClient {
    return new ApiClient(this.connection, { patienceMs: 30_000 });
  }

  async events(filters: Parameters<ApiClient['events']>[0] = {}): Promise<PublishedEvent[]> {
    const events: PublishedEvent[] = [];
    for await (const batch of this.api.events(filters)) events.push(...batch);
    return events;
  }

  /** Runs a command against this cluster, to its end. */
  berth(args: string[], options?: RunOptions): Promise<Finished> {
    return this.spawn(args, options).finished;
  }

  /** Starts a command that `stop` ends, unless it has ended by then. */
  spawn(args: string[], options: RunOptions = {}): Running {
    const env: NodeJS.ProcessEnv = { BERTH_DATA: this.directory, ...this.options.env, ...options.env };
    env.PATH = markedPath(this.folder, env.PATH);
    // The agent of `berth up` takes no --runtimes, and must not find the machine's own container engine.
    env.DOCKER_HOST = env.CONTAINER_HOST = `unix://${join(this.folder, 'no-engine.sock')}`;
    const child = spawnBerth(args, { cwd: this.folder, program: this.options.program, ...options, env });
    this.children.push(child);
    return child;
  }

  /** Connects as the administrator, or with the URL of a join file. `stop` closes the connection. */
  async connectNats(url = this.connection.nats, options?: BusOptions): Promise<NatsConnection> {
    const bus = await connectBus(url, options);
    this.buses.push(bus);
    return bus;
  }

  async joinFile(node: string): Promise<JoinFile> {
    const { code, stdout, stderr } = await this.berth(['token', 'node', node]);
    if (code !== 0) throw new Error(stderr);
    return JSON.parse(stdout);
  }

  /**
   * Starts a real agent, and waits until its node is listed. With the same node again, it finds the same state. It looks
   * for no other runtime than `process`, unless `args` has `--runtimes`.
   */
  async startAgent(node: string, { args = [], ...options }: RunOptions & { args?: string[] } = {}): Promise<Running> {
    const file = join(this.folder, `${node}.json`);
    await this.berth(['token', 'node', node, '--out', file]);
    const runtimes = args.includes('--runtimes') ? [] : ['--runtimes', 'process'];
    const agent = this.spawn(['agent', '--join', file, ...runtimes, ...args], options);
    await until(`node ${node}`, async () => {
      if (!agent.isRunning()) throw new Error(`The agent ended:\n${(await agent.finished).stderr}`);
      return (await this.api.list('nodes')).some(({ id }) => id === node);
    });
    return agent;
  }

  /** Stops everything, the runs that outlive their agents included, and deletes the folder. */
  async stop(): Promise<void> {
    await Promise.all(this.buses.map((bus) => bus.close()));
    await Promise.all(this.children.map((child) => child.stop()));
    await until('leftover processes to end', () => markedProcesses(this.folder).map(kill).length === 0);
    await removeFolder(this.folder);
  }
}
