import { routes, type EventsQuery, type Page, type PublishedEvent } from '@berth/contracts';
import { EventLog } from '@berth/event-log';
import { Controller, Inject, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { AppendSignal } from '../append-signal';
import { LiveEvents } from '../events/live-events';
import { readPage, visibleTo } from '../events/pages';
import { StreamFeed } from '../events/stream-feed';
import { Checked, Serves, type Call } from '../http/route';
import { JobFinder } from '../jobs/job-finder';
import { ReadModels } from '../read-models';

@Controller()
export class EventsController {
  constructor(
    @Inject(EventLog) private readonly log: EventLog,
    @Inject(AppendSignal) private readonly appends: AppendSignal,
    @Inject(StreamFeed) private readonly feed: StreamFeed,
    @Inject(ReadModels) private readonly models: ReadModels,
    @Inject(JobFinder) private readonly jobs: JobFinder,
  ) {}

  @Serves(routes.events)
  async events(
    @Checked() call: Call<typeof routes.events>,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Page<PublishedEvent>> {
    const { headers, caller } = reply.request;
    const query = await visibleTo(caller, call.query, this.models, this.jobs);
    const isLive = headers.accept?.toLowerCase().includes('text/event-stream');
    return isLive ? new LiveEvents(this.feed, query).serve(reply) : this.page(query);
  }

  private async page(query: EventsQuery): Promise<Page<PublishedEvent>> {
    const deadlineMs = performance.now() + query.wait;
    let after = Math.max(query.from - 1, 0);
    while (true) {
      const seen = this.appends.count;
      const { items, position, head } = await readPage(this.log, after, query.limit, query);
      const next = position < head ? String(position + 1) : undefined;
      const leftMs = deadlineMs - performance.now();
      if (items.length > 0 || next !== undefined || leftMs <= 0 || this.appends.closed) {
        return { items, next, position, head };
      }
      after = position;
      await this.appends.after(seen, leftMs);
    }
  }
}
