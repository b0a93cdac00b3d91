import {
  formatBytes,
  ranOutOfMemory,
  sizeAfterKill,
  type JobSize,
  type LogEvent,
  type Reason,
  type Resources,
} from '@berth/contracts';
import { dropFromAgenda } from '@berth/decider';
import { noteWorkload, remindWorkload } from './attention';
import type { Pass } from './pass';
import { leaveQueue } from './queue';
import { largestMemoryBytes } from './search/holders';
import type { Request } from './search/request';
import {
  workloadKey,
  type Job,
  type Moment,
  type Profile,
  type Run,
  type State,
  type Task,
  type Workload,
} from './state';
import { profileOf } from './workloads';

/* A job under a `tight` profile takes its memory from sizing's answer to its submission, when that comes in time. */

const SIZE = 'size';

/** The workload's profile, while that lets sizing choose each job's memory. */
function tightProfileOf(state: State, workload: Workload): Profile | undefined {
  const name = workload.kind === 'job' ? profileOf(workload.spec.template) : undefined;
  const profile = name === undefined ? undefined : state.profiles.get(name);
  return profile?.applied.sizing.policy === 'tight' && profile.applied.sizing.mode === 'auto' ? profile : undefined;
}

function sizingOf(state: State, workload: Workload): { profile: Profile; byMs: number; answer?: JobSize } | undefined {
  if (workload.kind !== 'job' || !workload.sizing) return undefined;
  const profile = tightProfileOf(state, workload);
  return profile && { profile, ...workload.sizing };
}

export function expectSize(state: State, job: Job, moment: Moment): void {
  if (!tightProfileOf(state, job)) return;
  job.sizing = { byMs: moment.timeMs + state.policy.placement.sizeWithinMs };
  remindWorkload(state, job.key, SIZE, job.sizing.byMs, moment);
}

/** A late answer still serves the tasks that have yet to start. */
export function evolveSized(state: State, event: LogEvent<'berth.job.sized'>): void {
  const job = state.workloads.get(workloadKey(event.data));
  if (job?.kind !== 'job' || !job.sizing || job.sizing.answer || job.ended) return;
  job.sizing.answer = event.data;
  // It stood in line with the jobs that want the whole cap.
  leaveQueue(state, job, event);
  dropFromAgenda(state.agendas.workloads, `${job.key} ${SIZE}`);
  noteWorkload(state, job.key, event);
}

/** Waiting for the answer is no shortage, so the job does not queue for it. */
export function awaitsSize({ state, nowMs }: Pass, job: Job): boolean {
  const sizing = sizingOf(state, job);
  return sizing !== undefined && !sizing.answer && nowMs < sizing.byMs;
}

/** A first attempt's memory, within the profile's bounds and the largest node that could take the run. */
export function tightBytes({ state, fleet }: Pass, workload: Workload, request: Request): number | undefined {
  const sizing = sizingOf(state, workload);
  if (!sizing) return undefined;
  const { minMemoryBytes = 0, maxMemoryBytes = Infinity } = sizing.profile.applied.sizing;
  const { memoryBytes } = sizing.answer ?? sizing.profile.size;
  const wantedBytes = Math.min(Math.max(memoryBytes, minMemoryBytes), maxMemoryBytes);
  const least = { ...request, limits: { ...request.limits, memoryBytes: minMemoryBytes } };
  const largestBytes = largestMemoryBytes(fleet, least, wantedBytes);
  // No more than the least means that no node could take it, and then it waits at its own size.
  return largestBytes > minMemoryBytes ? largestBytes : wantedBytes;
}

/** What a task wants after a kill. Without an answer, that is twice as much. */
export function grownBytes(state: State, workload: Workload, killedAtBytes: number): number {
  const sizing = sizingOf(state, workload);
  if (!sizing?.answer || killedAtBytes === 0) return 2 * killedAtBytes;
  return sizeAfterKill(killedAtBytes, sizing.answer.retryMemoryBytes, sizing.profile.size.memoryBytes);
}

/**
 * A kill below the profile's cap is a bet that Berth lost, and uses none of the job's retries. A second kill at the
 * same size does, since the task has nowhere to grow.
 */
export function wasSizedTooTightly(state: State, job: Job, task: Task, run: Run): boolean {
  const capBytes = run.profile === undefined ? 0 : (state.profiles.get(run.profile)?.size.memoryBytes ?? 0);
  const { memoryBytes } = run.limits;
  const grew = memoryBytes > (task.killedAtBytes ?? 0);
  return job.sizing?.answer !== undefined && ranOutOfMemory(run.outcome) && grew && memoryBytes < capBytes;
}

function sourceOf(answer: JobSize | undefined, killedAtBytes: number | undefined): [code: string, why: string] {
  if (killedAtBytes) return ['retry', `after a kill at ${formatBytes(killedAtBytes)}.`];
  if (!answer) return ['cap', 'from its profile’s cap, since sizing did not answer in time.'];
  return ['sizing', `from sizing’s answer of ${formatBytes(answer.memoryBytes)}. ${answer.reason.message}`];
}

/** Adds to an assign's reason where its memory came from. */
export function describeSizing(
  state: State,
  workload: Workload,
  { killedAtBytes }: Pick<Task, 'killedAtBytes'>,
  { memoryBytes }: Resources,
  reason: Reason,
): Reason {
  const sizing = sizingOf(state, workload);
  if (!sizing) return reason;
  const [sizedBy, why] = sourceOf(sizing.answer, killedAtBytes);
  return { ...reason, message: `${reason.message} It gets ${formatBytes(memoryBytes)}, ${why}`, sizedBy };
}
