import { MINUTE_MS, SECOND_MS, type LogEvent } from '@berth/contracts';
import { pow, remember } from '@berth/decider';
import { leastRequest } from '../cycle/requests';
import { addHold, endHold } from '../ledger/evolve-holds';
import { pauseId } from '../ledger/hold';
import { seniorityOf } from '../queue/seniority';
import { wake } from '../queue/wakeups';
import { endingOf } from '../runs/ending';
import { runOn, type Run } from '../runs/run';
import type { Candidate } from '../search/candidate';
import { Fleet } from '../search/fleet';
import { hasUntriedNode } from '../search/large-enough';
import type { Request } from '../search/request';
import type { Moment, State } from '../state';
import { workloadOf } from '../workloads/workload';
import { reindex } from './indexing';
import { isOnProbation, type Node, type Streak } from './node';
import { extendsStreak, MAX_STREAKS, mayBeLongOut, takeSuccess, usualStreak } from './streaks';

/*
 * Follows each node's failures in a row, of whatever job. A node that keeps failing while another does not is in
 * doubt: it gets one run at a time and, if it fails more jobs than the others do, a longer pause after each failure.
 */

/** How many more jobs than usual a node must fail to be paused. */
const PAUSE_AFTER_JOBS = 2;
const QUICK_MS = 10 * SECOND_MS;
const PAUSE_GROWTH = 8;
/** A node that reputation has blamed skips the two shortest pauses. */
const FIRST_PAUSE_IF_BLAMED = 3;
const MAX_PAUSE_MS = 30 * MINUTE_MS;
/** A job that fails again is recognised among so many. */
const MAX_RECENT_JOBS = 8;

function pause(state: State, node: string, forMs: number, moment: Moment): void {
  const untilMs = moment.timeMs + Math.min(forMs, MAX_PAUSE_MS);
  addHold(state, pauseId(node), { type: 'pause', node, untilMs }, moment);
  // A job that has been waiting for this node may now settle for one that it keeps failing on.
  if (mayBeLongOut(state, node, moment.timeMs)) wake(state, { on: 'room' }, moment);
}

function setDoubt(state: State, id: string, streak: Streak, isDoubted: boolean, moment: Moment): void {
  const node = state.nodes.get(id);
  if (!node || streak.isDoubted === isDoubted) return;
  streak.isDoubted = isDoubted;
  streak.trial = undefined;
  reindex(state, node, moment);
  if (isDoubted) return;
  endHold(state, pauseId(id), moment);
  wake(state, { on: 'room' }, moment);
}

export function endStreak(state: State, id: string, moment: Moment): void {
  const streak = state.streaks.get(id);
  if (streak) setDoubt(state, id, streak, false, moment);
  state.streaks.delete(id);
}

function addFailure(state: State, run: Run, wanted: Streak['wanted'], moment: Moment): Streak {
  const streak = state.streaks.get(run.node) ?? {
    failures: 0,
    jobs: 0,
    recentJobs: [],
    firstPosition: run.position,
    position: 0,
    longestMs: 0,
    controlsAwaited: 0,
    pauses: 0,
    isDoubted: false,
    wanted,
  };
  if (!streak.recentJobs.includes(run.workloadKey)) {
    streak.jobs += 1;
    streak.recentJobs = [...streak.recentJobs, run.workloadKey].slice(-MAX_RECENT_JOBS);
  }
  streak.failures += 1;
  streak.wanted = wanted;
  streak.position = run.position;
  streak.longestMs = Math.max(streak.longestMs, moment.timeMs - run.assignedAtMs);
  // More each time, or work that fails every second or third time could keep landing on the same node.
  streak.controlsAwaited = streak.jobs;
  for (const [id, dropped] of remember(state.streaks, run.node, streak, MAX_STREAKS)) {
    setDoubt(state, id, dropped, false, moment);
  }
  return streak;
}

function lastRequest({ wanted }: Streak, failedOn: string[]): Request {
  return { ...leastRequest(wanted.template, wanted.limits, wanted.seniority), failedOn };
}

/** Whether a node that could take the work that failed last is not in doubt, and has failed `lead` fewer jobs. */
function hasControl(state: State, id: string, streak: Streak, lead: number): boolean {
  const unsuited = [...state.streaks].filter(([, { jobs }]) => jobs + lead > streak.jobs).map(([other]) => other);
  return hasUntriedNode(new Fleet(state.fleet), lastRequest(streak, [id, ...unsuited]));
}

/** Whether another node is in use that could take the work that failed last, whatever it has failed itself. */
function hasStandIn(state: State, id: string, streak: Streak, { timeMs }: Moment): boolean {
  const isOut = (other: Candidate): boolean => mayBeLongOut(state, other.id, timeMs);
  return hasUntriedNode(new Fleet(state.fleet), lastRequest(streak, [id]), isOut);
}

