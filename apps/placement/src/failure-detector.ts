import { reportBacklog } from '@berth/bus';
import { isReport, sources } from '@berth/contracts';
import type { PlacementState } from '@berth/placement';
import { Connections, Loop, Runtime } from '@berth/service-runtime/service';
import { Inject, Injectable, type BeforeApplicationShutdown, type OnApplicationBootstrap } from '@nestjs/common';
import { SilenceClock } from './silence-clock';

const CHECK_EVERY_MS = { least: 250, most: 1500 };
/** A longer gap between two checks means that the leader itself was not listening. */
const STALL_MS = 3500;

/** Notices nodes that fall silent or come back, and tells the log. What follows from that is the decider's business. */
@Injectable()
export class FailureDetector implements OnApplicationBootstrap, BeforeApplicationShutdown {
  private readonly clock = new SilenceClock();
  private readonly loop: Loop;
  private lastCheck: { atMs: number; newestReport: number } | undefined;

  constructor(
    @Inject(Runtime) private readonly runtime: Runtime<PlacementState>,
    @Inject(Connections) private readonly connections: Connections,
  ) {
    this.loop = new Loop('Watching for silent nodes', connections.logger, () => this.check());
  }

  onApplicationBootstrap(): void {
    this.runtime.follower.on('event', (event) => {
      if (isReport(event)) this.clock.heard(event.node);
    });
    this.loop.start();
  }

  async beforeApplicationShutdown(): Promise<void> {
    await this.loop.stop();
  }

  heard(node: string): void {
    this.clock.heard(node);
  }

  private async check(): Promise<number> {
    // Stays unset if this check fails, or finds that another instance leads.
    const last = this.lastCheck;
    this.lastCheck = undefined;
    if (!this.runtime.leading) {
      this.clock.restart();
      return CHECK_EVERY_MS.most;
    }

    // This throws while NATS is away. No node can be heard then, so that time must not count as silence.
    const backlog = await reportBacklog(this.connections.bus);
    const atMs = performance.now();
    if (!last || atMs - last.atMs > STALL_MS) this.clock.restart();
    // A node's report may be stuck in the queue, so silence does not count while a report from before the last check
    // waits.
    else if ((backlog.oldest ?? Infinity) > last.newestReport) this.clock.advance(atMs - last.atMs);

    const { follower } = this.runtime;
    if (this.clock.observations(follower.folded.state).length > 0) {
      // A node whose reports NATS refuses is not silent.
      const trouble = await this.connections.reportProbe.trouble();
      if (trouble && trouble.code !== 'stalled') throw new Error(trouble.message);
      // A sign of life may be in the log and not yet folded.
      await follower.reach((await this.connections.log.head()).position, STALL_MS);
      const observations = this.clock.observations(follower.folded.state);
      await this.runtime.observe(observations.map((observation) => ({ ...observation, source: sources.liveness })));
    }
    this.lastCheck = { atMs, newestReport: backlog.newest };
    const { suspectAfterMs } = follower.folded.state.policy.liveness;
    return Math.min(Math.max(suspectAfterMs / 10, CHECK_EVERY_MS.least), CHECK_EVERY_MS.most);
  }
}
