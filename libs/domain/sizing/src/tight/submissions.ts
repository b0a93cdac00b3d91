import {
  ranOutOfMemory,
  runKey,
  runTimes,
  type Decision,
  type JobInput,
  type Draft,
  type JobSize,
  type LogEvent,
  type ProfileView,
} from '@berth/contracts';
import { forgetWhere, FULL_BATCH, type View } from '@berth/decider';
import type { JobSizeReason } from '../reasons';
import type { Profile, SizingState } from '../state';
import { learnRun, newHistory, type TightHistory } from './history';
import { reasonFor, tightSize } from './size';

/* The live side of `tight`: it learns from the outcomes under a tight profile, and answers each submission there. */

const SHOWN_ANSWERS = 100;

/** A run that was killed needed more than it had, and nothing says how much. */
const ASSUMED_EXCESS = 1.25;

interface Submission extends JobInput {
  workload: string;
  profile: string;
}

export interface TightState {
  history: TightHistory;
  /** By the submission's id. */
  unanswered: Map<string, Submission>;
  /** Each profile's latest answers, for its view. */
  answers: Map<string, { sizes: number[]; latest: JobSize }>;
}

export function newTightState(): TightState {
  return { history: newHistory(), unanswered: new Map(), answers: new Map() };
}

function tightProfile({ profiles }: SizingState, name: string | undefined): Profile | undefined {
  const profile = name === undefined ? undefined : profiles.get(name);
  return profile?.applied.sizing.policy === 'tight' ? profile : undefined;
}

function isAnswering(state: SizingState, name: string): boolean {
  return (tightProfile(state, name)?.applied.sizing.mode ?? 'off') !== 'off';
}

/** The key of a workload's history under one profile. It is unambiguous, since a profile's name has no space. */
function jobKey(profile: string, workload: string): string {
  return `${profile} ${workload}`;
}

/**
 * The peak to learn from an outcome, or 0 for none. A failed run may have stopped short of its peak, and one that was
 * killed below the profile's cap is retried with more memory, which will show the real peak.
 */
function shownPeakBytes({ data }: LogEvent<'berth.run.finished'>, limitBytes: number, capBytes: number): number {
  if (data.result === 'succeeded') return data.memoryPeakBytes ?? 0;
  return ranOutOfMemory(data) && limitBytes >= capBytes ? ASSUMED_EXCESS * limitBytes : 0;
}

function learnOutcome(state: SizingState, event: LogEvent<'berth.run.finished'>): void {
  const { data, node } = event;
  const assigned = state.openRuns.get(runKey(node, data.runId));
  const profile = tightProfile(state, assigned?.profile ?? data.profile);
  if (!profile || assigned?.day) return;
  const capBytes = profile.size.memoryBytes;
  const limitBytes = data.limits?.memoryBytes || (assigned?.limits.memoryBytes ?? capBytes);
  const { startedAtMs, finishedAtMs } = runTimes(event);
  learnRun(state.tight.history, jobKey(profile.applied.name, assigned?.workload ?? data.workload), {
    inputBytes: data.inputBytes ?? assigned?.inputBytes,
    inputKey: data.inputKey ?? assigned?.inputKey,
    peakBytes: shownPeakBytes(event, limitBytes, capBytes),
    runtimeMs: finishedAtMs - startedAtMs,
  });
}

/** Call it once the event has been folded into the profiles, and while its run is still open. */
export function evolveTight(state: SizingState, event: LogEvent): void {
  const { unanswered, answers } = state.tight;
  switch (event.type) {
    case 'berth.job.submitted': {
      const { id, name: workload, template, inputBytes, inputKey } = event.data;
      const profile = 'profile' in template.size ? template.size.profile : undefined;
      if (profile && isAnswering(state, profile)) unanswered.set(id, { workload, profile, inputBytes, inputKey });
      break;
    }
    case 'berth.job.sized': {
      const { job, profile, memoryBytes } = event.data;
      unanswered.delete(job);
      if (!isAnswering(state, profile)) break;
      const sizes = [...(answers.get(profile)?.sizes ?? []), memoryBytes].slice(-SHOWN_ANSWERS);
      answers.set(profile, { sizes, latest: event.data });
      break;
    }
    case 'berth.job.finished':
      unanswered.delete(event.data.job);
      break;
    case 'berth.run.finished':
      learnOutcome(state, event);
      break;
    case 'berth.profile.applied':
    case 'berth.profile.deleted': {
      const { name } = event.data;
      if (isAnswering(state, name)) break;
      forgetWhere(unanswered, ({ profile }) => profile === name);
      answers.delete(name);
      break;
    }
  }
}

function answer(
  history: View<TightHistory>,
  { applied, size }: View<Profile>,
  job: string,
  submission: Submission,
): Draft<'berth.job.sized'>['data'] {
  const { workload, profile } = submission;
  const { mode, minMemoryBytes = 0, maxMemoryBytes = Number.MAX_SAFE_INTEGER } = applied.sizing;
  const bounded = (bytes: number): number => Math.min(Math.max(bytes, minMemoryBytes), maxMemoryBytes);
  const capBytes = size.memoryBytes;
  const learned = tightSize(history, jobKey(profile, workload), { ...submission, capBytes });
  const memoryBytes = bounded(learned?.memoryBytes ?? capBytes);
  const retryBytes = learned && learned.retryMemoryBytes > memoryBytes ? learned.retryMemoryBytes : 2 * memoryBytes;
  const reason: JobSizeReason = learned
    ? reasonFor(learned)
    : {
        code: 'noHistory',
        message: `No run of ${workload} has been measured yet, so it starts from the profile’s cap.`,
      };
  return {
    job,
    workload,
    profile,
    memoryBytes,
    retryMemoryBytes: bounded(retryBytes),
    advisory: mode !== 'auto',
    reason,
  };
}

export function decideTight(state: View<SizingState>): Decision[] {
  const decisions: Decision[] = [];
  for (const [job, submission] of state.tight.unanswered) {
    if (decisions.length >= FULL_BATCH) break;
    const profile = state.profiles.get(submission.profile);
    if (profile)
      decisions.push({ type: 'berth.job.sized', data: answer(state.tight.history, profile, job, submission) });
  }
  return decisions;
}

export function sizedView({ tight }: SizingState, { applied, size }: Profile): ProfileView['sized'] {
  const answers = tight.answers.get(applied.name);
  if (!answers) return undefined;
  const { sizes } = answers;
  const { job, workload, memoryBytes, reason } = answers.latest;
  return {
    submissions: sizes.length,
    smallestBytes: Math.min(...sizes),
    largestBytes: Math.max(...sizes),
    freesBytes: Math.round(size.memoryBytes - sizes.reduce((sum, bytes) => sum + bytes) / sizes.length),
    latest: { job, workload, memoryBytes, reason },
  };
}
