import { routes, type Accepted, type Identity, type IssuedToken, type TokenList } from '@berth/contracts';
import { EventLog, type Database } from '@berth/event-log';
import { Controller, Inject, Req } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { DATABASE } from '../connections';
import { listCredentials, recordNatsUsers } from '../credentials/list';
import { ADMIN, Tokens } from '../credentials/tokens';
import { ApiProblem } from '../http/problems';
import { Checked, Serves, type Call } from '../http/route';

@Controller()
export class CredentialsController {
  constructor(
    @Inject(Tokens) private readonly tokens: Tokens,
    @Inject(DATABASE) private readonly database: Database,
    @Inject(EventLog) private readonly log: EventLog,
  ) {}

  @Serves(routes.whoami)
  whoami(
    @Checked() _: Call<typeof routes.whoami>,
    @Req() { caller }: Required<Pick<FastifyRequest, 'caller'>>,
  ): Promise<Identity> {
    return Promise.resolve(caller);
  }

  @Serves(routes.tokens)
  async list(): Promise<TokenList> {
    return { items: await listCredentials(this.database) };
  }

  @Serves(routes.recordNatsUsers)
  async record(@Checked() { body, actor }: Call<typeof routes.recordNatsUsers>): Promise<Accepted> {
    await recordNatsUsers(this.database, actor, body);
    return { position: (await this.log.head()).position };
  }

  @Serves(routes.issueToken)
  async issue(@Checked() { params: holder, query, actor }: Call<typeof routes.issueToken>): Promise<IssuedToken> {
    refuseAdmin(holder);
    const { team, user, expires } = query;
    if (user !== undefined && holder.role !== 'member' && holder.role !== 'operator')
      throw new ApiProblem('invalidRequest', 'user: is only for a member or an operator');
    if ((holder.role === 'member') !== (team !== undefined))
      throw new ApiProblem(
        'invalidRequest',
        `team: ${team === undefined ? 'is required for' : 'is only for'} a member`,
      );
    return this.tokens.issue({ ...holder, team, user }, actor, expires);
  }

  @Serves(routes.revokeToken)
  async revoke(@Checked() { params: holder, actor }: Call<typeof routes.revokeToken>): Promise<Identity> {
    refuseAdmin(holder);
    if (await this.tokens.revoke(holder, actor)) return holder;
    throw new ApiProblem('notFound', `No ${holder.role} named ${holder.name} has a token.`);
  }
}

/** The API's next start would undo the change, and until then it could lock everybody out. */
function refuseAdmin({ name, role }: Identity): void {
  if (name !== ADMIN.name || role !== ADMIN.role) return;
  throw new ApiProblem(
    'invalidRequest',
    'The operator "admin" has the token that the API starts with. Use another name.',
  );
}
