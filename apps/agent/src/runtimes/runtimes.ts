import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import { MINUTE_MS, runtime, type Gpu, type Runtime } from '@berth/contracts';
import type { Logger } from '@berth/service-runtime';
import type { Attacher } from '../attachments/attacher';
import { keptVariables, withCommand, withoutPrivate } from '../attachments/places';
import { Cgroup } from '../enclosures/cgroup';
import { Container, containerName } from '../enclosures/container';
import type { Enclosure } from '../enclosures/enclosure';
import { ProcessTable } from '../enclosures/process-table';
import { ProcessTree } from '../enclosures/process-tree';
import { MARK_VARIABLE } from '../enclosures/run-mark';
import { discoverGpus } from '../machine/gpus';
import { findAccount } from '../owners/account';
import { asUser } from '../owners/as-user';
import type { OwnerFolders } from '../owners/owner-folders';
import type { EndpointFiles } from '../runs/endpoint-files';
import { runEnvironment } from '../runs/environment';
import type { Invocation } from '../runs/invocation';
import { Ports } from '../runs/ports';
import type { Run } from '../runs/run';
import { rejected, StartFailure } from '../runs/verdicts';
import type { Order, RunRecord } from '../state/run-record';
import type { Volumes } from '../state/volumes';
import { commandInContainer, containerDriver } from './container';
import { discoverEngine, type Engine } from './engine';
import { invokeProgram, processDriver } from './process';
import type { RuntimeDriver } from './runtime';
import { canRunWasm, wasmDriver } from './wasm';

const DISCOVERY_LASTS_MS = MINUTE_MS;

/** The ways in which this machine can run work, and the devices that it can give to it. */
export class Runtimes {
  readonly ports = new Ports();
  gpus: Gpu[] = [];
  /** Present if runs take their owner's Unix user. */
  owners?: OwnerFolders;
  /** Present once the agent has its state directory. */
  attacher?: Attacher;
  volumes?: Volumes;
  endpointFiles?: EndpointFiles;
  private readonly table = new ProcessTable();
  private engine?: Engine;
  private engineWasLate = false;
  private saidNoContainers = false;
  private wasm = false;
  private discoveredAtMs = -Infinity;

  /** `cgroup` is the delegated group, if there is one. */
  constructor(
    private readonly logger: Logger,
    private readonly allowed: readonly Runtime[] = runtime.options,
    readonly cgroup?: string,
  ) {}

  get offered(): Runtime[] {
    return runtime.options.filter((name) => this.driverOf(name));
  }

  /** Finds out what works, unless that is fresh. An engine or a device may come and go while the agent runs. */
  async discover(): Promise<void> {
    if (performance.now() - this.discoveredAtMs < DISCOVERY_LASTS_MS) return;
    [this.engine, this.wasm, this.gpus = this.gpus] = await Promise.all([
      this.allowed.includes('container') ? this.findEngine() : undefined,
      this.wasm || (this.allowed.includes('wasm') && canRunWasm()),
      discoverGpus(),
    ]);
    this.discoveredAtMs = performance.now();
  }

  /** What will enclose a new run. It goes on record, since a later agent may have been set up otherwise. */
  enclosureFor(order: Order, mark: string): Pick<RunRecord, 'cgroup' | 'engine'> {
    if (order.runtime === 'container') return { engine: this.engine?.program };
    return { cgroup: this.cgroup && join(this.cgroup, `run-${mark}`) };
  }

  enclosureOf({ record, directory }: Run): Enclosure {
    const { engine, cgroup, mark, order } = record;
    const growToBytes = order?.grow?.toBytes;
    if (engine !== undefined) return new Container(engine, containerName(mark), directory, growToBytes);
    return cgroup === undefined
      ? new ProcessTree(this.table, mark, () => record.account?.uid)
      : new Cgroup(cgroup, growToBytes);
  }

