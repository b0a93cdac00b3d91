import { SECOND_MS, sources } from '@berth/contracts';
import type { PlacementState } from '@berth/placement';
import { Connections, Loop, Runtime } from '@berth/service-runtime/service';
import { Inject, Injectable, type BeforeApplicationShutdown, type OnApplicationBootstrap } from '@nestjs/common';
import { Calendar } from './calendar';

const CHECK_EVERY_MS = SECOND_MS / 2;
/** After an append, since the decider's answer to it leaves more to do. */
const CHECK_AGAIN_MS = 50;
const FOLLOW_WITHIN_MS = 5 * SECOND_MS;

/** On the leader: tells the log when a schedule is due, and submits the jobs that the decider has fired. */
@Injectable()
export class ScheduleClock implements OnApplicationBootstrap, BeforeApplicationShutdown {
  private readonly calendar = new Calendar();
  private readonly loop: Loop;

  constructor(
    @Inject(Runtime) private readonly runtime: Runtime<PlacementState>,
    @Inject(Connections) private readonly connections: Connections,
  ) {
    this.loop = new Loop('Watching the schedules', connections.logger, () => this.check());
  }

  onApplicationBootstrap(): void {
    this.loop.start();
  }

  async beforeApplicationShutdown(): Promise<void> {
    await this.loop.stop();
  }

  private async check(): Promise<number> {
    const { follower } = this.runtime;
    const { log } = this.connections;
    if (!this.runtime.leading || follower.folded.state.schedules.size === 0) return CHECK_EVERY_MS;
    const nowMs = await log.nowMs();
    if (this.calendar.entries(follower.folded.state, nowMs).length === 0) return CHECK_EVERY_MS;

    // An earlier append, whose answer was lost or came from another leader, may not have been folded yet.
    await follower.reach((await log.head()).position, FOLLOW_WITHIN_MS);
    const entries = this.calendar.entries(follower.folded.state, nowMs);
    await this.runtime.observe(entries.map((entry) => ({ ...entry, source: sources.calendar })));
    return CHECK_AGAIN_MS;
  }
}
