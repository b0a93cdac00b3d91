import { DAY_MS, SECOND_MS, type LogEvent } from '@berth/contracts';
import { noteChange, remind, type View } from '@berth/decider';
import { floorsAfterLowerings } from './lowering';
import { classify, demand, type Run } from './run';
import type { Floor, Profile, ReportedRun, SizingState } from './state';
import { currentRuns, RUN_LIFE_MS, windowsOf } from './window';

const CHANGE_LIFE_MS = 60 * DAY_MS;

/**
 * A profile is cut back to `KEPT_RUNS` on reaching `MAX_RUNS`, so that the sorting is not repeated for each outcome.
 */
const MAX_RUNS = 6000;
const KEPT_RUNS = 5000;
const KEPT_MET_RUNS = 100;

const MAX_UNCLAIMED_RUNS = 20_000;
const KEPT_UNCLAIMED_RUNS = 18_000;

/** With more runs than this, it costs too much to look at a profile after each run that meets its cap. */
const CHEAP_LOOK_RUNS = 100;
const PROMPT_LOOK_EVERY_MS = SECOND_MS;

/**
 * Keeps the list short: each floor's end is rounded up to a whole day, and one that a higher floor outlasts is dropped.
 */
function mergeFloors(floors: Floor[], nowMs: number): Floor[] {
  const merged: Floor[] = [];
  for (const { memoryBytes, untilMs } of floors.toSorted((a, b) => b.memoryBytes - a.memoryBytes)) {
    const outlasts = untilMs >= nowMs && untilMs > (merged.at(-1)?.untilMs ?? 0);
    if (outlasts) merged.push({ memoryBytes, untilMs: Math.ceil(untilMs / DAY_MS) * DAY_MS });
  }
  return merged;
}

/** Drops the runs that matter least. What they demanded stays as a floor, so forgetting never lowers a cap. */
function trimRuns(profile: Profile, nowMs: number): void {
  const runs = currentRuns(profile.runs, nowMs);
  const windowed = new Set(windowsOf(runs).flat());
  const newestFirst = runs.toReversed();
  const byWorth = new Set([
    ...newestFirst.filter((run) => classify(run) === 'met').slice(0, KEPT_MET_RUNS),
    ...newestFirst.filter((run) => windowed.has(run)),
    ...newestFirst,
  ]);
  const dropped = new Set([...byWorth].slice(KEPT_RUNS));

  const floors = [...profile.floors, ...floorsAfterLowerings(profile.changes, runs)];
  for (const run of dropped) {
    profile.completeSinceMs = Math.max(profile.completeSinceMs, run.finishedAtMs);
    if (windowed.has(run)) floors.push({ memoryBytes: demand(run) ?? 0, untilMs: run.queuedAtMs + RUN_LIFE_MS });
  }
  profile.floors = mergeFloors(floors, nowMs);
  profile.runs = runs.filter((run) => !dropped.has(run));
}

function addRun(profile: Profile, reported: ReportedRun, nowMs: number): Run {
  const { capBytes = profile.size.memoryBytes, cpuMillis = profile.size.cpuMillis } = reported;
  const run = { ...reported, capBytes, cpuMillis };
  if (profile.runs.push(run) >= MAX_RUNS) trimRuns(profile, nowMs);
  return run;
}

/** Puts a profile on the agenda when a run has met its cap: at once or, if it has many runs, at most once a second. */
function promptLook({ agenda }: SizingState, profile: Profile, event: LogEvent): void {
  const { name } = profile.applied;
  if (profile.runs.length > CHEAP_LOOK_RUNS && event.timeMs < profile.promptedUntilMs) {
    remind(agenda, name, profile.promptedUntilMs, event);
  } else {
    noteChange(agenda, name, event);
    profile.promptedUntilMs = event.timeMs + PROMPT_LOOK_EVERY_MS;
  }
}

/**
 * Keeps a run whose profile has not been applied yet. When there are too many, the least recently used names go first.
 */
function keepUnclaimed({ unclaimed }: SizingState, name: string, run: ReportedRun): void {
  const runs = unclaimed.runs.get(name) ?? [];
  runs.push(run);
  unclaimed.runs.delete(name);
  unclaimed.runs.set(name, runs);
  if (++unclaimed.count <= MAX_UNCLAIMED_RUNS) return;
  for (const [oldestName, oldest] of unclaimed.runs) {
    unclaimed.count -= oldest.splice(0, unclaimed.count - KEPT_UNCLAIMED_RUNS).length;
    if (oldest.length > 0) break;
    unclaimed.runs.delete(oldestName);
  }
}

export function recordRun(state: SizingState, name: string, reported: ReportedRun, event: LogEvent): void {
  const profile = state.profiles.get(name);
  if (!profile) keepUnclaimed(state, name, reported);
  else if (classify(addRun(profile, reported, event.timeMs)) === 'met') promptLook(state, profile, event);
}

function takeUnclaimed({ unclaimed }: SizingState, name: string): ReportedRun[] {
  const runs = unclaimed.runs.get(name) ?? [];
  unclaimed.runs.delete(name);
  unclaimed.count -= runs.length;
  return runs;
}

export function claimRuns(state: SizingState, profile: Profile, nowMs: number): void {
  for (const run of takeUnclaimed(state, profile.applied.name)) addRun(profile, run, nowMs);
}

export function currentChanges({ changes }: View<Profile>, nowMs: number): Profile['changes'] {
  return changes.filter(({ atMs }) => nowMs - atMs <= CHANGE_LIFE_MS);
}

export function expireHistory(state: SizingState, nowMs: number): void {
  for (const profile of state.profiles.values()) {
    profile.runs = currentRuns(profile.runs, nowMs);
    profile.changes = currentChanges(profile, nowMs);
    profile.floors = mergeFloors(profile.floors, nowMs);
  }
  for (const [name, runs] of state.unclaimed.runs) {
    if (runs.every((run) => nowMs - run.queuedAtMs > RUN_LIFE_MS)) takeUnclaimed(state, name);
  }
}
