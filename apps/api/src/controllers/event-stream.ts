import { routes } from '@berth/contracts';
import { Controller, Inject, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { LiveEvents } from '../events/live-events';
import { visibleTo } from '../events/pages';
import { StreamFeed } from '../events/stream-feed';
import { Checked, Serves, type Call } from '../http/route';
import { JobFinder } from '../jobs/job-finder';
import { ReadModels } from '../read-models';

@Controller()
export class EventStreamController {
  constructor(
    @Inject(StreamFeed) private readonly feed: StreamFeed,
    @Inject(ReadModels) private readonly models: ReadModels,
    @Inject(JobFinder) private readonly jobs: JobFinder,
  ) {}

  @Serves(routes.eventStream)
  async stream(@Checked() { query }: Call<typeof routes.eventStream>, @Res() reply: FastifyReply): Promise<never> {
    const filters = await visibleTo(reply.request.caller, query, this.models, this.jobs);
    return new LiveEvents(this.feed, filters).serve(reply);
  }
}
