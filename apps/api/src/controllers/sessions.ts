import { askNode } from '@berth/bus';
import {
  closedSession,
  inputTaken,
  openedSession,
  routes,
  sessionLimits,
  sessionOutput,
  sessionRefusal,
  type ClosedSession,
  type Feature,
  type InputTaken,
  type OpenedSession,
  type RunView,
  type SessionOutput,
  type SessionRequest,
} from '@berth/contracts';
import { EventLog } from '@berth/event-log';
import { Controller, Inject } from '@nestjs/common';
import type { NatsConnection } from 'nats';
import type * as z from 'zod';
import { BUS } from '../connections';
import { ApiProblem } from '../http/problems';
import { Checked, Serves, type Call } from '../http/route';
import { maySee } from '../members/sight';
import { record } from '../operator-events';
import { PresentPlacement } from '../present-placement';
import { notFound, ReadModels } from '../read-models';

const ANSWER_WITHIN_MS = 2 * sessionLimits.waitMs;

/** What is typed and shown passes through to the run's node, and is kept nowhere on the way. */
@Controller()
export class SessionsController {
  constructor(
    @Inject(BUS) private readonly bus: NatsConnection,
    @Inject(EventLog) private readonly log: EventLog,
    @Inject(PresentPlacement) private readonly placement: PresentPlacement,
    @Inject(ReadModels) private readonly models: ReadModels,
  ) {}

  /** It is not logged, so it is only for whoever the log already names as the owner. */
  @Serves(routes.attach)
  async attach(@Checked() { params, body, actor, ownTeam }: Call<typeof routes.attach>): Promise<OpenedSession> {
    const run = await this.liveRun(params.id, ownTeam);
    if (run.owner !== actor) throw new ApiProblem('forbidden', `Only its owner may attach to ${run.id}. Try exec.`);
    await this.requireFeature(run, 'sessions');
    const request = { runId: run.id, terminal: body.terminal, dropAfterMs: body.dropAfter };
    return this.ask(run, { step: 'attach', ...request }, openedSession);
  }

  @Serves(routes.exec)
  async exec(@Checked() { params, body, actor, ownTeam, ownUser }: Call<typeof routes.exec>): Promise<OpenedSession> {
    const { command, input, terminal, dropAfter: dropAfterMs } = body;
    const run = await this.liveRun(params.id, ownTeam);
    await this.requireFeature(run, terminal ? 'terminal' : 'sessions');
    if (ownTeam !== undefined) await this.requireOpenToMembers(run);
    const { id: runId, node, workload } = run;
    // An argument may well be a password.
    const data = { runId, node, workload, program: command[0] ?? '', terminal: terminal && (true as const) };
    await record(this.log, actor, [{ type: 'berth.run.exec-requested', data }]);
    const member = ownTeam === undefined ? undefined : { user: ownUser };
    return this.ask(run, { step: 'exec', runId, command, input, terminal, dropAfterMs, member }, openedSession);
  }

  @Serves(routes.sessionInput)
  async write(@Checked() { params, body, ownTeam }: Call<typeof routes.sessionInput>): Promise<InputTaken> {
    const run = await this.run(params.id, ownTeam);
    return this.ask(run, { step: 'write', runId: run.id, session: params.session, ...body }, inputTaken);
  }

  @Serves(routes.sessionOutput)
  async read(@Checked() { params, query, ownTeam }: Call<typeof routes.sessionOutput>): Promise<SessionOutput> {
    const run = await this.run(params.id, ownTeam);
    return this.ask(run, { step: 'read', runId: run.id, session: params.session, ...query }, sessionOutput);
  }

  @Serves(routes.closeSession)
  async close(@Checked() { params, ownTeam }: Call<typeof routes.closeSession>): Promise<ClosedSession> {
    const run = await this.run(params.id, ownTeam);
    return this.ask(run, { step: 'close', runId: run.id, session: params.session }, closedSession);
  }

  private async run(id: string, ownTeam: string | undefined): Promise<RunView> {
    const run = await this.models.run(id);
    if (!maySee(ownTeam, run)) throw notFound('runs', id);
    return run;
  }

  private async liveRun(id: string, ownTeam: string | undefined): Promise<RunView> {
    const run = await this.run(id, ownTeam);
    if (run.finishedAt !== undefined) throw new ApiProblem('notRunning', `Run ${id} has ended (${run.status}).`);
    return run;
  }

  /** An operator's run for the team may be on an agent that the policy keeps members' own commands away from. */
  private async requireOpenToMembers({ id, node }: RunView): Promise<void> {
    if ((await this.models.find('nodes', node))?.features?.includes('runAsOwner')) return;
    if ((await this.placement.lend(({ state }) => state.policy.placement.members)) !== 'asOwner') return;
    const rule = "The policy keeps members' commands on agents with --run-as-owner";
    throw new ApiProblem('forbidden', `${rule}, and ${id} is on node ${node}, which is not one.`);
  }

  private async requireFeature({ id, node }: RunView, feature: Feature): Promise<void> {
    if ((await this.models.find('nodes', node))?.features?.includes(feature)) return;
    const lack = `Run ${id} is on node ${node}, whose agent lacks the feature ${feature}.`;
    throw new ApiProblem('invalidRequest', `${lack} It needs this release of Berth's own agent, and perl.`);
  }

  private async ask<Answer>(run: RunView, request: SessionRequest, expected: z.ZodType<Answer>): Promise<Answer> {
    const reply = await askNode(this.bus, run.node, 'session', request, ANSWER_WITHIN_MS);
    const body = reply.status === 'answered' ? reply.answer : undefined;
    const { data: answer } = expected.safeParse(body);
    if (answer) return answer;
    const { data: refusal } = sessionRefusal.safeParse(body);
    if (refusal) throw new ApiProblem(refusal.error, refusal.message);
    throw new ApiProblem('nodeUnreachable', `Run ${run.id} is on node ${run.node}, whose agent does not answer.`);
  }
}
