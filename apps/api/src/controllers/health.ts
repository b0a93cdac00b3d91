import { setTimeout as sleep } from 'node:timers/promises';
import type { Health } from '@berth/contracts';
import { EventLog } from '@berth/event-log';
import { Controller, Get, Inject, Query } from '@nestjs/common';
import { ApiProblem } from '../http/problems';
import { Readiness } from '../readiness';

const READY_WITHIN_MS = 2000;

@Controller()
export class HealthController {
  constructor(
    @Inject(EventLog) private readonly log: EventLog,
    @Inject(Readiness) private readonly readiness: Readiness,
  ) {}

  @Get('/healthz')
  alive(): Health {
    return { status: 'ok' };
  }

  /** With `scope=api` the database alone decides, since the API can serve all but run output without NATS. */
  @Get('/readyz')
  async ready(@Query('scope') scope: unknown): Promise<Health> {
    if (scope === 'api') return this.databaseAnswers();
    const [trouble] = await this.readiness.troubles();
    if (trouble) throw new ApiProblem('unavailable', trouble.message);
    return { status: 'ok' };
  }

  private async databaseAnswers(): Promise<Health> {
    const head = await Promise.race([this.log.head(), sleep(READY_WITHIN_MS, undefined, { ref: false })]);
    if (!head) throw new ApiProblem('unavailable', 'The database does not answer.');
    return { status: 'ok' };
  }
}
