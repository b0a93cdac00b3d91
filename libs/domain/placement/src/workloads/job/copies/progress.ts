import { familyOf, type Policy as Settings, type RedundancyMode, type RedundancyPolicyName } from '@berth/contracts';
import type { View } from '@berth/decider';
import {
  all,
  auto,
  Law,
  learned,
  newTally,
  none,
  relaunch,
  shippedNetwork,
  small,
  speculate,
  type Attempt,
  type Policy,
  type RunningJob,
} from '@berth/redundancy';
import { runsOf, type Run } from '../../../runs/run';
import type { StateView } from '../../../state';
import { hasWaitingTasks, type Job } from '../job';

/** Copies shorten the end of a job. Before that, room is better spent on tasks, and a review would be slow. */
const MAX_MISSING = 100;
/** So many failed extras suggest that the work is at fault, and more would fail too. */
const MAX_FAILED_EXTRAS = 3;
/** Fewer runs than this say too little of what is typical. */
const MIN_HISTORY_RUNS = 5;
/** Each review is an event, so they are spaced by this, and by a share of the time that they have gone on for. */
const MIN_REVIEW_GAP_MS = 100;
const MIN_REVIEW_GAP_SHARE = 0.05;

const NO_LAW = new Law(newTally());

export interface LiveAttempt extends Attempt {
  run: View<Run>;
}

/** A job as its redundancy policy sees it. */
export interface Progress {
  name: RedundancyPolicyName;
  policy: Policy;
  job: RunningJob<LiveAttempt>;
  /** Absent while the workload has no history. */
  typicalMs: number | undefined;
}

/** A median, and so not thrown by the stragglers themselves. */
export function typicalMsOf({ copies }: StateView, family: string): number | undefined {
  const durations = copies.durations.get(family);
  if (!durations?.hasEnded || durations.tally.runs < MIN_HISTORY_RUNS) return undefined;
  return new Law(durations.tally).outlasted(0.5);
}

function policyOf(name: RedundancyPolicyName, settings: View<Settings['redundancy']>, mode: RedundancyMode): Policy {
  switch (name) {
    case 'none':
      return none;
    case 'all':
      return all({ extras: settings.extras });
    case 'small':
      return small(settings.thresholdMs);
    case 'relaunch':
      return relaunch(settings.delay);
    case 'speculate':
      return speculate;
    case 'learned':
      return learned(settings.network ?? shippedNetwork({ mode, law: 'pareto', load: 0.7 }));
    case 'auto':
      return auto;
  }
}

export function missingOf({ spec, succeeded, tasks }: View<Job>): number {
  return spec.redundancy === 'coded' ? spec.tasks - succeeded : tasks.size;
}

/** The runs that may yet give a result, oldest first. */
function liveRunsOf(state: StateView, job: View<Job>): View<Run>[] {
  return runsOf(state, job.runs).filter((run) => !run.stop && run.requeuedBy === undefined && job.tasks.has(run.index));
}

/** Undefined unless the job could use an extra: all that it needs is running, and it is near its end. */
export function progressOf(state: StateView, job: View<Job>): Progress | undefined {
  const { spec, copies } = job;
  const settings = state.policy.redundancy;
  const missing = missingOf(job);
  if (!copies || !spec.redundancy || settings.policy === 'none' || copies.failed >= MAX_FAILED_EXTRAS) return undefined;
  if (job.ended || job.deleted || job.heldBack || hasWaitingTasks(job)) return undefined;
  if (missing <= 0 || missing > MAX_MISSING) return undefined;
  const runs = liveRunsOf(state, job);
  if (runs.length < missing) return undefined;

  const typicalMs = typicalMsOf(state, familyOf(job.spec));
  const tally = state.copies.durations.get(familyOf(job.spec))?.tally;
  // With no history, a task can be judged only against its siblings.
  const name = typicalMs === undefined && settings.policy !== 'all' ? 'speculate' : settings.policy;
  const lifetime = typicalMs ?? 1;
  const startedAt = runs[0]?.assignedAtMs ?? job.submittedAtMs;
  return {
    name,
    typicalMs,
    policy: policyOf(name, settings, spec.redundancy),
    job: {
      mode: spec.redundancy,
      results: spec.tasks,
      missing,
      lifetime,
      startedAt,
      usualLifetime: state.copies.usualLifetimeMs ?? lifetime,
      law: tally && typicalMs ? new Law(tally, typicalMs) : NO_LAW,
      reviewedAt: copies.reviews?.lastAtMs ?? startedAt,
      durations: copies.durationsMs,
      running: runs.map((run) => {
        return {
          run,
          index: run.index,
          startedAt: run.assignedAtMs,
          repeated: run.attempt > 1 || !!run.extra || !!run.covered,
        };
      }),
    },
  };
}

/** The first review, at which the extras of a job's start are chosen, is due at once. `Infinity` means none is. */
export function reviewDueAtMs({ copies }: View<Job>, { name, policy, job }: Progress): number {
  const dueAtMs = Math.ceil(policy.later?.dueAt(job) ?? Infinity);
  if (!copies?.reviews) {
    const startsWithExtras = name !== 'speculate' && name !== 'relaunch';
    return startsWithExtras ? job.startedAt : Math.max(dueAtMs, job.startedAt + MIN_REVIEW_GAP_MS);
  }
  const { firstAtMs, lastAtMs } = copies.reviews;
  return Math.max(
    dueAtMs,
    lastAtMs + Math.ceil(Math.max(MIN_REVIEW_GAP_MS, MIN_REVIEW_GAP_SHARE * (lastAtMs - firstAtMs))),
  );
}
