import { formatTime, type ServiceName, type Views } from '@berth/contracts';
import { readModelOwners } from '@berth/decider';
import { sql, type RawBuilder } from 'kysely';
import type { Database } from './database';

export interface ViewChange {
  model: keyof Views;
  key: string;
  position: number;
  /** Undefined removes the item. */
  view: Views[keyof Views] | undefined;
  expiresAtMs?: number;
}

export function modelsOf(service: ServiceName): (keyof Views)[] {
  return (Object.keys(readModelOwners) as (keyof Views)[]).filter((model) => readModelOwners[model] === service);
}

/** The position up to which a service's read models reflect the log. */
export async function readCheckpoint({ db }: Database, service: ServiceName): Promise<number> {
  const row = await db
    .selectFrom('checkpoints')
    .select('position')
    .where('service', '=', service)
    .executeTakeFirstOrThrow();
  return row.position;
}

/**
 * Stores the items that changed after `from`, as they stand at `to`, and moves the checkpoint in the same statement.
 * It does nothing unless the checkpoint lies in that range of that log, so any instance may write and none needs a
 * lock. Says whether it wrote.
 */
export async function writeViews(
  { db }: Database,
  service: ServiceName,
  { from, to, logId }: { from: number; to: number; logId?: string },
  changes: readonly ViewChange[],
): Promise<boolean> {
  const writes = writeClauses(service, changes);
  const moved = sql`moved as (
    update checkpoints set position = ${to} where service = ${service} and position >= ${from} and position < ${to}
      and coalesce((select log_id from log_head) = ${logId ?? null}, true)
    returning position)`;
  const { rows } = await sql`with ${sql.join([moved, ...writes])} select position from moved`.execute(db);
  return rows.length > 0;
}

function rowOf({ key, position, view, expiresAtMs }: ViewChange): object {
  if (!view) return { key };
  return {
    key,
    position,
    id: view.id,
    status: view.status,
    node: 'node' in view ? view.node : undefined,
    workload: 'workload' in view ? view.workload : 'name' in view ? view.name : undefined,
    job: 'job' in view ? view.job : undefined,
    expires_at: expiresAtMs === undefined ? undefined : formatTime(expiresAtMs),
    view,
  };
}

/** Clauses for a `with`, which store the changes if an earlier one, `moved`, has a row. */
export function writeClauses(
  service: ServiceName,
  changes: readonly ViewChange[],
  schema?: string,
): RawBuilder<unknown>[] {
  return modelsOf(service).flatMap((model) => {
    const rows = changes.filter((change) => change.model === model).map(rowOf);
    return rows.length > 0 ? [clausesOf(model, schema ? sql.id(schema, model) : sql.id(model), rows)] : [];
  });
}

function clausesOf(model: keyof Views, table: RawBuilder<unknown>, rows: object[]): RawBuilder<unknown> {
  const changed = sql.id(`changed_${model}`);
  return sql`
    ${changed} as (
      select * from jsonb_populate_recordset(null::${table}, ${JSON.stringify(rows)}::text::jsonb)
      where exists (select from moved)),
    ${sql.id(`removed_${model}`)} as (
      delete from ${table} where key = any (array(select key from ${changed} where view is null))),
    ${sql.id(`stored_${model}`)} as (
      insert into ${table} select * from ${changed} where view is not null
      on conflict (key) do update set status = excluded.status, expires_at = excluded.expires_at, view = excluded.view)`;
}

/** Removes the finished items that had expired by `timeMs`. The log still has their history. */
export async function pruneViews({ db }: Database, service: ServiceName, timeMs: number): Promise<void> {
  for (const model of modelsOf(service))
    await db.deleteFrom(model).where('expires_at', '<=', new Date(timeMs)).execute();
}
