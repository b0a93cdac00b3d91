import { DEFAULT_TEAM, quoteValue, routes, type Accepted, type Page, type SecretView } from '@berth/contracts';
import { EventLog } from '@berth/event-log';
import { Controller, Inject } from '@nestjs/common';
import { Attachments } from '../attachments/attachments';
import { inParts } from '../attachments/contents';
import { ApiProblem } from '../http/problems';
import { Checked, Serves, type Call } from '../http/route';
import { loggedTeam, record } from '../operator-events';
import { ReadModels } from '../read-models';

@Controller()
export class SecretsController {
  constructor(
    @Inject(EventLog) private readonly log: EventLog,
    @Inject(ReadModels) private readonly models: ReadModels,
    @Inject(Attachments) private readonly attachments: Attachments,
  ) {}

  @Serves(routes.secrets)
  list(@Checked() { query, ownTeam }: Call<typeof routes.secrets>): Promise<Page<SecretView>> {
    return this.models.page('secrets', { ...query, team: ownTeam ?? query.team });
  }

  @Serves(routes.setSecret)
  async set(
    @Checked() { params: { name }, query, body, actor, ownTeam }: Call<typeof routes.setSecret>,
  ): Promise<Accepted> {
    const team = ownTeam ?? query.team ?? DEFAULT_TEAM;
    const { store } = this.attachments;
    // With its name in the id, the log does not show that two secrets are equal.
    const attachment = store.name('secret', { team }, inParts('secret', Buffer.from(body.value)).parts, name);
    await store.put([attachment]);
    const data = { name, team: loggedTeam(team), owner: actor, attachment: attachment.id };
    return record(this.log, actor, [{ type: 'berth.secret.set', data }]);
  }

  @Serves(routes.deleteSecret)
  async remove(
    @Checked() { params: { name }, query, actor, ownTeam }: Call<typeof routes.deleteSecret>,
  ): Promise<Accepted> {
    const team = ownTeam ?? query.team ?? DEFAULT_TEAM;
    // While the list is behind, it may exist, and deleting one that does not is harmless.
    const { position, head } = await this.models.catchUp('secrets');
    if (position === head && !(await this.models.find('secrets', `${team}/${name}`)))
      throw new ApiProblem('notFound', `Team ${team} has no secret ${quoteValue(name)}.`);
    return record(this.log, actor, [{ type: 'berth.secret.deleted', data: { name, team: loggedTeam(team) } }]);
  }
}
