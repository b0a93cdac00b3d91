import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { messageOf, sources } from '@berth/contracts';
import { decidePass, type Decider, type Projection } from '@berth/decider';
import type { Entry, StoredEvent } from '@berth/event-log';
import type { OnApplicationShutdown, OnModuleInit } from '@nestjs/common';
import type { Connections } from './connections';
import { Follower } from './follower';
import { Leadership } from './leadership';
import { Loop } from './loop';
import { Meters } from './metrics/meters';
import { Recorder } from './recorder';
import { Relay } from './relay';

/** Notifications and each claim of the lease wake a follower long before this. */
const IDLE_MS = 10_000;
const REFUSED_MS = 2000;
const FOLLOW_WITHIN_MS = 10_000;
/** With a batch of this size, more are likely to follow. */
const BURST_SIZE = 100;

export interface Rules<State> {
  decider: Decider<State>;
  projection: Projection<State>;
  /** How long new events may gather before they are read. That leaves the processor to whatever a command waits for. */
  gatherMs?: number;
}

/** Runs one decider: follows the log and, while it leads, decides, appends and relays. */
export class Runtime<State> implements OnModuleInit, OnApplicationShutdown {
  readonly follower: Follower<State>;
  readonly meters: Meters;
  private readonly decider: Decider<State>;
  private readonly leadership: Leadership;
  private readonly relay: Relay;
  private readonly recorder: Recorder<State>;
  private readonly turns: Loop;
  private readonly gatherMs: number;
  private bursting = false;

  constructor(
    { decider, projection, gatherMs = 0 }: Rules<State>,
    logId: string,
    private readonly connections: Connections,
    private readonly onDoubt: () => void,
  ) {
    this.decider = decider;
    this.gatherMs = gatherMs;
    this.meters = new Meters(decider.name);
    this.follower = new Follower(decider, logId, connections);
    this.recorder = new Recorder(this.follower, projection, connections);
    this.turns = new Loop('Following the log', connections.logger, () => this.turn());
    this.leadership = new Leadership(decider.name, connections, {
      onLead: () => {
        this.turns.wake();
        this.relay.wake();
      },
      onClaim: () => this.compareWithHead(),
    });
    this.relay = new Relay(decider.name, logId, connections, this.leadership);
    const ownSource = sources.service(decider.name);
    this.follower.on('event', (event) => {
      if (event.source === ownSource) this.relay.offer(event);
    });
  }

  get leading(): boolean {
    return this.leadership.epoch !== undefined;
  }

  /** The position up to which this leader's decisions have been published. */
  get relayed(): number {
    return this.relay.relayed;
  }

  async onModuleInit(): Promise<void> {
    await this.recorder.restore();
    this.recorder.start();
    await this.connections.log.onAppend(() => this.turns.wake());
    await this.follower.catchUp();
    await this.leadership.start();
    this.turns.start();
    this.relay.start();
  }

  async onApplicationShutdown(): Promise<void> {
    await Promise.all([this.turns.stop(), this.relay.stop()]);
    // Both only shorten the next start, so a database that is already gone is no reason to fail.
    await Promise.all([this.leadership.stop(), this.recorder.stop()]).catch((error: unknown) => {
      this.connections.logger.warn(`Stopped without a snapshot or a released lease: ${messageOf(error)}`);
    });
  }

  /** Appends what the leader has observed, and waits until the state shows it. Does nothing once deposed. */
  async observe(entries: readonly Entry[]): Promise<void> {
    const { epoch } = this.leadership;
    if (epoch === undefined || entries.length === 0) return;
    const result = await this.connections.log.append(entries, {
      writer: { service: this.decider.name, epoch, logId: this.follower.logId },
    });
    if (result.status === 'appended') await this.follower.reach(result.position, FOLLOW_WITHIN_MS);
  }

  /** A notification may have been lost, or the log replaced. */
  private compareWithHead(): void {
    const { head } = this.leadership.lease;
    const { logId, folded } = this.follower;
    if (head?.logId !== logId || head.position < folded.position) this.onDoubt();
    else if (head.position > folded.position) this.turns.wake();
  }

  private async turn(): Promise<number> {
    const { follower, decider } = this;
    if (this.gatherMs > 0) await sleep(this.gatherMs);
    // In a burst the next batch is decided at once, so that the relay works while the database stores it.
    if (!this.bursting) await follower.catchUp();
    this.bursting = false;
    const { epoch, lease } = this.leadership;
    const beganMs = performance.now();
    const pass = epoch === undefined ? undefined : decidePass(decider, follower.folded, lease.nowMs);
    setImmediate(() => this.relay.wake());
    this.recorder.holdBack(pass !== undefined && (pass.batch.full || pass.batch.size >= BURST_SIZE));
    if (epoch === undefined) return IDLE_MS;
    if (!pass) return Math.min(IDLE_MS, (decider.wakeAt(follower.folded.state) ?? Infinity) - lease.nowMs);

    const decidedMs = performance.now();
    const writer = {
      service: decider.name,
      epoch,
      logId: follower.logId,
      previous: follower.decided,
      batch: pass.batch,
    };
    const appended = await this.connections.log.appendBatch(pass.decisions, writer);
    if (!appended) return REFUSED_MS;
    this.meters.batchLogged(pass.decisions, beganMs, decidedMs);
    if (!pass.batch.full) await this.relayAtOnce(appended);
    await follower.followOwn(appended);
    this.bursting = pass.batch.full;
    return 0;
  }

  private async relayAtOnce(batch: readonly StoredEvent[]): Promise<void> {
    for (const decision of batch) this.relay.offer(decision);
    this.relay.wake();
    await nextTurn();
  }
}
