import { setTimeout as sleep } from 'node:timers/promises';
import { REPORTS_STREAM, serviceNames } from '@berth/contracts';
import type { Database } from '@berth/event-log';
import { askInstances, counter, expose, gauge, ofThisProcess, samplesBy, type Family } from '@berth/service-runtime';
import { Controller, Get, Inject, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import type { NatsConnection } from 'nats';
import { clusterMetrics } from '../cluster-metrics';
import { BUS, DATABASE } from '../connections';
import { problemsSent } from '../http/problems';
import { Readiness } from '../readiness';

/** Well inside the 10 s that Prometheus waits by default. */
const ANSWER_WITHIN_MS = 4000;

/** A scrape matters most when something is down, so a source that fails or hangs is only left out. */
async function unlessAway(asked: Promise<Family[]>): Promise<Family[] | undefined> {
  return Promise.race([asked, sleep(ANSWER_WITHIN_MS, undefined, { ref: false })]).catch(() => undefined);
}

/** The metrics of the whole cluster, gathered for each scrape. */
@Controller()
export class MetricsController {
  constructor(
    @Inject(DATABASE) private readonly database: Database,
    @Inject(BUS) private readonly bus: NatsConnection,
    @Inject(Readiness) private readonly readiness: Readiness,
  ) {}

  @Get('/metrics')
  async metrics(@Res() reply: FastifyReply): Promise<void> {
    const [stored, streamed, services, troubles] = await Promise.all([
      unlessAway(clusterMetrics(this.database)),
      unlessAway(this.streamMetrics()),
      this.serviceMetrics(),
      this.readiness.troubles(),
    ]);
    const busUp = !troubles.some(({ code }) => code === 'silent' || code === 'refused');
    const problems = counter('berth_api_problems_total', 'Errors that the API sent.', samplesBy('code', problemsSent));
    const { contentType, text } = await expose([
      gauge('berth_database_up', 'Whether PostgreSQL answered this scrape.', Number(stored !== undefined)),
      gauge('berth_bus_up', 'Whether JetStream stores reports.', Number(busUp)),
      gauge('berth_ready', 'Whether work can go on, as /readyz says.', Number(troubles.length === 0)),
      ...(stored ?? []),
      ...(streamed ?? []),
      ...services,
      ...ofThisProcess('api', [problems]),
    ]);
    await reply.type(contentType).send(text);
  }

  private async streamMetrics(): Promise<Family[]> {
    const { streams } = await this.bus.jetstreamManager({ checkAPI: false, timeout: ANSWER_WITHIN_MS });
    const { state } = await streams.info(REPORTS_STREAM);
    return [gauge('berth_reports_waiting', 'Reports on the bus that are not in the log yet.', state.messages)];
  }

  private async serviceMetrics(): Promise<Family[]> {
    const answers = await Promise.all(serviceNames.map((name) => askInstances(this.bus, name, ANSWER_WITHIN_MS)));
    const instances = serviceNames.map((service, index) => ({
      labels: { service },
      value: answers[index]?.length ?? 0,
    }));
    return [gauge('berth_service_instances', 'Instances that answered this scrape.', instances), ...answers.flat(2)];
  }
}
