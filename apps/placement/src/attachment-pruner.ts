import { HOUR_MS, MINUTE_MS, SECOND_MS } from '@berth/contracts';
import { pruneAttachments } from '@berth/event-log';
import { liveAttachments, type PlacementState } from '@berth/placement';
import { Connections, Loop, Runtime } from '@berth/service-runtime/service';
import { Inject, Injectable, type BeforeApplicationShutdown, type OnApplicationBootstrap } from '@nestjs/common';

const FOLLOW_WITHIN_MS = SECOND_MS;

/** On the leader: deletes the attachments that nothing needs any more. */
@Injectable()
export class AttachmentPruner implements OnApplicationBootstrap, BeforeApplicationShutdown {
  private readonly loop: Loop;

  constructor(
    @Inject(Runtime) private readonly runtime: Runtime<PlacementState>,
    @Inject(Connections) private readonly connections: Connections,
  ) {
    this.loop = new Loop('Pruning attachments', connections.logger, () => this.prune());
  }

  onApplicationBootstrap(): void {
    this.loop.start();
  }

  async beforeApplicationShutdown(): Promise<void> {
    await this.loop.stop();
  }

  private async prune(): Promise<number> {
    const { follower } = this.runtime;
    const { database, log } = this.connections;
    if (!this.runtime.leading) return MINUTE_MS;
    // After a long stop, work that only the unread log or the unwritten lists know of would look unneeded.
    await follower.reach((await log.head()).position, FOLLOW_WITHIN_MS);
    await pruneAttachments(database, () => liveAttachments(follower.folded.state));
    return HOUR_MS;
  }
}
