import {
  revisionsOf,
  routes,
  type Accepted,
  type RevisionList,
  type RolledBack,
  type ServiceSpec,
  type ServiceView,
} from '@berth/contracts';
import { EventLog } from '@berth/event-log';
import { rollbackOf } from '@berth/placement';
import { Controller, Inject } from '@nestjs/common';
import { ApiProblem } from '../http/problems';
import { Checked, Serves, type Call } from '../http/route';
import { maySee } from '../members/sight';
import { asAppliedAgainBy } from '../members/unix-user';
import {
  bothOf,
  changedMeanwhile,
  loggedTeam,
  record,
  type OperatorEvent,
  type Precondition,
} from '../operator-events';
import { PresentPlacement } from '../present-placement';
import { profilesStay } from '../profile-use';
import { notFound, ReadModels } from '../read-models';

/** The condition that a service is still as it was at a position. */
function unchangedSince(after: number, name: string): Precondition {
  return {
    after,
    conflicts: (['berth.service.applied', 'berth.service.deleted'] as const).map((type) => ({ type, data: { name } })),
    refusal: changedMeanwhile,
  };
}

/** What can be asked of a service beyond its document. To a member, another team's is like one that does not exist. */
@Controller()
export class ServicesController {
  constructor(
    @Inject(EventLog) private readonly log: EventLog,
    @Inject(ReadModels) private readonly models: ReadModels,
    @Inject(PresentPlacement) private readonly placement: PresentPlacement,
  ) {}

  @Serves(routes.revisions)
  async revisions(@Checked() { params: { id }, ownTeam }: Call<typeof routes.revisions>): Promise<RevisionList> {
    return { items: revisionsOf(await this.serviceOf(id, ownTeam)) };
  }

  @Serves(routes.restart)
  async restart(@Checked() { params: { id }, actor, ownTeam }: Call<typeof routes.restart>): Promise<Accepted> {
    const { position } = await this.models.catchUp('services');
    const { status } = await this.serviceOf(id, ownTeam);
    if (status === 'deleting') throw new ApiProblem('inUse', `Service ${id} is being deleted. Apply it again instead.`);
    const precondition = ownTeam === undefined ? undefined : unchangedSince(position, id);
    return record(this.log, actor, [{ type: 'berth.service.restarted', data: { name: id } }], { precondition });
  }

  /** It is logged as the document that it comes to, so nothing else needs to know of rollbacks. */
  @Serves(routes.rollback)
  async rollback(@Checked() call: Call<typeof routes.rollback>): Promise<RolledBack> {
    const { params, body, actor, ownTeam } = call;
    const { found, after } = await this.placement.lend(({ state, position }) => ({
      found: rollbackOf(state, params.id, body.to, ownTeam),
      after: position,
    }));
    if (!found) throw notFound('services', params.id);
    if ('problem' in found) throw new ApiProblem('invalidRequest', found.problem);

    const spec = found.spec as ServiceSpec;
    const data = spec.owner === actor ? asAppliedAgainBy(spec, call) : spec;
    const events: OperatorEvent[] = [{ type: 'berth.service.applied', data }];
    const precondition = bothOf(
      unchangedSince(after, params.id),
      await profilesStay(this.log, events),
      (conflict) => 'name' in conflict && conflict.name === params.id,
    );
    return { ...(await record(this.log, actor, events, { precondition })), to: found.to };
  }

  @Serves(routes.deleteVolume)
  async deleteVolume(@Checked() call: Call<typeof routes.deleteVolume>): Promise<Accepted> {
    const { params, query, actor, ownTeam } = call;
    const { id } = params;
    const { position: after } = await this.models.catchUp('volumes');
    const volume = await this.models.get('volumes', id);
    if (!maySee(ownTeam, volume)) throw notFound('volumes', id);

    const { workload, index, runId } = volume;
    const refusal = (): ApiProblem =>
      new ApiProblem(
        'inUse',
        `Volume ${id} is in use by replica ${index} of ${workload}. Delete that service or scale it down first, ` +
          'or add --force to stop the replica and start it afresh, without its data.',
      );
    if (runId !== undefined && !query.force) throw refusal();
    const conflicts = [{ type: 'berth.run.assigned', data: { keeps: { id } } } as const];
    const team = loggedTeam(volume.team);
    return record(this.log, actor, [{ type: 'berth.volume.deleted', data: { id, workload, team } }], {
      precondition: query.force ? undefined : { after, conflicts, refusal },
    });
  }

  private async serviceOf(id: string, ownTeam: string | undefined): Promise<ServiceView> {
    const service = await this.models.get('services', id);
    if (!maySee(ownTeam, service)) throw notFound('services', id);
    return service;
  }
}
