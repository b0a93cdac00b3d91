import { jobResult, routes, type Accepted } from '@berth/contracts';
import { EventLog, type Database } from '@berth/event-log';
import { Controller, Inject } from '@nestjs/common';
import { sql } from 'kysely';
import { DATABASE } from '../connections';
import { ApiProblem } from '../http/problems';
import { Checked, Serves, type Call } from '../http/route';
import { record } from '../operator-events';
import { behind, ReadModels } from '../read-models';

const USERS_NAMED = 5;

@Controller()
export class DeletionsController {
  constructor(
    @Inject(DATABASE) private readonly database: Database,
    @Inject(EventLog) private readonly log: EventLog,
    @Inject(ReadModels) private readonly models: ReadModels,
  ) {}

  @Serves(routes.deleteService)
  async service(@Checked() { params: { id }, actor }: Call<typeof routes.deleteService>): Promise<Accepted> {
    await this.models.mustExist('services', id);
    return record(this.log, actor, [{ type: 'berth.service.deleted', data: { name: id } }]);
  }

  @Serves(routes.deleteJob)
  async job(@Checked() { params: { id }, actor }: Call<typeof routes.deleteJob>): Promise<Accepted> {
    await this.models.mustExist('jobs', id);
    return record(this.log, actor, [{ type: 'berth.job.deleted', data: { name: id } }]);
  }

  @Serves(routes.deleteProfile)
  async profile(@Checked() { params: { id }, actor }: Call<typeof routes.deleteProfile>): Promise<Accepted> {
    await this.models.mustExist('profiles', id);
    const { position, head } = await this.models.catchUp('services');
    if (position < head) throw behind('services', `whether profile ${id} is in use`);

    const users = await this.usersOf(id);
    if (users.length > 0) {
      const named = users.slice(0, USERS_NAMED).join(', ') + (users.length > USERS_NAMED ? ' and others' : '');
      throw new ApiProblem('inUse', `Profile ${id} is in use by ${named}. Delete or change that work first.`);
    }
    return record(this.log, actor, [{ type: 'berth.profile.deleted', data: { name: id } }]);
  }

  private async usersOf(profile: string): Promise<string[]> {
    const { db } = this.database;
    const services = db
      .selectFrom('services')
      .select(sql<string>`'service ' || id`.as('title'))
      .where('status', '<>', 'deleting')
      .where(sql<boolean>`view #>> '{template,size,profile}' = ${profile}`);
    const jobs = db
      .selectFrom('jobs')
      .select(sql<string>`'job ' || id`.as('title'))
      .where('status', 'not in', jobResult.options)
      .where(sql<boolean>`view ->> 'profile' = ${profile}`);
    const rows = await services
      .unionAll(jobs)
      .limit(USERS_NAMED + 1)
      .execute();
    return rows.map(({ title }) => title);
  }
}
