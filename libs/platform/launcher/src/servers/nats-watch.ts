import { statfsSync } from 'node:fs';
import { MiB } from '@berth/contracts';
import type { ProcessWatch } from '../processes/supervised-process';

const WRITE_FAILED = /no space left on device|disk quota exceeded|JetStream out of .*resources/i;
const AT_LIMIT = /JetStream resource limits exceeded/;
/** A restart waits for this much free space, or for a tenth of a disk that is smaller. */
const ROOM_BYTES = 64 * MiB;
const ASK_EVERY_MS = 3000;
const ANSWER_WITHIN_MS = 3000;
const HUNG_AFTER_QUESTIONS = 3;

/**
 * Says when a nats-server needs a restart to store messages again. A full disk has lasting effects: after a write has
 * failed the server refuses that stream, or hangs with no word in its log, and a server that started then keeps the
 * small limit that it took from the free space. No restart helps until the disk has room.
 */
export class NatsWatch implements ProcessWatch {
  private readonly freeAtStartBytes: number;
  private writeFailed = false;
  private reachedLimit = false;
  private askedAtMs = performance.now();
  /** How many questions in a row it has left unanswered. */
  private unanswered = 0;

  constructor(
    private readonly store: string,
    private readonly url: string,
  ) {
    this.freeAtStartBytes = spaceOf(store).freeBytes;
  }

  read(line: string): void {
    this.writeFailed ||= WRITE_FAILED.test(line);
    this.reachedLimit ||= AT_LIMIT.test(line);
  }

  async whyRestart(): Promise<string | undefined> {
    if (!this.writeFailed && performance.now() - this.askedAtMs >= ASK_EVERY_MS) await this.ask();
    const { freeBytes, totalBytes } = spaceOf(this.store);
    if (freeBytes < Math.min(ROOM_BYTES, totalBytes / 10)) return undefined;
    if (this.writeFailed) return 'could not write to its disk, which has room again';
    if (this.unanswered >= HUNG_AFTER_QUESTIONS) return 'does not answer';
    const hasMoreRoom = freeBytes > 2 * this.freeAtStartBytes;
    return this.reachedLimit && hasMoreRoom ? 'started on a full disk, which has room again' : undefined;
  }

  private async ask(): Promise<void> {
    this.askedAtMs = performance.now();
    // Many commands load the launcher, and only this needs the NATS client.
    const { hangs } = await import('@berth/bus/hang-check');
    this.unanswered = (await hangs(this.url, ANSWER_WITHIN_MS)) ? this.unanswered + 1 : 0;
  }
}

/** A disk that cannot be asked counts as full. */
function spaceOf(folder: string): { freeBytes: number; totalBytes: number } {
  try {
    const { bavail, blocks, bsize } = statfsSync(folder);
    return { freeBytes: bavail * bsize, totalBytes: blocks * bsize };
  } catch {
    return { freeBytes: 0, totalBytes: Infinity };
  }
}
