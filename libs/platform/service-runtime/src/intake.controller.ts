import { PROBE_SUBJECT } from '@berth/bus';
import type { JetStreamContext } from '@berth/bus/transport';
import {
  clipText,
  limits,
  messageOf,
  MINUTE_MS,
  parseReport,
  SECOND_MS,
  sources,
  subjects,
  type Reason,
} from '@berth/contracts';
import type { Entry } from '@berth/event-log';
import { Controller, Inject } from '@nestjs/common';
import { Ctx, EventPattern, Payload, RpcException } from '@nestjs/microservices';
import { Connections } from './connections';
import { GroupCommit } from './group-commit';
import { Meters } from './metrics/meters';
import { RateLimit } from './rate-limit';

const NOT_JSON: Reason = { code: 'invalidReport', message: 'report: is not JSON', field: 'report' };
const TOO_FAST: Reason = {
  code: 'tooManyReports',
  message: `The node sends more than the limit of ${limits.reportsPerSecond} reports a second. The rest wait on the bus.`,
};

/** Moves reports from the bus into the log. Every service mounts it, so reports flow while any of them lives. */
@Controller()
export class IntakeController {
  private readonly commits: GroupCommit<Entry>;
  private readonly rejections = new RateLimit({ perKey: 20, total: 1000, windowMs: MINUTE_MS });
  private readonly throttle = new RateLimit({ perKey: limits.reportsPerSecond, total: Infinity, windowMs: SECOND_MS });
  private readonly throttleNotices = new RateLimit({ perKey: 1, total: 1000, windowMs: MINUTE_MS });
  private failing = false;

  constructor(
    @Inject(Connections) private readonly connections: Connections,
    @Inject(Meters) private readonly meters: Meters,
  ) {
    this.commits = new GroupCommit((entries) => this.append(entries));
  }

  @EventPattern(PROBE_SUBJECT)
  dropProbe(): void {
    // Its sender only needs to see it leave the queue.
  }

  @EventPattern(subjects.reports('*'))
  async receive(@Payload() body: unknown, @Ctx() context: JetStreamContext): Promise<void> {
    const [, , , node = '', ...kind] = context.getSubject().split('.');
    if (!this.throttle.admits(node, performance.now())) return this.defer(node);
    const parsed =
      body === undefined ? { ok: false as const, reason: NOT_JSON } : parseReport(node, body, kind.join('.'));
    if (parsed.ok) {
      await this.commits.add({ ...parsed.report, id: parsed.id, source: sources.node(node) });
      this.meters.reports.accepted++;
      return;
    }
    this.meters.reports.rejected++;
    const data = { node: clipText(node, limits.idLength), reason: parsed.reason };
    if (this.rejections.admits(data.node, performance.now())) {
      await this.commits.add({ type: 'berth.report.rejected', source: sources.intake, data });
    }
  }

  /**
   * Leaves a report on the bus, which delivers it again later, and tells the log now and then that its node is too
   * fast.
   */
  private async defer(node: string): Promise<never> {
    if (this.throttleNotices.admits(node, performance.now())) {
      const data = { node: clipText(node, limits.idLength), reason: TOO_FAST };
      await this.commits.add({ type: 'berth.report.rejected', source: sources.intake, data });
    }
    throw new RpcException(TOO_FAST.message);
  }

  private async append(entries: Entry[]): Promise<void> {
    try {
      await this.connections.log.append(entries);
      this.failing = false;
    } catch (error) {
      if (!this.failing)
        this.connections.logger.warn(`Reports wait on the bus, since the log is away: ${messageOf(error)}`);
      this.failing = true;
      // Nest logs any other kind of error, once for each report.
      throw new RpcException('The log is away.');
    }
  }
}
