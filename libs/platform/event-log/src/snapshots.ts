import { promisify } from 'node:util';
import { constants, gunzip, gzip } from 'node:zlib';
import type { ServiceName } from '@berth/contracts';
import type { Database } from './database';

export interface SnapshotKey {
  service: ServiceName;
  logId: string;
  stateVersion: number;
}

/** Keeps a service's latest snapshot, in place of the one before, unless the log is no longer the one that it is of. */
export async function saveSnapshot(
  { sql }: Database,
  { service, logId, stateVersion }: SnapshotKey,
  position: number,
  state: Buffer,
  table: 'snapshots' | 'retained_snapshots' = 'snapshots',
): Promise<void> {
  // The driver sends bytes as hexadecimal text, which would take several times the memory of a large state.
  const packed = await promisify(gzip)(state, { level: constants.Z_BEST_SPEED });
  await sql`
    insert into ${sql(table)} (service, log_id, state_version, position, state)
    select ${service}, log_id, ${stateVersion}::integer, ${position}::bigint, ${packed}::bytea
    from log_head where log_id = ${logId} and position >= ${position}
    on conflict (service) do update set
      log_id = excluded.log_id, state_version = excluded.state_version, position = excluded.position, state = excluded.state`;
}

/**
 * The latest snapshot or the one where the archive ends, unless it is of another log or state version, past `through`, or
 * not past `after`.
 */
export async function loadSnapshot(
  { sql }: Database,
  key: SnapshotKey,
  through: number,
  after = 0,
): Promise<Buffer | undefined> {
  const [row] = await sql<{ state: Buffer }[]>`
    select state from (select * from snapshots union all select * from retained_snapshots) as kept
    where service = ${key.service} and log_id = ${key.logId} and state_version = ${key.stateVersion}
      and position > ${after} and position <= ${through}
    order by position desc limit 1`;
  // One that is not compressed is read as it is.
  return row && promisify(gunzip)(row.state).catch(() => row.state);
}
