import { EventEmitter, once } from 'node:events';
import { deserialize, serialize } from 'node:v8';
import { sources } from '@berth/contracts';
import { beginFold, foldEvent, type Decider, type Folded } from '@berth/decider';
import { loadSnapshot, type SnapshotKey, type StoredEvent } from '@berth/event-log';
import type { Connections } from './connections';
import { DeciderFailure, type StateTask } from './decider-failure';

const PAGE_SIZE = 2000;

/** What a snapshot holds. */
interface Progress<State> {
  folded: Folded<State>;
  /** The position of the service's last decision that has been folded. */
  decided: number;
}

interface FollowerEvents {
  /** After an event has been folded. */
  event: [StoredEvent];
  /** After a page of events has been folded. */
  page: [more: boolean];
  failed: [DeciderFailure];
}

/**
 * Keeps a decider's state up to date with the log. Once the decider has thrown, every use of the state throws the same
 * `DeciderFailure`, so that nothing is stored, decided or answered from a state that may be half changed.
 */
export class Follower<State> extends EventEmitter<FollowerEvents> {
  readonly snapshotKey: SnapshotKey;
  /** Awaited between the pages of a long catching up, so that a listener can keep pace. */
  pace: (() => Promise<void>) | undefined;
  private progress: Progress<State>;
  private failure: DeciderFailure | undefined;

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
    if (this.failure) throw this.failure;
    return this.progress.folded;
  }

  get failed(): boolean {
    return this.failure !== undefined;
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
    return this.guard('snapshot', () => serialize(this.progress));
  }

  /** Runs code of the decider or its projection on the state. If that throws, the follower has failed for good. */
  guard<Result>(task: StateTask, use: (folded: Folded<State>) => Result): Result {
    const { folded } = this;
    try {
      return use(folded);
    } catch (error) {
      throw this.fail(task, folded.position, error);
    }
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
    const { folded } = this;
    for (const event of page) {
      let task: StateTask = 'fold';
      try {
        foldEvent(this.decider, folded, event);
        if (event.source === ownSource) this.progress.decided = event.position;
        // The projection runs in a listener.
        task = 'project';
        this.emit('event', event);
      } catch (error) {
        throw this.fail(task, event.position, error);
      }
    }
    if (page.length > 0) this.emit('page', more);
  }

  private fail(task: StateTask, position: number, cause: unknown): DeciderFailure {
    this.failure = new DeciderFailure(this.decider.name, task, position, cause);
    this.emit('failed', this.failure);
    return this.failure;
  }
}