function isBlamed(node: Node): boolean {
  return isOnProbation(node) || (node.reputation?.score ?? 0) < 0;
}

/** `slight`: one job may explain its failures, so it is not paused, and they were quick, so that a trial costs little. */
function doubtOf(state: State, id: string, streak: Streak, moment: Moment): 'grave' | 'slight' | undefined {
  const node = state.nodes.get(id);
  if (node && isOnProbation(node)) return hasStandIn(state, id, streak, moment) ? 'grave' : undefined;
  // Finishing a run from before its failures lifts no doubt.
  if (!node || (streak.failures < state.policy.reputation.quarantineAfter && !streak.isDoubted)) return undefined;
  // Reputation has compared it with the others already, so careless work that fails on them is no excuse.
  if (isBlamed(node) && streak.jobs >= PAUSE_AFTER_JOBS && hasStandIn(state, id, streak, moment)) return 'grave';
  const lengths = Array.from(state.streaks.values(), ({ jobs }) => jobs);
  const lead = streak.jobs - usualStreak(state, lengths);
  if (lead >= PAUSE_AFTER_JOBS && hasControl(state, id, streak, PAUSE_AFTER_JOBS)) return 'grave';
  return streak.longestMs <= QUICK_MS && hasControl(state, id, streak, 1) ? 'slight' : undefined;
}

function evolveFailure(state: State, run: Run, moment: Moment): void {
  const workload = workloadOf(state, run);
  if (!workload) return;
  const wanted = { template: workload.spec.template, limits: run.limits, seniority: seniorityOf(workload) };
  const streak = addFailure(state, run, wanted, moment);
  for (const [id, other] of state.streaks) {
    if (other === streak || !other.isDoubted) continue;
    const doubt = doubtOf(state, id, other, moment);
    if (doubt === 'grave') continue;
    if (other.pauses > 0) endHold(state, pauseId(id), moment);
    other.pauses = 0;
    setDoubt(state, id, other, doubt !== undefined, moment);
  }
  // Runs that were there already fail together, and lengthen nothing.
  pauseIfInDoubt(state, run.node, moment, streak.trial === run.id);
}

/** Call it when the node has failed a run, or when reputation has judged it. */
export function pauseIfInDoubt(state: State, id: string, moment: Moment, wasTrial = false): void {
  const [node, streak] = [state.nodes.get(id), state.streaks.get(id)];
  const { failFastPauseMs } = state.policy.placement;
  if (!node || !streak || failFastPauseMs === 0) return;
  const doubt = doubtOf(state, id, streak, moment);
  setDoubt(state, id, streak, doubt !== undefined, moment);
  if (doubt === 'grave') {
    streak.pauses = Math.max(streak.pauses + Number(wasTrial), isBlamed(node) ? FIRST_PAUSE_IF_BLAMED : 1);
    pause(state, id, failFastPauseMs * pow(PAUSE_GROWTH, Math.min(streak.pauses - 1, 20)), moment);
  } else if (node.reputation?.status === 'probation') {
    // Reputation needs a moment to judge the trial.
    pause(state, id, failFastPauseMs, moment);
  } else if (wasTrial) {
    endHold(state, pauseId(id), moment);
  }
}

export function evolveStreak(state: State, event: LogEvent<'berth.run.finished'>): void {
  const run = runOn(state, event.node, event.data.runId);
  // A run keeps its first outcome, so any other is a repeat.
  if (!run || run.lasting || run.outcome !== event.data) return;
  if (extendsStreak(state, run)) evolveFailure(state, run, event);
  if (endingOf(run) !== 'succeeded') return;
  const own = state.streaks.get(run.node);
  if (own && takeSuccess(own, run) === 'ended') endStreak(state, run.node, event);
  for (const streak of state.streaks.values()) {
    if (streak.controlsAwaited > 0 && run.position > streak.position) streak.controlsAwaited -= 1;
  }
}

/** A node in doubt gets no other run until this one has had time to fail. One that outlasts that time ends the doubt. */
export function evolveTrial(state: State, event: LogEvent<'berth.run.assigned'>): void {
  const { node, runId } = event.data;
  const streak = state.streaks.get(node);
  if (!streak?.isDoubted) return;
  if (streak.trial !== undefined && state.runs.get(streak.trial)?.phase === 'open') {
    setDoubt(state, node, streak, false, event);
    return;
  }
  streak.trial = runId;
  pause(state, node, 2 * streak.longestMs + state.policy.placement.failFastPauseMs, event);
}
