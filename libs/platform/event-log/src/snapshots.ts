import type { ServiceName } from '@berth/contracts';
import type { Database } from './database';

export interface SnapshotKey {
  service: ServiceName;
  logId: string;
  stateVersion: number;
}

/** Keeps a service's latest snapshot, in place of the one before. */
export async function saveSnapshot({ db }: Database, key: SnapshotKey, position: number, state: Buffer): Promise<void> {
  await db
    .insertInto('snapshots')
    .values({ service: key.service, log_id: key.logId, state_version: key.stateVersion, position, state })
    .onConflict((conflict) =>
      conflict.column('service').doUpdateSet((row) => ({
        log_id: row.ref('excluded.log_id'),
        state_version: row.ref('excluded.state_version'),
        position: row.ref('excluded.position'),
        state: row.ref('excluded.state'),
      })),
    )
    .execute();
}

/** The snapshot, unless it is of another log or state version, or lies past `through`. */
export async function loadSnapshot({ db }: Database, key: SnapshotKey, through: number): Promise<Buffer | undefined> {
  const row = await db
    .selectFrom('snapshots')
    .select('state')
    .where('service', '=', key.service)
    .where('log_id', '=', key.logId)
    .where('state_version', '=', key.stateVersion)
    .where('position', '<=', through)
    .executeTakeFirst();
  return row?.state;
}
