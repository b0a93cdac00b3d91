import { serialOfRunId, sources, type Assignment, type ServiceName } from '@berth/contracts';
import type { Batch } from '@berth/decider';
import { sql, type SelectQueryBuilder } from 'kysely';
import { archivedThrough, findArchived, readArchived } from './archived-events';
import type { Database } from './database';
import type { EventQuery, EventRange } from './event-query';
import { PACKED_COLUMNS, unpackRow, type PackedRow } from './packing/events';
import { pageEnd } from './page-end';
import { stretchOfRun } from './rungs';
import { eventOf, keyOnNode, type EventRow, type StoredEvent } from './stored-event';
import type { Tables } from './tables';
import { clockStatus } from './time/log-clock';

/** Reads and searches the log, wherever its events lie: in the database or in the archive. */
export class LogReader {
  constructor(protected readonly database: Database) {}

  /** Every event in a range, by a prepared statement: each command waits for one of these reads. */
  async range(after: number, through: number, logId: string): Promise<StoredEvent[]> {
    // An empty range gives one row of nulls. No row at all means that the table alone cannot answer.
    const rows = await this.database.sql<(PackedRow | { position: null })[]>`
      select page.* from log_head left join (
        select position, recorded_at, schema_version, id, source, type, node, actor, previous, report_key,
          batch, packed_batch, data, packed_data
        from events where position > ${after} and position <= ${through}) as page on true
      where only_row and log_id = ${logId} and not exists (select from archived_blocks where last > ${after})
      order by page.position`;
    if (rows.length === 0) return this.read({ after, through, limit: through - after, logId });
    return rows.filter((row) => row.position !== null).map((row) => eventOf(unpackRow(row)));
  }

  async head(): Promise<{ logId: string; position: number }> {
    const [head] = await this.database.sql<[{ logId: string; position: number }]>`
      select log_id as "logId", position from log_head`;
    return head;
  }

  /** The time that an event would get now. Compare the log's times with this, and never with `Date.now()`. */
  async nowMs(): Promise<number> {
    return (await clockStatus(this.database)).timeMs;
  }

  /** One page of events, in order, from the database or the archive. */
  async read(query: EventQuery): Promise<StoredEvent[]> {
    return (await this.rows(query)).map(eventOf);
  }

  /** Any stretch of the history, to the present head unless `through` is given, in pages of a bounded size. */
  async *pages(range: EventRange = {}): AsyncGenerator<StoredEvent[]> {
    for await (const rows of this.rowPages(range)) yield rows.map(eventOf);
  }

  /** As `pages`, with each event as it is stored. The next page is fetched while the caller works on this one. */
  async *rowPages({ after = 0, through = Infinity, ...filters }: EventRange = {}): AsyncGenerator<EventRow[]> {
    const end = Math.min(through, (await this.head()).position);
    const fetch = async (from: number): Promise<{ rows: EventRow[]; last: number }> => {
      const last = await pageEnd(this.database, from, end);
      return { rows: await this.rows({ ...filters, after: from, through: last, limit: last - from }), last };
    };
    for (let next = after < end ? fetch(after) : undefined; next;) {
      const { rows, last } = await next;
      next = last < end ? fetch(last) : undefined;
      // A caller who stops early never awaits it.
      next?.catch(() => undefined);
      if (rows.length > 0) yield rows;
    }
  }

  async at(positions: readonly number[]): Promise<StoredEvent[]> {
    if (positions.length === 0) return [];
    // By a prepared statement, since a run that asks for a token waits for this.
    const found = await this.database.sql<PackedRow[]>`
      select ${this.database.sql(PACKED_COLUMNS)} from events where position = any (${`{${positions.join()}}`}::text::bigint[])
      order by position`;
    const rows = found.map(unpackRow);
    if (rows.length === positions.length) return rows.map(eventOf);

    const missing = new Set(positions);
    for (const { position } of rows) missing.delete(position);
    const retained = await fetchRows(this.events('retained_events').where('position', 'in', positions));
    rows.push(...retained.filter(({ position }) => missing.delete(position)));
    for (const position of missing)
      rows.push(...(await this.rows({ after: position - 1, through: position, limit: 1 })));
    return rows.sort((a, b) => a.position - b.position).map(eventOf);
  }

