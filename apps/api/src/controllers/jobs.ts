import { randomUUID } from 'node:crypto';
import {
  formatIndexes,
  indexesOfJob,
  limits,
  plainTeam,
  routes,
  type IndexSet,
  type JobAccepted,
  type Retried,
  type TaskPage,
} from '@berth/contracts';
import { EventLog, type Database } from '@berth/event-log';
import { Controller, Headers, Inject } from '@nestjs/common';
import { DATABASE } from '../connections';
import { ApiProblem } from '../http/problems';
import { Checked, Serves, type Call } from '../http/route';
import { JobFinder, type Job } from '../jobs/job-finder';
import { requireUnfinished, tasksAmong } from '../jobs/requests';
import { jobId, scopedKey } from '../jobs/submission';
import { failedTasksOf, readTasks, wholeOf } from '../jobs/tasks';
import { asAppliedAgainBy } from '../members/unix-user';
import { record, type OperatorEvent } from '../operator-events';
import { profilesStay } from '../profile-use';
import { ReadModels } from '../read-models';
import { sha256 } from '../sha256';

/** Holding, releasing and requeueing do not wait for the lists: a run may be asking in its last seconds. */
@Controller()
export class JobsController {
  constructor(
    @Inject(DATABASE) private readonly database: Database,
    @Inject(EventLog) private readonly log: EventLog,
    @Inject(ReadModels) private readonly models: ReadModels,
    @Inject(JobFinder) private readonly jobs: JobFinder,
  ) {}

  @Serves(routes.tasks)
  async tasks(@Checked() { params, query, ownTeam }: Call<typeof routes.tasks>): Promise<TaskPage> {
    const { position, head } = await (query.from === undefined
      ? this.models.catchUp('jobs')
      : this.models.progress('jobs'));
    return { ...(await readTasks(this.database, await this.jobs.one(params.id, ownTeam), query)), position, head };
  }

  @Serves(routes.holdJob)
  hold(@Checked() call: Call<typeof routes.holdJob>): Promise<JobAccepted> {
    return this.setHold('berth.job.held', call);
  }

  @Serves(routes.releaseJob)
  release(@Checked() call: Call<typeof routes.releaseJob>): Promise<JobAccepted> {
    return this.setHold('berth.job.released', call);
  }

  @Serves(routes.requeueJob)
  async requeue(@Checked() { params, body, actor, ownTeam }: Call<typeof routes.requeueJob>): Promise<JobAccepted> {
    const job = await this.jobs.one(params.id, ownTeam);
    requireUnfinished(job, ` \`berth retry ${job.id}\` runs its failed tasks again.`);
    const indexes = body.indexes && formatIndexes(tasksAmong(job, body.indexes));
    return this.ask(job, actor, { type: 'berth.job.requeued', data: { ...about(job, actor), indexes } });
  }

  /** The new job is the old one's submission again, for the same owner, without what made that one wait. */
  @Serves(routes.retryJob)
  async retry(
    @Checked() { params, body, actor, ownTeam, ownUser }: Call<typeof routes.retryJob>,
    @Headers('idempotency-key') idempotencyKey?: string,
  ): Promise<Retried> {
    await this.models.catchUp('jobs');
    const job = await this.jobs.one(params.id, ownTeam);
    if (ownTeam !== undefined) await this.requireRights(job, actor, ownTeam);
    const [submission] = await this.log.at([job.number]);
    if (submission?.type !== 'berth.job.submitted')
      throw new ApiProblem('notFound', `The log no longer has the submission of job ${job.id}. Submit it again.`);
    if (submission.data.template.launch.interactive)
      throw new ApiProblem('inUse', `Job ${job.id} is interactive, and its input cannot be given again. Run it anew.`);
    const spec = job.owner === actor ? asAppliedAgainBy(submission.data, { actor, ownTeam, ownUser }) : submission.data;
    const some = await this.tasksToRetry({ ...job, asked: { ...spec.template, ...spec } }, body.indexes);

    const key = idempotencyKey === undefined ? undefined : scopedKey(actor, idempotencyKey);
    const [id, tasks, indexes] = [jobId(spec.name, key ?? randomUUID()), some.size, formatIndexes(some)];
    const unconditional = { after: undefined, hold: undefined, startAt: undefined, startAfterMs: undefined };
    const retryOf = { job: job.id, tasks: spec.retryOf?.tasks ?? spec.tasks };
    // With indexes, a plain job would come back as an array of one.
    const which = tasks === spec.tasks ? spec.indexes : indexes;
    const data = { ...spec, ...unconditional, schedule: undefined, id, tasks, indexes: which, retryOf };
    const events = [{ type: 'berth.job.submitted', data } as const];
    const request = key === undefined ? undefined : { key, fingerprint: sha256(`retry ${job.id} ${indexes}`) };
    const precondition = await profilesStay(this.log, events);
    const { position } = await record(this.log, actor, events, { request, precondition });
    return { position, id, number: position, retryOf: job.id, tasks, indexes };
  }

  private async tasksToRetry(job: Job, named: IndexSet | undefined): Promise<IndexSet> {
    if (named) return tasksAmong(job, named);
    if (job.failed === 0) {
      const hint = 'To run others again, give their indexes.';
      throw new ApiProblem('inUse', `No task of job ${job.id} has failed${job.finishedAt ? '' : ' so far'}. ${hint}`);
    }
    const whole = wholeOf(job);
    if (whole && job.finishedAt === undefined)
      throw new ApiProblem('inUse', `Job ${job.id} is ${whole}, which is only retried as a whole. Wait for it to end.`);
    const failed = whole ? indexesOfJob(job) : await failedTasksOf(this.database, job);
    if (failed.size === 0)
      throw new ApiProblem('inUse', `The failed runs of job ${job.id} are no longer listed. Give their indexes.`);
    if (failed.ranges.length > limits.indexRanges) {
      const problem = `The failed tasks of job ${job.id} make more than the limit of ${limits.indexRanges} ranges.`;
      throw new ApiProblem('tooLarge', `${problem} Retry them in parts, by their indexes.`);
    }
    return failed;
  }

  /** A retry runs in its owner's name and with their variables, and may have no priority that a member could not ask for. */
  private async requireRights({ id, owner, priority }: Job, actor: string, team: string): Promise<void> {
    if (owner !== actor)
      throw new ApiProblem('forbidden', `Only the owner of job ${id}, or an operator, may retry it.`);
    const { maxPriority } = (await this.models.latest('teams', [team])).found.get(team) ?? plainTeam(team);
    if (priority > maxPriority)
      throw new ApiProblem(
        'forbidden',
        `Job ${id} has a priority above ${maxPriority}, the maxPriority of team ${team}.`,
      );
  }

  private async setHold(
    type: 'berth.job.held' | 'berth.job.released',
    { params, actor, ownTeam }: Call<typeof routes.holdJob>,
  ): Promise<JobAccepted> {
    const job = await this.jobs.one(params.id, ownTeam);
    requireUnfinished(job);
    return this.ask(job, actor, { type, data: about(job, actor) });
  }

  private async ask({ id, number }: Job, actor: string, event: OperatorEvent): Promise<JobAccepted> {
    return { ...(await record(this.log, actor, [event])), id, number };
  }
}

function about({ id, name }: Job, by: string): { job: string; workload: string; by: string } {
  return { job: id, workload: name, by };
}
