import { setTimeout as sleep } from 'node:timers/promises';
import { publishDecisions } from '@berth/bus';
import { sources, type DecisionType, type PublishedEvent, type ServiceName } from '@berth/contracts';
import { toCloudEvent, type StoredEvent } from '@berth/event-log';
import type { Connections } from './connections';
import type { Leadership } from './leadership';
import { Loop } from './loop';

/** How many decisions wait in memory, and how many positions one read of the log covers. */
const PAGE_SIZE = 2000;
const IDLE_MS = 60_000;
/** After a page of this size, a probe checks that the store still has room for reports. */
const LARGE_PAGE_BYTES = 64 * 1024;
/** The cursor is stored this long after it has moved, so that it costs a busy leader few commits. */
const STORE_AFTER_MS = 100;

/** Publishes a leader's committed decisions, in order and at least once, from a cursor that outlives it. */
export class Relay extends Loop {
  private cursor: { epoch: number; relayed: number } | undefined;
  /** The position of the service's last decision. */
  private decided = 0;
  /** Decisions that were offered and are not yet published. With them, a relay that keeps up never reads the log. */
  private buffered: StoredEvent[] = [];
  /** A loop of its own, since storing the cursor waits for any append that is under way. */
  private readonly storing: Loop;
  private stored = 0;

  constructor(
    private readonly service: ServiceName,
    private readonly logId: string,
    private readonly connections: Connections,
    private readonly leadership: Leadership,
  ) {
    super('Publishing decisions', connections.logger, () => this.publishPage());
    this.storing = new Loop('Storing what has been published', connections.logger, () => this.storeCursor());
  }

  override start(): void {
    super.start();
    this.storing.start();
  }

  override async stop(): Promise<void> {
    await super.stop();
    await this.storing.stop();
    // Otherwise the next leader only publishes a few decisions again.
    await this.storeCursor(0).catch(() => undefined);
  }

  /** The position up to which this leader's decisions have been published. */
  get relayed(): number {
    return this.cursor?.relayed ?? 0;
  }

  /** Tells the relay of each of the service's decisions, in order. It publishes them when it is next woken. */
  offer(decision: StoredEvent): void {
    if (decision.position <= this.decided) return;
    this.decided = decision.position;
    if (this.leadership.epoch !== undefined && this.buffered.length < 2 * PAGE_SIZE) this.buffered.push(decision);
  }

  private async publishPage(): Promise<number> {
    const { epoch, lease } = this.leadership;
    if (epoch === undefined) return IDLE_MS;
    if (this.cursor?.epoch !== epoch) {
      const { decided, relayed } = await lease.cursors();
      this.cursor = { epoch, relayed };
      this.stored = relayed;
      this.decided = Math.max(this.decided, decided);
    }
    const { cursor } = this;
    if (cursor.relayed >= this.decided) return IDLE_MS;

    const { page, through } = this.takeBuffered(cursor.relayed) ?? (await this.read(cursor.relayed));
    const decisions = page.map((event) => toCloudEvent(event, this.logId) as PublishedEvent<DecisionType>);
    const dataJsons = page.map(({ dataJson }) => dataJson);
    const sizeBytes = await publishDecisions(this.connections.bus, decisions, dataJsons);
    if (sizeBytes >= LARGE_PAGE_BYTES) void this.connections.reportProbe.trouble();
    cursor.relayed = through;
    this.storing.wake();
    return 0;
  }

  private async storeCursor(afterMs = STORE_AFTER_MS): Promise<number> {
    if (this.relayed <= this.stored) return IDLE_MS;
    await sleep(afterMs);
    const { relayed } = this;
    await this.leadership.lease.markRelayed(relayed, this.logId);
    this.stored = relayed;
    return IDLE_MS;
  }

  /** The decisions in memory that follow on from `after` without a gap, if there are any. */
  private takeBuffered(after: number): Page | undefined {
    this.buffered = this.buffered.filter(({ position }) => position > after);
    const page: StoredEvent[] = [];
    let through = after;
    for (const decision of this.buffered) {
      if ((decision.previous ?? Infinity) > through || page.length === PAGE_SIZE) break;
      page.push(decision);
      through = decision.position;
    }
    this.buffered.splice(0, page.length);
    return page.length > 0 ? { page, through } : undefined;
  }

  private async read(after: number): Promise<Page> {
    const through = Math.min(this.decided, after + PAGE_SIZE);
    const source = sources.service(this.service);
    return { page: await this.connections.log.read({ after, through, source, limit: PAGE_SIZE }), through };
  }
}

interface Page {
  page: StoredEvent[];
  /** Once the page is published, so is every decision up to this position. */
  through: number;
}
