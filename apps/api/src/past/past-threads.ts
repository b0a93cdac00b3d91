import { MINUTE_MS, SECOND_MS } from '@berth/contracts';
import { BUILT_PROGRAM, PastThread } from './past-thread';

/** A thread keeps its latest lists for their further pages. */
const IDLE_MS = 2 * MINUTE_MS;
const NEXT_FILE_WITHIN_MS = 20 * SECOND_MS;

/** The API's threads for the past. Each kind of work has its own, so that a long fold never holds up a short one. */
export class PastThreads {
  /** For the answers that start from a rung. */
  readonly short: PastThread;
  /** For the lists of runs and jobs, which are folded from the start of the log. */
  readonly long: PastThread;
  /** For extending the ladders. */
  readonly background: PastThread;
  /** For archiving, which must keep pace with the log however busy the machine is. */
  readonly archiving: PastThread;

  constructor(databaseUrl: string, program = BUILT_PROGRAM) {
    this.short = new PastThread(program, { databaseUrl, niceness: 5 }, IDLE_MS);
    this.long = new PastThread(program, { databaseUrl, niceness: 10 }, IDLE_MS);
    this.background = new PastThread(program, { databaseUrl, niceness: 10, youngGenerationMiB: 12 }, 0);
    this.archiving = new PastThread(program, { databaseUrl, niceness: 0 }, NEXT_FILE_WITHIN_MS);
  }

  async close(): Promise<void> {
    await Promise.all([this.short, this.long, this.background, this.archiving].map((thread) => thread.close()));
  }
}
