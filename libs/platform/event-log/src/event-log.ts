import { setImmediate as nextTurn } from 'node:timers/promises';
import { sources, type Decision, type EventType, type ServiceName } from '@berth/contracts';
import type { Batch } from '@berth/decider';
import { LogReader } from './log-reader';
import { packBatch, packDraft } from './packing/events';
import { rowOf, type DraftRow, type Entry, type StoredEvent } from './stored-event';
import { uptimeJson } from './time/log-clock';

/** PostgreSQL's codes for a full disk, and for a server that only reads. */
const REFUSAL_CODES = new Set<unknown>(['53100', '25006']);
const REFUSAL_HOLDS_MS = 10_000;

/** A leader's right to append. Decisions also name their batch, and the position of the service's last decision. */
export interface Writer {
  service: ServiceName;
  epoch: number;
  /** The log that the writer has followed. Its append is refused once the log has another id. */
  logId?: string;
  previous?: number;
  batch?: Batch;
}

export interface AppendOptions {
  writer?: Writer;
  /** Makes a retry safe: a key is appended once, and only ever with the same fingerprint. */
  request?: { key: string; fingerprint: string };
}

export type Appended =
  /** `count` leaves out what the log already had. `position` is the last one that the append reached. */
  { status: 'appended'; count: number; position: number } | { status: 'fenced' } | { status: 'keyReused' };

/** The events that would make an append wrong, had they landed after the position that it was checked at. */
export interface Guard {
  after: number;
  /**
   * An event conflicts if it has the type of one of these, and its data contains that one's `data`. Of an assign, only
   * `node` and `keeps` can be asked for, and of a start or an outcome only `node`.
   */
  conflicts: { type: EventType; data: object }[];
}

/** The log, with the three ways to append to it. */
export class EventLog extends LogReader {
  private lastRefusal: { message: string; atMs: number } | undefined;

  /** Why the database refused this process's last append, if it lately did. Reads may work all the while. */
  get refusal(): string | undefined {
    const { message, atMs = -Infinity } = this.lastRefusal ?? {};
    return performance.now() - atMs < REFUSAL_HOLDS_MS ? `The database refuses appends: ${message}.` : undefined;
  }

  /** Appends all of the entries that are new, or none. Answers after the commit. */
  async append(entries: readonly Entry[], { writer, request }: AppendOptions = {}): Promise<Appended> {
    const [{ result }] = await this.noteRefusal(this.database.sql<[{ result: Appended }]>`
      select append_events(
        ${draftsJson(entries)}::text::jsonb, ${writerJson(writer)}::text::jsonb,
        ${json(request)}::text::jsonb, ${uptimeJson()}::text::jsonb
      ) as result`);
    return result;
  }

  /** As `append`, unless a conflicting event has landed. Then it appends nothing, and gives that event's data. */
  async appendUnless(
    entries: readonly Entry[],
    { after, conflicts }: Guard,
    request?: AppendOptions['request'],
  ): Promise<Appended | { status: 'conflict'; data: unknown }> {
    const [{ result }] = await this.noteRefusal(this.database.sql<
      [{ result: Appended | { status: 'conflict'; data: unknown } }]
    >`
      select append_unless(
        ${draftsJson(entries)}::text::jsonb, ${json(request)}::text::jsonb,
        ${after}::bigint, ${json(conflicts)}::text::jsonb, ${uptimeJson()}::text::jsonb
      ) as result`);
    return result;
  }

  /** Appends a leader's decisions, and gives them as a read would. Undefined if the writer was fenced. */
  async appendBatch(decisions: readonly Decision[], writer: Required<Writer>): Promise<StoredEvent[] | undefined> {
    const { service, previous, batch } = writer;
    const source = sources.service(service);
    const texts = decisions.map(({ data }) => JSON.stringify(data));
    const drafts = decisions.map(({ type, data }, index) =>
      packDraft(rowOf({ type, data, source } as Entry), texts[index]),
    );
    const storing = this.noteRefusal(this.database.sql<[{ result: Appended & { logId: string; timeMs: number } }]>`
      select append_batch(
        ${JSON.stringify(drafts)}::text::jsonb, ${writerJson(writer)}::text::jsonb, ${uptimeJson()}::text::jsonb
      ) as result`);
    // From the text, so that they share nothing with the state that they were decided from. The database works meanwhile.
    const copying = nextTurn().then(() => texts.map((text) => JSON.parse(text) as unknown));
    const [[{ result }], copies] = await Promise.all([storing, copying]);
    if (result.status !== 'appended') return undefined;
    return drafts.map(({ type, node }, index) => {
      const position = result.position - result.count + index + 1;
      return {
        position,
        timeMs: result.timeMs,
        id: `${result.logId}-${position}`,
        source,
        type,
        data: copies[index],
        dataJson: texts[index],
        node,
        actor: undefined,
        previous: index === 0 ? previous : position - 1,
        batch: index === 0 ? { ...batch, service } : undefined,
      } as StoredEvent;
    });
  }

  private async noteRefusal<Rows>(append: Promise<Rows>): Promise<Rows> {
    try {
      const rows = await append;
      this.lastRefusal = undefined;
      return rows;
    } catch (error) {
      if (error instanceof Error && 'code' in error && REFUSAL_CODES.has(error.code)) {
        this.lastRefusal = { message: error.message, atMs: performance.now() };
      }
      throw error;
    }
  }
}

function draftsJson(entries: readonly Entry[]): string {
  return JSON.stringify(withoutRepeats(entries.map(rowOf)).map((draft) => packDraft(draft)));
}

function writerJson(writer: Writer | undefined): string | null {
  if (!writer?.batch) return json(writer);
  const { batch, service } = writer;
  return json({ ...writer, batch: { nowMs: batch.nowMs, packed: packBatch({ ...batch, service }) } });
}

function json(value: unknown): string | null {
  return value === undefined ? null : JSON.stringify(value);
}

/** The append function drops what the log already has; repeats within one batch are dropped here. */
function withoutRepeats(rows: DraftRow[]): DraftRow[] {
  const reports = new Set<string | undefined>();
  const outcomes = new Set<string | undefined>();
  return rows.filter(({ report_key: report, outcome_key: outcome }) => {
    if ((report && reports.has(report)) || (outcome && outcomes.has(outcome))) return false;
    reports.add(report);
    outcomes.add(outcome);
    return true;
  });
}
