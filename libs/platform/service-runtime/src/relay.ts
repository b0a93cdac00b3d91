import { publishDecisions } from '@berth/bus';
import { sources, type DecisionType, type PublishedEvent, type ServiceName } from '@berth/contracts';
import { toCloudEvent } from '@berth/event-log';
import type { Connections } from './connections';
import type { Leadership } from './leadership';
import { Loop } from './loop';

const PAGE_SIZE = 500;
/** A page is looked for among this many positions, so that its cost does not depend on how far behind the relay is. */
const WINDOW = 2000;
const IDLE_MS = 60_000;

/** Publishes a leader's committed decisions, in order and at least once, from a cursor that outlives it. */
export class Relay extends Loop {
  private cursor: { epoch: number; relayed: number } | undefined;
  private decided = 0;

  constructor(
    private readonly service: ServiceName,
    private readonly logId: string,
    private readonly connections: Connections,
    private readonly leadership: Leadership,
  ) {
    super('Publishing decisions', connections.logger, () => this.publishPage());
  }

  /** Tells the relay of a committed decision. */
  advanceTo(position: number): void {
    if (position <= this.decided) return;
    this.decided = position;
    this.wake();
  }

  private async publishPage(): Promise<number> {
    const { epoch, lease } = this.leadership;
    if (epoch === undefined) return IDLE_MS;
    if (this.cursor?.epoch !== epoch) {
      const { decided, relayed } = await lease.cursors();
      this.cursor = { epoch, relayed };
      this.advanceTo(decided);
    }
    if (this.cursor.relayed >= this.decided) return IDLE_MS;

    const { log, bus } = this.connections;
    const range = { after: this.cursor.relayed, through: Math.min(this.decided, this.cursor.relayed + WINDOW) };
    const page = await log.read({ ...range, source: sources.service(this.service), limit: PAGE_SIZE });
    await publishDecisions(
      bus,
      page.map((event) => toCloudEvent(event, this.logId) as PublishedEvent<DecisionType>),
    );
    this.cursor.relayed = page[PAGE_SIZE - 1]?.position ?? range.through;
    await lease.markRelayed(this.cursor.relayed);
    return 0;
  }
}
