import {
  routes,
  type JobView,
  type NodeView,
  type Page,
  type ProfileView,
  type RunView,
  type ServiceView,
} from '@berth/contracts';
import type { Database } from '@berth/event-log';
import { Controller, Inject } from '@nestjs/common';
import { DATABASE } from '../connections';
import { Checked, Serves, type Call } from '../http/route';
import { ReadModels } from '../read-models';

@Controller()
export class ListsController {
  constructor(
    @Inject(DATABASE) private readonly database: Database,
    @Inject(ReadModels) private readonly models: ReadModels,
  ) {}

  @Serves(routes.nodes)
  async nodes(@Checked() { query }: Call<typeof routes.nodes>): Promise<Page<NodeView>> {
    const [page] = await Promise.all([this.models.page('nodes', query), this.models.catchUp('reputations')]);
    await this.addReputations(page.items);
    return page;
  }

  @Serves(routes.node)
  async node(@Checked() { params }: Call<typeof routes.node>): Promise<NodeView> {
    const [node] = await Promise.all([this.models.get('nodes', params.id), this.models.catchUp('reputations')]);
    await this.addReputations([node]);
    return node;
  }

  @Serves(routes.services)
  services(@Checked() { query }: Call<typeof routes.services>): Promise<Page<ServiceView>> {
    return this.models.page('services', query);
  }

  @Serves(routes.service)
  service(@Checked() { params }: Call<typeof routes.service>): Promise<ServiceView> {
    return this.models.get('services', params.id);
  }

  @Serves(routes.jobs)
  jobs(@Checked() { query }: Call<typeof routes.jobs>): Promise<Page<JobView>> {
    return this.models.page('jobs', query);
  }

  @Serves(routes.job)
  job(@Checked() { params }: Call<typeof routes.job>): Promise<JobView> {
    return this.models.get('jobs', params.id);
  }

  @Serves(routes.runs)
  runs(@Checked() { query }: Call<typeof routes.runs>): Promise<Page<RunView>> {
    return this.models.page('runs', query);
  }

  @Serves(routes.run)
  run(@Checked() { params, query }: Call<typeof routes.run>): Promise<RunView> {
    return this.models.get('runs', params.id, query.node);
  }

  @Serves(routes.profiles)
  profiles(@Checked() { query }: Call<typeof routes.profiles>): Promise<Page<ProfileView>> {
    return this.models.page('profiles', query);
  }

  @Serves(routes.profile)
  profile(@Checked() { params }: Call<typeof routes.profile>): Promise<ProfileView> {
    return this.models.get('profiles', params.id);
  }

  private async addReputations(nodes: NodeView[]): Promise<void> {
    if (nodes.length === 0) return;
    const ids = nodes.map(({ id }) => id);
    const rows = await this.database.db.selectFrom('reputations').select('view').where('key', 'in', ids).execute();
    const reputations = new Map(rows.map(({ view }) => [view.id, view]));
    for (const node of nodes) node.reputation = reputations.get(node.id);
  }
}
