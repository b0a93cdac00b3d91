import { sendCommand } from '@berth/bus';
import { unconfirmedCommands, type PlacementState } from '@berth/placement';
import { Connections, Loop, Runtime } from '@berth/service-runtime/service';
import { Inject, Injectable, type BeforeApplicationShutdown, type OnApplicationBootstrap } from '@nestjs/common';
import { AgentSessions } from './agent-sessions';
import { readCommands } from './commands';

const CHECK_EVERY_MS = 1000;
const FIRST_GAP_MS = 3000;
const MAX_GAP_MS = 30_000;
const MAX_PER_CHECK = 1000;

/** Sends an assign or unassign again while it stays unconfirmed, for agents that never sync. */
@Injectable()
export class CommandResender implements OnApplicationBootstrap, BeforeApplicationShutdown {
  private readonly loop: Loop;
  /** When each unconfirmed command is next sent, by its position in the log. */
  private schedule = new Map<number, { dueMs: number; gapMs: number }>();

  constructor(
    @Inject(Runtime) private readonly runtime: Runtime<PlacementState>,
    @Inject(Connections) private readonly connections: Connections,
    @Inject(AgentSessions) private readonly sessions: AgentSessions,
  ) {
    this.loop = new Loop('Sending commands again', connections.logger, () => this.resend());
  }

  onApplicationBootstrap(): void {
    this.loop.start();
  }

  async beforeApplicationShutdown(): Promise<void> {
    await this.loop.stop();
  }

  private async resend(): Promise<number> {
    const { follower, leading, relayed } = this.runtime;
    const nowMs = performance.now();
    const [earlier, due] = [this.schedule, new Array<number>()];
    this.schedule = new Map();
    for (const { node, position } of leading ? unconfirmedCommands(follower.folded.state) : []) {
      if (position > relayed || this.sessions.isSyncing(node)) continue;
      const entry = earlier.get(position) ?? { dueMs: nowMs + FIRST_GAP_MS - CHECK_EVERY_MS / 2, gapMs: FIRST_GAP_MS };
      this.schedule.set(position, entry);
      if (nowMs < entry.dueMs || due.length === MAX_PER_CHECK) continue;
      entry.gapMs = Math.min(2 * entry.gapMs, MAX_GAP_MS);
      entry.dueMs = nowMs + entry.gapMs;
      due.push(position);
    }
    const { log, bus } = this.connections;
    for (const command of await readCommands(log, follower.logId, due)) sendCommand(bus, command);
    return CHECK_EVERY_MS;
  }
}
