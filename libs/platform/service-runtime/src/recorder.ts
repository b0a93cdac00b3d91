import { setTimeout as sleep } from 'node:timers/promises';
import { MINUTE_MS } from '@berth/contracts';
import type { Projection } from '@berth/decider';
import { pruneViews, readCheckpoint, saveSnapshot, writeViews } from '@berth/event-log';
import type { Connections } from './connections';
import type { Follower } from './follower';
import { Loop } from './loop';
import { PendingViews } from './pending-views';

/** Under load, one write covers this much of the log, and an item that changes often is stored once. */
const GATHER_MS = 20;
/** The longer a write took, the longer the rest, so that the lists take a bounded share of the processor. */
const REST_PER_WRITE = 6;
const MAX_GATHER_MS = 1000;
/** Long enough for a request to become a command first. */
const YIELD_MS = 10;
/** The longest that the lists wait for a burst of decisions to end. */
const MAX_HELD_MS = 10_000;
/** Once so many items have changed they are written, even in a burst or far behind the log, which bounds the memory. */
const MAX_PENDING = 20_000;
const UPKEEP_EVERY_MS = MINUTE_MS;
const SNAPSHOT_AFTER_EVENTS = 10_000;
/** Under full load a minute of the log would take ten seconds to fold after a crash, so a snapshot comes sooner. */
const EARLY_SNAPSHOT_AFTER_EVENTS = 80_000;
/** Deciding stops while a snapshot is taken, so a large one waits until it saves about as much time as it costs. */
const SNAPSHOT_BYTES_PER_EVENT = 1000;

/** Stores what is derived from a follower's state, off the deciding path: its read models and its snapshot. */
export class Recorder<State> extends Loop {
  private readonly touched = new PendingViews();
  private checkpoint = 0;
  private heldUntilMs: number | undefined;
  private upkeep = { position: 0, atMs: performance.now() };
  private snapshotBytes = 0;

  constructor(
    private readonly follower: Follower<State>,
    projection: Projection<State>,
    private readonly connections: Connections,
  ) {
    super('Writing the read models', connections.logger, () => this.record());
    follower.on('page', (more) => (more && !this.crowded ? this.holdBack(true) : this.wake()));
    follower.on('event', (event) => {
      if (event.position <= this.checkpoint) return;
      for (const item of projection(follower.folded.state, event)) this.touched.note(item, event);
    });
    follower.pace = () => (this.crowded ? this.write() : Promise.resolve());
  }

  /** The follower must not start past the checkpoint, or the items that changed in between would never be written. */
  async restore(): Promise<void> {
    this.checkpoint = await readCheckpoint(this.connections.database, this.follower.snapshotKey.service);
    await this.follower.restore(this.checkpoint);
    this.upkeep.position = this.follower.folded.position;
  }

  /** While there is more to fold or decide than one page or batch holds, the processor is left to that. */
  holdBack(held: boolean): void {
    if (held === (this.heldUntilMs !== undefined)) return;
    this.heldUntilMs = held ? performance.now() + MAX_HELD_MS : undefined;
    this.wake();
  }

  override async stop(): Promise<void> {
    await super.stop();
    await this.writeWithSnapshot();
  }

  private get crowded(): boolean {
    return this.touched.size > MAX_PENDING;
  }

  private async record(): Promise<number> {
    if (this.follower.folded.position <= this.checkpoint) return UPKEEP_EVERY_MS;
    await sleep(YIELD_MS);
    const { position, timeMs } = this.follower.folded;
    const heldForMs = (this.heldUntilMs ?? 0) - performance.now();
    if (heldForMs > 0 && !this.crowded) return heldForMs;

    const beganMs = performance.now();
    const upkeepDue = performance.now() - this.upkeep.atMs >= UPKEEP_EVERY_MS;
    const leastEvents = upkeepDue ? SNAPSHOT_AFTER_EVENTS : EARLY_SNAPSHOT_AFTER_EVENTS;
    const worthEvents = Math.max(leastEvents, this.snapshotBytes / SNAPSHOT_BYTES_PER_EVENT);
    if (position - this.upkeep.position >= worthEvents) await this.writeWithSnapshot();
    else await this.write();
    if (upkeepDue) {
      this.upkeep.atMs = performance.now();
      await pruneViews(this.connections.database, this.follower.snapshotKey.service, timeMs);
    }
    await sleep(Math.min(GATHER_MS + REST_PER_WRITE * (performance.now() - beganMs), MAX_GATHER_MS));
    return 0;
  }

  /** The snapshot is taken at the position that is written, and stored after it. */
  private async writeWithSnapshot(): Promise<void> {
    const { position } = this.follower.folded;
    if (position === this.upkeep.position) return;
    const snapshot = this.follower.snapshot();
    this.snapshotBytes = snapshot.length;
    await this.write();
    await saveSnapshot(this.connections.database, this.follower.snapshotKey, position, snapshot);
    this.upkeep.position = position;
  }

  private async write(): Promise<void> {
    const range = { from: this.checkpoint, to: this.follower.folded.position, logId: this.follower.logId };
    if (range.to <= range.from) return;
    const changes = this.follower.guard('project', () => this.touched.draw());
    // If nothing is written, another instance has already come further.
    await writeViews(this.connections.database, this.follower.snapshotKey.service, range, changes);
    this.checkpoint = Math.max(this.checkpoint, range.to);
    if (this.heldUntilMs !== undefined) this.heldUntilMs = performance.now() + MAX_HELD_MS;
    this.touched.forget(range.to);
  }
}
