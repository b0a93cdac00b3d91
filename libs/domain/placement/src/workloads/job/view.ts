import {
  addIndexes,
  attachmentsOf,
  familyNameOf,
  formatIndexes,
  formatTime,
  indexSetOf,
  limits,
  LISTED_MS,
  noIndexes,
  teamOf,
  usesAttachments,
  type DataOf,
  type JobView,
  type LogEvent,
  type ReadonlyIndexSet,
  type TaskIndexes,
} from '@berth/contracts';
import type { Touched } from '@berth/decider';
import { timeOf } from '../../queries/listing';
import type { State } from '../../state';
import type { OutlookOf } from '../kind';
import { workloadKey, type WorkloadRef } from '../workload';
import { asJob, hasWaitingTasks, type Job } from './job';
import { tallyView } from './tally';
import { cancelledTasksOf } from './tasks';

/** A job's item as it is right after its submission. */
export function submittedView({ id, ...spec }: DataOf<'berth.job.submitted'>, number: number, timeMs: number): JobView {
  const { name, owner, tasks, indexes, priority, retries, maxRunning, gang, preemptible, redundancy } = spec;
  const { launch, ...template } = spec.template;
  const { timeoutMs, workdir, output } = launch;
  return {
    id,
    number,
    name,
    team: teamOf(spec),
    owner,
    family: familyNameOf(spec),
    status: 'pending',
    tasks,
    indexes,
    running: 0,
    succeeded: 0,
    failed: 0,
    taskIndexes: { unstarted: indexes ?? (tasks > 1 ? `0-${tasks - 1}` : '0') },
    held: spec.hold,
    asked: { ...template, timeoutMs, workdir, output, retries, maxRunning, gang, preemptible, redundancy },
    priority,
    profile: 'profile' in template.size ? template.size.profile : undefined,
    after: spec.after,
    serial: spec.serial,
    annotations: spec.annotations,
    schedule: spec.schedule,
    retryOf: spec.retryOf,
    attachments: usesAttachments(launch) ? attachmentsOf(launch) : undefined,
    submittedAt: formatTime(timeMs),
  };
}

function textOf(set: ReadonlyIndexSet | undefined): string | undefined {
  return set?.size ? formatIndexes(set) : undefined;
}

function taskIndexesOf(job: Job): TaskIndexes {
  const { together, failures, pairs } = job;
  const cancelled = job.cancellations?.map(({ indexes, ...rest }) => ({ indexes: formatIndexes(indexes), ...rest }));
  if (together) {
    const waiting = hasWaitingTasks(job) ? textOf(job.indexes) : undefined;
    return together.attempts === 0 ? { unstarted: waiting, cancelled } : { retrying: waiting };
  }
  const unstarted = pairs ? noIndexes() : job.fresh;
  if (pairs) for (const set of [job.fresh, pairs.waiting]) addIndexes(unstarted, set);
  return {
    unstarted: textOf(unstarted),
    retrying: job.retries.size > 0 ? textOf(indexSetOf(job.retries)) : undefined,
    failed: failures && failures.ranges.length <= limits.indexRanges ? textOf(failures) : undefined,
    cancelled,
  };
}

function jobView(job: Job, outlook: ReturnType<OutlookOf> | undefined): JobView {
  const { succeeded, failed, ended, copies } = job;
  // What holds it back is known before any pass has said so.
  const wait = (hasWaitingTasks(job) ? job.heldBack : undefined) ?? job.waiting?.reason;
  return Object.assign(submittedView({ id: job.id, ...job.spec }, job.position, job.submittedAtMs), {
    status: ended?.result ?? (job.runs.size > 0 ? 'running' : wait ? 'waiting' : 'pending'),
    running: ended ? 0 : job.runs.size,
    succeeded,
    failed,
    cancelled: cancelledTasksOf(job) || undefined,
    taskIndexes: taskIndexesOf(job),
    ...(job.tally && tallyView(job.tally)),
    held: job.held && !ended ? true : undefined,
    cancelledBy: job.cancelledBy,
    copies: copies && { started: copies.started, won: copies.won, runTimeMs: copies.runTimeMs },
    startAt: timeOf(job.startAtMs),
    startedAt: timeOf(job.startedAtMs),
    expectedStartAt: outlook?.expectedStartAt,
    ahead: outlook?.ahead,
    finishedAt: timeOf(ended?.atMs),
    reason: ended?.reason ?? wait,
  } satisfies Partial<JobView>);
}

export function touchJob(state: State, ref: WorkloadRef, touched: Touched[], outlookOf: OutlookOf): void {
  const job = asJob(state.workloads.get(workloadKey(ref)));
  if (!job) return;
  const view = (): JobView => jobView(job, job.waiting && job.runs.size === 0 ? outlookOf(state, job) : undefined);
  touched.push({ model: 'jobs', key: job.id, view, expiresAtMs: job.ended && job.ended.atMs + LISTED_MS });
}

export function jobChangedBy({ type, data }: LogEvent): WorkloadRef | undefined {
  switch (type) {
    case 'berth.job.submitted':
      return { workload: data.name, job: data.id };
    case 'berth.job.held':
    case 'berth.job.released':
    case 'berth.job.tasks-cancelled':
    case 'berth.job.finished':
      return data;
    default:
      return undefined;
  }
}
