import { setTimeout as sleep } from 'node:timers/promises';
import { MiB, SECOND_MS } from '@berth/contracts';
import type { EventLog } from '@berth/event-log';
import type { AppendSignal } from '../append-signal';
import { readPage, type EventFilters, type LogHead } from './pages';

/** All that the API holds for one reader, however far behind it is. */
export const PAGE_EVENTS = 500;
/** Each look at the log costs a write to every stream, so with more streams each look gathers more events. */
const GATHER_MS_PER_STREAM = 5;
const LONGEST_GATHER_MS = 500;
const FRESH_MS = SECOND_MS;
const PIECES_KEPT_MS = 5 * SECOND_MS;
const PIECES_KEPT_BYTES = 8 * MiB;

/** One look at the end of the log. */
export interface LogEnd extends LogHead {
  /** The count of notifications before the look. */
  seen: number;
  beganMs: number;
  endedMs: number;
}

/** A stretch of the log, filtered and encoded as Server-Sent Events. */
export interface Piece {
  bytes: Buffer;
  /** Everything up to here has been looked at. */
  position: number;
}

export function idOf({ logId, position }: { logId: string; position: number | string }): string {
  return `${logId}:${position}`;
}

/**
 * Reads the log for all of an API's event streams. They share each look at its end, and those with the same filters and
 * team share each reading and its encoding.
 */
export class StreamFeed {
  private streams = 0;
  private latest?: LogEnd;
  private next?: Promise<void>;
  private readonly pieces = new Map<string, { piece: Promise<Piece>; bytes: number }>();
  private keptBytes = 0;

  constructor(
    readonly log: EventLog,
    private readonly appends: AppendSignal,
  ) {}

  get closed(): boolean {
    return this.appends.closed;
  }

  /** Counts a stream until the function that this returns is called. */
  join(): () => void {
    this.streams++;
    return () => this.streams--;
  }

  async look(): Promise<LogEnd> {
    const [seen, beganMs] = [this.appends.count, performance.now()];
    return { ...(await this.log.head()), seen, beganMs, endedMs: performance.now() };
  }

  /** The same look, unless a slow reader has let it grow old. */
  async refreshed(end: LogEnd): Promise<LogEnd> {
    return performance.now() - end.endedMs < FRESH_MS ? end : this.look();
  }

  /** A later look, taken once the log has grown or a second has passed. */
  async after(end: LogEnd): Promise<LogEnd> {
    const isLater = ({ logId, position, beganMs }: LogEnd): boolean =>
      beganMs > end.endedMs || (logId === end.logId && position > end.position && beganMs > end.beganMs - FRESH_MS);
    while (!this.latest || !isLater(this.latest))
      await (this.next ??= this.lookAgain(end).finally(() => (this.next = undefined)));
    return this.refreshed(this.latest);
  }

  /** What follows a position. It may reach past `end`, if another stream has been there. */
  read(after: number, end: LogEnd, filters: EventFilters): Promise<Piece> {
    const { type, decisions, node, workload, since, until, ofTeam } = filters;
    const key = JSON.stringify([end.logId, after, type, decisions, node, workload, since, until, ofTeam?.team]);
    const known = after < end.position ? this.pieces.get(key) : undefined;
    if (known) return known.piece;
    const piece = this.encode(after, end, filters);
    if (after < end.position) this.keep(key, after, piece);
    return piece;
  }

  private async lookAgain(known: LogEnd): Promise<void> {
    const { seen, beganMs } = this.latest ?? known;
    const gatherMs = Math.min(GATHER_MS_PER_STREAM * (this.streams - 1), LONGEST_GATHER_MS);
    const leftMs = beganMs + gatherMs - performance.now();
    if (leftMs > 0) await sleep(leftMs);
    await this.appends.after(seen, Infinity);
    const end = await this.look();
    // The database was restored, and the same positions may now hold other events.
    if (end.position < (this.latest?.position ?? 0)) for (const key of this.pieces.keys()) this.forget(key);
    this.latest = end;
  }

  /** An `id` with no data moves a reader past what its filters left out, so that it need not be scanned again. */
  private async encode(after: number, end: LogEnd, filters: EventFilters): Promise<Piece> {
    const { items, logId, position, head } = await readPage(this.log, after, PAGE_EVENTS, filters, end);
    const texts = items.map(
      (event) => `id: ${idOf({ logId, position: event.position })}\ndata: ${JSON.stringify(event)}\n\n`,
    );
    // A reader that asked to begin past the end has no place in the log yet.
    if (items.at(-1)?.position !== String(position))
      texts.push(`: keep-alive\n${position <= head ? `id: ${idOf({ logId, position })}\n` : ''}\n`);
    return { bytes: Buffer.from(texts.join('')), position };
  }

  private keep(key: string, after: number, piece: Promise<Piece>): void {
    const entry = { piece, bytes: 0 };
    const forget = (): void => {
      if (this.pieces.get(key) === entry) this.forget(key);
    };
    this.pieces.set(key, entry);
    piece.then(({ bytes, position }) => {
      if (position === after || this.streams < 2) forget();
      if (this.pieces.get(key) !== entry) return;
      entry.bytes = bytes.length;
      this.keptBytes += bytes.length;
      setTimeout(forget, PIECES_KEPT_MS).unref();
      for (const oldest of this.pieces.keys()) {
        if (this.keptBytes <= PIECES_KEPT_BYTES) break;
        this.forget(oldest);
      }
    }, forget);
  }

  private forget(key: string): void {
    this.keptBytes -= this.pieces.get(key)?.bytes ?? 0;
    this.pieces.delete(key);
  }
}
