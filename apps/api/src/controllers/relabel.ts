import { routes, type JobAccepted } from '@berth/contracts';
import { EventLog } from '@berth/event-log';
import { Controller, Inject } from '@nestjs/common';
import { Checked, Serves, type Call } from '../http/route';
import { JobFinder } from '../jobs/job-finder';
import { loggedTeam, record } from '../operator-events';
import { ReadModels } from '../read-models';

/** A worker that takes its work from a queue elsewhere knows only once it runs what Berth should learn it under. */
@Controller()
export class RelabelController {
  constructor(
    @Inject(EventLog) private readonly log: EventLog,
    @Inject(JobFinder) private readonly jobs: JobFinder,
    @Inject(ReadModels) private readonly models: ReadModels,
  ) {}

  @Serves(routes.relabelJob)
  async relabel(@Checked() { params, body, actor, ownTeam }: Call<typeof routes.relabelJob>): Promise<JobAccepted> {
    const job = await this.jobs.one(params.id, ownTeam);
    let position: number | undefined;
    for await (const runs of this.models.liveRuns({ job: job.id })) {
      const events = runs.map(({ id: runId, node, workload, team }) => ({
        type: 'berth.run.relabelled' as const,
        data: { runId, node, workload, team: loggedTeam(team), ...body },
      }));
      ({ position } = await record(this.log, actor, events));
    }
    return { id: job.id, number: job.number, position: position ?? (await this.log.head()).position };
  }
}
