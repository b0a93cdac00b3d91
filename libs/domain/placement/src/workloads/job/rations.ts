import { pow, remember, type View } from '@berth/decider';
import { extendsStreak, MAX_STREAKS, takeSuccess, usualStreak } from '../../fleet/streaks';
import { endingOf } from '../../runs/ending';
import { openRunsOn, type Run } from '../../runs/run';
import type { State, StateView } from '../../state';
import type { Job, JobStreak } from './job';

/*
 * A node on which a job keeps failing gets only a few of its tasks, while the rest are tried elsewhere. No other job
 * is held back by this.
 */

/** One failure is too common to act on. */
const RATION_AFTER = 2;
/** A node gets one more try once so many tasks have ended elsewhere, and then after eight times as many each time. */
const FIRST_TRIAL_AFTER = 4;
const TRIAL_GROWTH = 8;

const tasksEnded = ({ succeeded, failed }: View<Job>): number => succeeded + failed;

function isCurrent({ nodes }: StateView, node: string, { position }: View<JobStreak>): boolean {
  return position > (nodes.get(node)?.forgivenAt ?? 0);
}

/** What the node has failed of other jobs counts too, or each new job would give a broken node a fresh allowance. */
function failuresLeft({ policy, streaks }: StateView, node: string, { failures }: View<JobStreak>): number {
  return policy.reputation.quarantineAfter - Math.max(failures, streaks.get(node)?.failures ?? 0);
}

export function noteEnding(state: State, job: Job, run: Run): void {
  const known = job.streaks?.get(run.node);
  if (known && endingOf(run) === 'succeeded' && takeSuccess(known, run) === 'ended') job.streaks?.delete(run.node);
  if (!extendsStreak(state, run)) return;
  job.streaks ??= new Map();
  const before = known && isCurrent(state, run.node, known) ? known : undefined;
  const isTrial = before !== undefined && tasksEnded(job) >= trialDueAt(before);
  const streak = {
    failures: (before?.failures ?? 0) + 1,
    trials: (before?.trials ?? 0) + Number(isTrial && failuresLeft(state, run.node, before) <= 0),
    tasksEnded: tasksEnded(job),
    firstPosition: before?.firstPosition ?? run.position,
    position: run.position,
  };
  remember(job.streaks, run.node, streak, MAX_STREAKS);
}

function trialDueAt(streak: View<JobStreak>): number {
  return streak.tasksEnded + FIRST_TRIAL_AFTER * pow(TRIAL_GROWTH, streak.trials);
}

export function mayBeRationed({ streaks }: View<Job>): boolean {
  return streaks !== undefined && [...streaks.values()].some(({ failures }) => failures >= RATION_AFTER);
}

/** By node: how many more runs of the job it may get. With those that it has, they could just complete a quarantine. */
export function rationsOf(state: StateView, job: View<Job>): Map<string, number> | undefined {
  if (!mayBeRationed(job)) return undefined;
  const streaks = [...(job.streaks ?? [])].filter(([node, streak]) => isCurrent(state, node, streak));
  const usual = usualStreak(
    state,
    streaks.map(([, { failures }]) => failures),
  );
  const rations = new Map<string, number>();
  for (const [node, streak] of streaks.filter(([, { failures }]) => failures >= RATION_AFTER + usual)) {
    const isTrialDue = tasksEnded(job) >= trialDueAt(streak);
    const allowed = Math.max(failuresLeft(state, node, streak), Number(isTrialDue));
    const open = openRunsOn(state, node).filter((run) => run.workloadKey === job.key);
    rations.set(node, allowed - open.length);
  }
  return rations;
}
