import { askNode } from '@berth/bus';
import {
  hasIndex,
  routes,
  SECOND_MS,
  signalAnswer,
  type ListQuery,
  type RunView,
  type Signalled,
  type SignalRequest,
} from '@berth/contracts';
import { EventLog } from '@berth/event-log';
import { Controller, Inject } from '@nestjs/common';
import type { NatsConnection } from 'nats';
import { BUS } from '../connections';
import { Checked, Serves, type Call } from '../http/route';
import { JobFinder } from '../jobs/job-finder';
import { maySee } from '../members/sight';
import { record } from '../operator-events';
import { LIVE_STATUSES, notFound, ReadModels } from '../read-models';

const ANSWER_WITHIN_MS = 5 * SECOND_MS;

type Signal = Omit<SignalRequest, 'runId'>;
type Delivery = Signalled['runs'][number];

/** A signal is for a moment, so it goes straight to the node, at most once. The log only keeps who asked for it. */
@Controller()
export class SignalsController {
  constructor(
    @Inject(BUS) private readonly bus: NatsConnection,
    @Inject(EventLog) private readonly log: EventLog,
    @Inject(JobFinder) private readonly jobs: JobFinder,
    @Inject(ReadModels) private readonly models: ReadModels,
  ) {}

  @Serves(routes.signalJob)
  async job(@Checked() { params, body, actor, ownTeam }: Call<typeof routes.signalJob>): Promise<Signalled> {
    const job = await this.jobs.one(params.id, ownTeam);
    const { indexes, ...signal } = body;
    const runs = await this.liveRuns({ job: job.id });
    const wanted = runs.filter(({ index = 0 }) => indexes === undefined || hasIndex(indexes, index));
    return this.signal(wanted, signal, actor);
  }

  @Serves(routes.signalService)
  async service(@Checked() { params, body, actor, ownTeam }: Call<typeof routes.signalService>): Promise<Signalled> {
    const service = await this.models.get('services', params.id);
    if (!maySee(ownTeam, service)) throw notFound('services', params.id);
    const runs = await this.liveRuns({ workload: service.id, team: ownTeam });
    return this.signal(
      runs.filter(({ job }) => job === undefined),
      body,
      actor,
    );
  }

  @Serves(routes.signalRun)
  async run(@Checked() { params, body, actor, ownTeam }: Call<typeof routes.signalRun>): Promise<Signalled> {
    const run = await this.models.get('runs', params.id);
    if (!maySee(ownTeam, run)) throw notFound('runs', params.id);
    return this.signal(LIVE_STATUSES.includes(run.status) ? [run] : [], body, actor);
  }

  private async liveRuns(filters: Partial<ListQuery>): Promise<RunView[]> {
    const runs: RunView[] = [];
    for await (const page of this.models.liveRuns(filters)) runs.push(...page);
    return runs;
  }

  private async signal(runs: RunView[], signal: Signal, actor: string): Promise<Signalled> {
    if (runs.length === 0) return { position: (await this.log.head()).position, runs: [] };
    const type = 'berth.run.signal-requested' as const;
    const events = runs.map(({ id: runId, node, workload }) => ({ type, data: { runId, node, workload, ...signal } }));
    const { position } = await record(this.log, actor, events);

    const able = new Set<string>();
    for (const id of new Set(runs.map(({ node }) => node)))
      if ((await this.models.find('nodes', id))?.features?.includes('signal')) able.add(id);
    const deliver = async ({ id, node, index }: RunView): Promise<Delivery> => {
      const status = able.has(node) ? await this.send(node, { runId: id, ...signal }) : 'unsupported';
      return { id, node, index, status };
    };
    return { position, runs: await Promise.all(runs.map(deliver)) };
  }

  private async send(node: string, request: SignalRequest): Promise<Delivery['status']> {
    const reply = await askNode(this.bus, node, 'signal', request, ANSWER_WITHIN_MS);
    const { data: answer } = signalAnswer.safeParse(reply.status === 'answered' ? reply.answer : undefined);
    if (!answer) return 'nodeUnreachable';
    return answer.sent ? 'sent' : 'notRunning';
  }
}
