import { randomUUID } from 'node:crypto';
import type { ServiceName } from '@berth/contracts';
import { Lease } from '@berth/event-log';
import type { Connections } from './connections';
import { Loop } from './loop';

const LEASE_MS = 3500;
const RENEW_EVERY_MS = 1500;
const CONTEND_EVERY_MS = 300;

/**
 * Leader election: takes a service's lease when it is free, and renews it. Two instances may both believe that they
 * lead for a moment, which is safe, since the log refuses a batch with an old epoch.
 */
export class Leadership {
  readonly lease: Lease;
  private readonly loop: Loop;
  private term: { epoch: number; untilMs: number } | undefined;

  constructor(
    service: ServiceName,
    private readonly connections: Connections,
    private readonly listener: { onLead(): void; onClaim(): void },
  ) {
    this.lease = new Lease(connections.database, service, randomUUID());
    this.loop = new Loop('Renewing the lease', connections.logger, () => this.claim());
  }

  /** The epoch, while this instance leads. */
  get epoch(): number | undefined {
    return this.term && performance.now() < this.term.untilMs ? this.term.epoch : undefined;
  }

  async start(): Promise<void> {
    await this.claim();
    this.loop.start();
  }

  async stop(): Promise<void> {
    await this.loop.stop();
    this.term = undefined;
    await this.lease.release();
  }

  private async claim(): Promise<number> {
    const [askedAtMs, before, lapsed] = [performance.now(), this.term?.epoch, this.epoch === undefined];
    const epoch = await this.lease.claim(LEASE_MS);
    this.term = epoch === undefined ? undefined : { epoch, untilMs: askedAtMs + LEASE_MS };
    if (epoch !== before) this.connections.logger.info({ epoch }, epoch === undefined ? 'Standing by.' : 'Leading.');
    this.listener.onClaim();
    if (epoch === undefined) return CONTEND_EVERY_MS;
    if (lapsed) this.listener.onLead();
    return RENEW_EVERY_MS;
  }
}
