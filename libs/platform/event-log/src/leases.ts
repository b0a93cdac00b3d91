import type { ServiceName } from '@berth/contracts';
import { sql } from 'kysely';
import type { Database } from './database';

/** One instance's claim on the lead of its service. The database's clock alone decides when a lease has run out. */
export class Lease {
  constructor(
    private readonly database: Database,
    private readonly service: ServiceName,
    private readonly holder: string,
  ) {}

  /** Takes the lease if it is free, or renews it. Gives the epoch while this instance leads. */
  async claim(durationMs: number): Promise<number | undefined> {
    const row = await this.database.db
      .updateTable('leases')
      .set({
        epoch: sql`epoch + (holder is distinct from ${this.holder})::int`,
        holder: this.holder,
        expires_at: sql`clock_timestamp() + ${durationMs} * interval '1 millisecond'`,
      })
      .where('service', '=', this.service)
      .where(sql<boolean>`(holder is null or holder = ${this.holder} or expires_at < clock_timestamp())`)
      .returning('epoch')
      .executeTakeFirst();
    return row?.epoch;
  }

  /** Lets a standby take over without waiting for the lease to run out. */
  async release(): Promise<void> {
    await this.database.db
      .updateTable('leases')
      .set({ holder: null })
      .where('service', '=', this.service)
      .where('holder', '=', this.holder)
      .execute();
  }

  /** The position of the service's last decision, and of the last one that was published. */
  async cursors(): Promise<{ decided: number; relayed: number }> {
    return this.database.db
      .selectFrom('leases')
      .select(['decided', 'relayed'])
      .where('service', '=', this.service)
      .executeTakeFirstOrThrow();
  }

  async markRelayed(position: number): Promise<void> {
    await this.database.db
      .updateTable('leases')
      .set({ relayed: position })
      .where('service', '=', this.service)
      .where('relayed', '<', position)
      .execute();
  }
}