  /** Gets all that a run needs to start, or throws a `StartFailure`. */
  async prepare(run: Run, order: Order, signal: AbortSignal): Promise<Invocation> {
    const { record } = run;
    const driver = this.driverOf(order.runtime);
    if (!driver) throw new StartFailure(rejected(`This node does not offer the ${order.runtime} runtime.`));
    const absent = order.gpus?.find(({ id }) => !this.gpus.some((gpu) => gpu.id === id));
    if (absent) throw new StartFailure(rejected(`This node has no GPU ${absent.id}.`));
    if (order.port !== undefined && record.port === undefined) run.update({ port: await this.ports.take(order.port) });
    const directory = realpathSync.native(run.directory);
    await this.takeOwner(run, order, directory);
    if (order.keeps) await this.volumes?.take(run, order.keeps, signal);
    const attached = await this.attacher?.attach({ order, record, directory, signal });
    await this.endpointFiles?.provide(run, order, signal);
    const kept = attached ?? keptVariables(order, directory);
    const env = await runEnvironment(order, record, directory, kept);
    const toStart = { order: withCommand(order, directory, kept), record, directory, signal, env };
    const invocation = await withoutPrivate(driver.invocation(toStart), kept);
    // A container's first process is the engine's client, and the engine gives the container its user.
    return record.engine === undefined ? asUser(invocation, record.account) : invocation;
  }

  /** A health check's command runs inside a container, and beside any other run without counting as part of it. */
  healthCommand(run: Run, order: Order, signal: AbortSignal): Promise<Invocation> {
    return this.commandOf(run, order, order.health?.command ?? [], signal, { [MARK_VARIABLE]: '' });
  }

  /** What to spawn for another command of a live run: as its user, in its folder, and with its variables and `more`. */
  async commandOf(
    { record, directory }: Run,
    order: Order,
    command: string[],
    signal: AbortSignal,
    more: Record<string, string> = {},
    streams?: Order['interactive'],
  ): Promise<Invocation> {
    if (this.owners && !record.account) throw new Error('it was started without --run-as-owner, and has no user.');
    if (record.engine !== undefined) return commandInContainer(record.engine, record.mark, command, more, streams);
    const place = realpathSync.native(directory);
    const kept = keptVariables(order, place);
    const env = { ...(await runEnvironment(order, record, place, kept)), ...more };
    const invoking = invokeProgram(command, { order, record, directory: place, signal, env });
    return asUser(await withoutPrivate(invoking, kept), record.account);
  }

  /** Comes before anything else that is done for a run, since all of that has its user's rights. */
  private async takeOwner(run: Run, { user }: Order, directory: string): Promise<void> {
    if (!this.owners) return;
    if (user === undefined) throw new StartFailure(rejected('This node runs only work whose owner has a Unix user.'));
    run.update({ account: await findAccount(user) });
    this.owners.makeFor(directory);
  }

  /** Says why there is none, at the start and whenever one stops working. */
  private async findEngine(): Promise<Engine | undefined> {
    const { engine, faults, timedOut } = await discoverEngine();
    // One late answer on a busy machine must not have its containers rejected.
    const found = engine ?? (timedOut && !this.engineWasLate ? this.engine : undefined);
    this.engineWasLate = timedOut;
    if (found && this.saidNoContainers) this.logger.info(`The node offers containers, through ${found.program}.`);
    if (!found && !this.saidNoContainers) {
      if (faults.length > 0) this.logger.warn(`The node offers no containers. ${faults.join(' ')}`);
      else this.logger.info('The node offers no containers: neither docker nor podman is in the agent’s PATH.');
    }
    this.saidNoContainers = !found;
    return found;
  }

  private driverOf(name: Runtime): RuntimeDriver | undefined {
    if (!this.allowed.includes(name)) return undefined;
    if (name === 'container') return this.engine && containerDriver(this.engine);
    if (name === 'wasm') return this.wasm ? wasmDriver : undefined;
    return processDriver;
  }
}
