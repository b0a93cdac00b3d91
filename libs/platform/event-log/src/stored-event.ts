import { formatTime, isReport, workloadOfRunId, type Draft, type PublishedEvent } from '@berth/contracts';
import type { FoldableEvent } from '@berth/decider';
import type { EventsTable } from './tables';

/** The version of the events that this release writes. Raise it together with an upcast in `eventOf`. */
export const SCHEMA_VERSION = 1;

/** An event to append. A report brings its own `id`; the log names the others. */
export type Entry = Draft & { source: string; id?: string; actor?: string };

export type StoredEvent = FoldableEvent & {
  id: string;
  source: string;
  node?: string;
  actor?: string;
  previous?: number;
  /** The JSON of `data`, in a decision that this process has just appended. */
  dataJson?: string;
};

export type EventRow = Omit<
  EventsTable,
  'workload' | 'report_key' | 'outcome_key' | 'run_serial' | 'packed_batch' | 'packed_data'
>;

export interface DraftRow extends Pick<Entry, 'id' | 'source' | 'type' | 'actor' | 'data'> {
  version: number;
  node?: string;
  workload?: string;
  report_key?: string;
  outcome_key?: string;
}

/** A node id holds no slash, so two nodes never share a key. */
export function keyOnNode(node: string, id: string): string {
  return `${node}/${id}`;
}

function workloadOf({ type, data }: Draft): string | undefined {
  if ('workload' in data) return data.workload;
  if ('schedule' in data && data.schedule !== undefined) return data.schedule;
  if ('runId' in data) return workloadOfRunId(data.runId);
  return 'name' in data && !/^berth\.(?:profile|team|webhook)\./.test(type) ? data.name : undefined;
}

export function rowOf(entry: Entry): DraftRow {
  const { id, source, type, actor, data } = entry;
  const row: DraftRow = { version: SCHEMA_VERSION, id, source, type, actor, data, workload: workloadOf(entry) };
  if (isReport(entry)) {
    row.node = entry.node;
    if (id !== undefined) row.report_key = keyOnNode(entry.node, id);
    if (entry.type === 'berth.run.finished') row.outcome_key = keyOnNode(entry.node, entry.data.runId);
  } else if ('node' in data) {
    row.node = data.node;
  }
  return row;
}

/** A later release wrote the event, so trying again will not help. */
export class UnreadableEvent extends Error {
  override readonly name = 'UnreadableEvent';
}

export function eventOf(row: EventRow): StoredEvent {
  if (row.schema_version > SCHEMA_VERSION) {
    throw new UnreadableEvent(
      `Event ${row.position} has schema version ${row.schema_version}. Upgrade Berth to read it.`,
    );
  }
  return {
    position: row.position,
    timeMs: row.recorded_at.getTime(),
    id: row.id,
    source: row.source,
    type: row.type,
    data: row.data,
    node: row.node ?? undefined,
    actor: row.actor ?? undefined,
    previous: row.previous ?? undefined,
    batch: row.batch ?? undefined,
  } as StoredEvent;
}

export function toCloudEvent(event: StoredEvent, logId: string): PublishedEvent {
  return {
    specversion: '1.0',
    id: event.id,
    source: event.source,
    type: event.type,
    time: formatTime(event.timeMs),
    subject: event.node,
    logid: logId,
    position: String(event.position),
    previous: event.previous?.toString(),
    actor: event.actor,
    data: event.data,
  } as PublishedEvent;
}
