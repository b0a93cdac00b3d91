import { setTimeout as sleep } from 'node:timers/promises';
import {
  routes,
  type EndpointPage,
  type EndpointView,
  type PrometheusTargets,
  type TraefikConfiguration,
} from '@berth/contracts';
import { Controller, Inject } from '@nestjs/common';
import { AppendSignal } from '../append-signal';
import { EndpointDirectory } from '../endpoints/directory';
import { prometheusTargetsOf, traefikConfigurationOf } from '../endpoints/discovery';
import { Hangup } from '../http/caller-gone';
import { Checked, Serves, type Call } from '../http/route';
import { sha256 } from '../sha256';

const VERSION_LENGTH = 16;
/** Between two looks of a waiting request, so that a busy log does not keep it busy too. */
const REST_MS = 25;

/** A space sorts before every character of a name, so these sort as the endpoints do. */
function keyOf({ service, runId }: EndpointView): string {
  return `${service} ${runId}`;
}

@Controller()
export class EndpointsController {
  constructor(
    @Inject(EndpointDirectory) private readonly directory: EndpointDirectory,
    @Inject(AppendSignal) private readonly appends: AppendSignal,
  ) {}

  @Serves(routes.endpoints)
  async endpoints(
    @Checked() { query, ownTeam }: Call<typeof routes.endpoints>,
    @Hangup() signal: AbortSignal,
  ): Promise<EndpointPage> {
    const deadlineMs = performance.now() + query.wait;
    for (let first = true; ; first = false) {
      const seen = this.appends.count;
      const { book, position } = await (first ? this.directory.read() : this.directory.recent());
      const all = book.endpoints({ service: query.service, team: ownTeam ?? query.team });
      const version = sha256(JSON.stringify(all)).slice(0, VERSION_LENGTH);
      const leftMs = deadlineMs - performance.now();
      const isNews = query.version === undefined ? all.length > 0 : version !== query.version;
      if (isNews || leftMs <= 0 || this.appends.closed) {
        const from = query.from?.replace('/', ' ') ?? '';
        const items = all.filter((endpoint) => keyOf(endpoint) >= from);
        const [following] = items.splice(query.limit);
        return { items, next: following && keyOf(following).replace(' ', '/'), version, position, head: position };
      }
      await Promise.all([this.appends.after(seen, leftMs), sleep(REST_MS)]);
      signal.throwIfAborted();
    }
  }

  @Serves(routes.prometheusTargets)
  async prometheus(@Checked() { query, ownTeam }: Call<typeof routes.prometheusTargets>): Promise<PrometheusTargets> {
    const { book } = await this.directory.read();
    return prometheusTargetsOf(book.endpoints({ ...query, team: ownTeam ?? query.team }));
  }

  @Serves(routes.traefikConfiguration)
  async traefik(
    @Checked() { query, ownTeam }: Call<typeof routes.traefikConfiguration>,
  ): Promise<TraefikConfiguration> {
    const { book } = await this.directory.read();
    return traefikConfigurationOf(book, { ...query, team: ownTeam ?? query.team });
  }
}
