import { EventEmitter, once } from 'node:events';
import { deserialize, serialize } from 'node:v8';
import { sources } from '@berth/contracts';
import { beginFold, foldEvent, type Decider, type Folded } from '@berth/decider';
import { loadSnapshot, type SnapshotKey, type StoredEvent } from '@berth/event-log';
import type { Connections } from './connections';

const PAGE_SIZE = 2000;

/** What a snapshot holds. */
interface Progress<State> {
  folded: Folded<State>;
  /** The position of the service's last decision that has been folded. */
  decided: number;
}

/** Keeps a decider's state up to date with the log. Emits `event` after folding each event, and `page` after each page. */
export class Follower<State> extends EventEmitter<{ event: [StoredEvent]; page: [more: boolean] }> {
  readonly snapshotKey: SnapshotKey;
  /** Awaited between the pages of a long catching up, so that a listener can keep pace. */
  pace: (() => Promise<void>) | undefined;
  private progress: Progress<State>;

  constructor(
    private readonly decider: Decider<State>,
    readonly logId: string,
    private readonly connections: Pick<Connections, 'database' | 'log' | 'logger'>,
  ) {
    super();
    this.setMaxListeners(0);
    this.snapshotKey = { service: decider.name, logId, stateVersion: decider.stateVersion };
    this.progress = { folded: beginFold(decider), decided: 0 };
  }

  get folded(): Folded<State> {
    return this.progress.folded;
  }

  get decided(): number {
    return this.progress.decided;
  }

  /** Starts from the snapshot, if one can be read and lies at or before `through`. */
  async restore(through: number): Promise<void> {
    const snapshot = await loadSnapshot(this.connections.database, this.snapshotKey, through);
    try {
      if (snapshot) this.progress = deserialize(snapshot) as Progress<State>;
    } catch (error) {
      this.connections.logger.warn({ err: error }, 'The snapshot cannot be read, so the whole log is folded instead.');
    }
  }

  snapshot(): Buffer {
    return serialize(this.progress);
  }

  /** Folds what the log has gained, to its end or to a position. Only one call may be under way. */
  async catchUp(through = Infinity): Promise<void> {
    while (this.folded.position < through) {
      // Positions are gapless, so this range is one page whatever plan PostgreSQL picks.
      const after = this.folded.position;
      const page = await this.connections.log.range(after, Math.min(through, after + PAGE_SIZE), this.logId);
      const more = page.length === PAGE_SIZE;
      this.fold(page, more);
      if (!more) return;
      const rest = { after: this.folded.position, through, logId: this.logId };
      for await (const next of this.connections.log.pages(rest)) {
        this.fold(next, true);
        await this.pace?.();
      }
    }
  }

  /** Whether the log has been given another id, or has lost events that were folded. */
  async outdated(): Promise<boolean> {
    const { position } = this.folded;
    const head = await this.connections.log.head();
    return head.logId !== this.logId || head.position < position;
  }

  /** Folds a batch that this instance has just appended, after whatever landed before it. */
  async followOwn(batch: readonly StoredEvent[]): Promise<void> {
    const before = (batch[0]?.position ?? 0) - 1;
    await this.catchUp(before);
    if (this.folded.position === before) this.fold(batch, batch[0]?.batch?.full ?? false);
  }

  /** Waits until the state has reached a position, and rejects after `withinMs`. */
  async reach(position: number, withinMs: number): Promise<void> {
    const signal = AbortSignal.timeout(withinMs);
    while (this.folded.position < position) await once(this, 'page', { signal });
  }

  /** Folds the events that come next in the log. */
  fold(page: readonly StoredEvent[], more: boolean): void {
    const ownSource = sources.service(this.decider.name);
    for (const event of page) {
      foldEvent(this.decider, this.folded, event);
      if (event.source === ownSource) this.progress.decided = event.position;
      this.emit('event', event);
    }
    if (page.length > 0) this.emit('page', more);
  }
}
