import { formatIndexes, routes, type IndexSet, type Accepted, type Cancelled } from '@berth/contracts';
import { EventLog } from '@berth/event-log';
import { Controller, Inject } from '@nestjs/common';
import { requireRetired } from '../fleet/node-retirement';
import { Checked, Serves, type Call } from '../http/route';
import { JobFinder } from '../jobs/job-finder';
import { tasksAmong } from '../jobs/requests';
import { requireOwn } from '../members/documents';
import { bothOf, record, type OperatorEvent } from '../operator-events';
import { PresentPlacement } from '../present-placement';
import { requireUnused } from '../profile-use';
import { ReadModels } from '../read-models';

@Controller()
export class DeletionsController {
  constructor(
    @Inject(EventLog) private readonly log: EventLog,
    @Inject(ReadModels) private readonly models: ReadModels,
    @Inject(JobFinder) private readonly jobs: JobFinder,
    @Inject(PresentPlacement) private readonly placement: PresentPlacement,
  ) {}

  @Serves(routes.deleteService)
  async service(@Checked() { params: { id }, actor, ownTeam }: Call<typeof routes.deleteService>): Promise<Accepted> {
    await this.models.mustExist('services', id);
    const precondition = ownTeam === undefined ? undefined : await requireOwn(this.models, ownTeam, 'service', id);
    return record(this.log, actor, [{ type: 'berth.service.deleted', data: { name: id } }], { precondition });
  }

  @Serves(routes.deleteJob)
  async job(@Checked() { params, query, actor, ownTeam }: Call<typeof routes.deleteJob>): Promise<Cancelled> {
    const team = ownTeam ?? query.team;
    if (query.indexes) return this.cancelTasks(params.id, query.indexes, actor, team);
    const id = await this.jobs.idFor(params.id, team);
    await this.models.mustExist('jobs', id, team);
    const ids = await this.models.unfinishedJobs(id, team);
    return {
      ...(await record(this.log, actor, [{ type: 'berth.job.deleted', data: { name: id, team, by: actor } }])),
      team,
      ids,
    };
  }

  private async cancelTasks(id: string, named: IndexSet, by: string, team: string | undefined): Promise<Cancelled> {
    const job = await this.jobs.one(id, team);
    const some = tasksAmong(job, named);
    const event: OperatorEvent =
      some.size === job.tasks
        ? { type: 'berth.job.deleted', data: { name: job.id, team, by } }
        : {
            type: 'berth.job.tasks-cancelled',
            data: { job: job.id, workload: job.name, indexes: formatIndexes(some), by },
          };
    return { ...(await record(this.log, by, [event])), team, ids: job.finishedAt === undefined ? [job.id] : [] };
  }

  @Serves(routes.deleteProfile)
  async profile(@Checked() { params: { id }, actor, ownTeam }: Call<typeof routes.deleteProfile>): Promise<Accepted> {
    await this.models.mustExist('profiles', id);
    const owned = ownTeam === undefined ? undefined : await requireOwn(this.models, ownTeam, 'profile', id);
    const unused = await requireUnused(this.placement, id, ownTeam === undefined);
    const precondition = bothOf(owned, unused, (data) => 'sizing' in data);
    return record(this.log, actor, [{ type: 'berth.profile.deleted', data: { name: id } }], { precondition });
  }

  @Serves(routes.deleteSchedule)
  async schedule(@Checked() { params: { id }, actor, ownTeam }: Call<typeof routes.deleteSchedule>): Promise<Accepted> {
    await this.models.mustExist('schedules', id);
    const precondition = ownTeam === undefined ? undefined : await requireOwn(this.models, ownTeam, 'schedule', id);
    return record(this.log, actor, [{ type: 'berth.schedule.deleted', data: { name: id } }], { precondition });
  }

  @Serves(routes.deleteTeam)
  async team(@Checked() { params: { id }, actor }: Call<typeof routes.deleteTeam>): Promise<Accepted> {
    await this.models.mustExist('teams', id);
    return record(this.log, actor, [{ type: 'berth.team.deleted', data: { name: id } }]);
  }

  @Serves(routes.deleteNode)
  async node(@Checked() { params: { id }, actor }: Call<typeof routes.deleteNode>): Promise<Accepted> {
    await this.models.mustExist('nodes', id);
    const precondition = await requireRetired(this.placement, id);
    return record(this.log, actor, [{ type: 'berth.node.deleted', data: { node: id } }], { precondition });
  }
}
