import { formatTime, quoteValue, routes, workloadOfRunId, type Explanation, type LogEvent } from '@berth/contracts';
import type { Decider } from '@berth/decider';
import { EventLog } from '@berth/event-log';
import { explainWait, type PlacementState } from '@berth/placement';
import { placementOf } from '@berth/replay';
import { Controller, Inject } from '@nestjs/common';
import { ApiProblem } from '../http/problems';
import { Checked, Serves, type Call } from '../http/route';
import { PlacementHistory } from '../placement-history';
import { ReadModels } from '../read-models';

type Assign = LogEvent<'berth.run.assigned'>;

@Controller()
export class ExplainController {
  constructor(
    @Inject(EventLog) private readonly log: EventLog,
    @Inject(ReadModels) private readonly models: ReadModels,
    @Inject(PlacementHistory) private readonly history: PlacementHistory,
  ) {}

  /** A run's choice of node; or why a workload waits; or, if it does not, the choice for its latest run. */
  @Serves(routes.explain)
  async explain(@Checked() { params: { id }, query: { node, at } }: Call<typeof routes.explain>): Promise<Explanation> {
    await this.models.catchUp('runs');
    const listed = await this.assignAt((await this.models.find('runs', id))?.position);
    if (listed) return this.explainAssign(listed, node);

    const wait = await this.history.at(at, ({ state, position, timeMs }) => {
      const nowMs = at === undefined ? Math.max(timeMs, Date.now()) : timeMs;
      return explainWait(state, { position, nowMs }, id, node);
    });
    if (wait) return wait;

    const assign = (await this.assignAt(await this.models.latestAssign(id, at))) ?? (await this.unlistedAssign(id));
    if (assign) return this.explainAssign(assign, node);
    throw new ApiProblem(
      'notFound',
      `Berth has assigned no run ${quoteValue(id)}, and no work of that name waits or has run.`,
    );
  }

  private async assignAt(position: number | undefined): Promise<Assign | undefined> {
    const [event] = position === undefined ? [] : await this.log.at([position]);
    return event?.type === 'berth.run.assigned' ? event : undefined;
  }

  /** The lists forget a run after a week, and the log does not. */
  private async unlistedAssign(id: string): Promise<Assign | undefined> {
    const event = workloadOfRunId(id) === undefined ? undefined : await this.log.assignOf(id);
    return event?.type === 'berth.run.assigned' ? event : undefined;
  }

  private async explainAssign({ position, timeMs, data }: Assign, node: string | undefined): Promise<Explanation> {
    const { workload, job, runId, reason } = data;
    const batch = await this.log.batchOf(position);
    const recorded = { workload, job, runId, position: batch?.position ?? position, time: formatTime(timeMs), reason };
    // Without the decider of that version, all that is known is what it recorded.
    const rules = batch && (await placementOf(batch.version));
    const computed =
      rules &&
      (await this.history.at(
        batch.position,
        ({ state }) => {
          rules.decider.settle(state, batch.settled);
          return rules.explainRun(state, batch, runId, node);
        },
        rules.decider as Decider<PlacementState>,
      ));
    return computed ?? { ...recorded, nodes: [], omitted: 0 };
  }
}