  /** The last position that was recorded at or before a time, or 0. */
  async positionAt(time: Date): Promise<number> {
    let [low, high] = [0, (await this.head()).position];
    // The database's part comes first, so that a recent time needs no archive file.
    let probe = (await archivedThrough(this.database)) + 1;
    for (; low < high; probe = Math.ceil((low + high) / 2)) {
      const [event] = await this.at([probe]);
      if (event && event.timeMs <= time.getTime()) low = probe;
      else high = probe - 1;
    }
    return low;
  }

  /** The last batch that begins at or before a position, of one service or of any. For a decision, that is its own. */
  async batchOf(position: number, service?: ServiceName): Promise<Batch | undefined> {
    const isWanted = ({ batch }: EventRow): boolean => !!batch && (service ?? batch.service) === batch.service;
    let query = this.database.db
      .selectFrom('events')
      .select(PACKED_COLUMNS)
      .where('position', '<=', position)
      .where(sql<boolean>`(packed_batch is not null or batch is not null)`);
    if (service) query = query.where('source', '=', sources.service(service));
    const row =
      (await fetchRows(query.orderBy('position', 'desc').limit(1)))[0] ??
      (await findArchived(this.database, { through: position }, '"batch":', isWanted));
    return row?.batch ?? undefined;
  }

  /** A run's assign. The ladder of snapshots narrows the search; without it, this scans the log. */
  async assignOf(runId: string): Promise<StoredEvent | undefined> {
    const serial = serialOfRunId(runId);
    if (serial === undefined) return undefined;
    const stretch = await stretchOfRun(this.database, serial);
    const isAssign = ({ type, data }: EventRow): boolean =>
      type === 'berth.run.assigned' && (data as Assignment).runId === runId;
    const query = this.events()
      .where('position', '>', stretch.after)
      .where('position', '<=', stretch.through ?? Number.MAX_SAFE_INTEGER)
      .where('type', '=', 'berth.run.assigned')
      .where(sql<boolean>`(run_serial = ${serial} or data ->> 'runId' = ${runId})`);
    const row =
      (await fetchRows(query)).find(isAssign) ??
      (await findArchived(this.database, stretch, JSON.stringify(runId), isAssign));
    return row && eventOf(row);
  }

  /** Those of a node's runs whose outcome is in the log, at or before a position. */
  async withOutcome(node: string, runIds: readonly string[], through: number): Promise<string[]> {
    if (runIds.length === 0) return [];
    const keys = runIds.map((runId) => keyOnNode(node, runId));
    const rows = await this.database.sql<{ key: string; position: number }[]>`
      select key, position from logged_outcomes(${JSON.stringify(keys)}::text::jsonb)`;
    const logged = new Set(rows.filter(({ position }) => position <= through).map(({ key }) => key));
    return runIds.filter((runId) => logged.has(keyOnNode(node, runId)));
  }

  /** Calls `wake` after appends. A notification may be lost, so followers poll as well. */
  async onAppend(wake: () => void): Promise<void> {
    await this.database.sql.listen('berth_log', wake, wake);
  }

  private async rows(wanted: EventQuery): Promise<EventRow[]> {
    const { after, through, limit, logId, source, types, node, workload, since, until } = wanted;
    let query = this.events().where('position', '>', after).limit(limit);
    if (through !== undefined) query = query.where('position', '<=', through);
    if (logId !== undefined) query = query.where(sql<boolean>`(select log_id from log_head) = ${logId}`);
    if (source !== undefined) query = query.where('source', '=', source);
    if (types !== undefined) query = query.where('type', 'in', types);
    if (node !== undefined) query = query.where('node', '=', node);
    if (workload !== undefined) query = query.where('workload', '=', workload);
    if (since !== undefined) query = query.where('recorded_at', '>=', since);
    if (until !== undefined) query = query.where('recorded_at', '<=', until);
    const rows = await fetchRows(query);
    if (rows[0]?.position === after + 1) return rows;

    // The archive is asked second, so it has whatever left the table meanwhile.
    const archived = await readArchived(this.database, wanted);
    const reached = archived.at(-1)?.position ?? after;
    return [...archived, ...rows.filter(({ position }) => position > reached)].slice(0, limit);
  }

  private events(table: 'events' | 'retained_events' = 'events'): SelectQueryBuilder<Tables, 'events', PackedRow> {
    return this.database.db
      .selectFrom(table as 'events')
      .select(PACKED_COLUMNS)
      .orderBy('position');
  }
}

async function fetchRows(query: SelectQueryBuilder<Tables, 'events', PackedRow>): Promise<EventRow[]> {
  return (await query.execute()).map(unpackRow);
}
