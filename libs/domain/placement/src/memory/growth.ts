import { formatBytes, MiB } from '@berth/contracts';
import type { View } from '@berth/decider';
import type { Plan } from '../cycle/plan';
import { openRunsOn, runsOf, type Run, type StopReason } from '../runs/run';
import { attainableBytes, quotaLeftBytes } from '../teams/quota';
import { workloadOf } from '../workloads/workload';

/* Answers the runs that are held at their caps. It comes before the cycle, so they go ahead of the queue. */

/** A run is given this many times what it has, if there is room. Below the least, it would only have to ask again. */
const STEP = 1.5;
const LEAST_STEP = 1.1;

/** Stops runs on a node that nobody would miss, if that frees this much memory, and says how much it frees. */
export type StopSpareRuns = (plan: Plan, forRun: View<Run>, memoryBytes: number) => number;

export function decideGrowth(plan: Plan, stopSpareRuns: StopSpareRuns): void {
  for (const [node, ids] of plan.state.memory.held) {
    const stuck: View<Run>[] = [];
    for (const run of inOrder(plan, runsOf(plan.state, ids))) {
      if (plan.full) return;
      if (!plan.isStopping(run) && !grow(plan, run)) stuck.push(run);
    }
    if (stuck.length === 0) continue;
    makeRoom(plan, node, stuck, stopSpareRuns);
    if (stuck.some((run) => !plan.isStopping(run))) plan.hold({ type: 'growth', node });
  }
}

/** The last is the first to be killed: an extra, then the least important, then the one with the least to lose. */
function inOrder({ state }: Plan, runs: View<Run>[]): View<Run>[] {
  const priorityOf = (run: View<Run>): number => workloadOf(state, run)?.priority ?? 0;
  return runs.sort(
    (a, b) => Number(a.extra ?? 0) - Number(b.extra ?? 0) || priorityOf(b) - priorityOf(a) || a.position - b.position,
  );
}

/** What a step of this size adds to a run's booking. */
function stepBytes({ booked, held, grow }: View<Run>, step: number): number {
  const wantedBytes = Math.ceil((step * Math.max(booked.memoryBytes, held?.usedBytes ?? 0)) / MiB) * MiB;
  return Math.min(wantedBytes, grow?.toBytes ?? 0) - booked.memoryBytes;
}

/** False if it has to wait for room on its node. One that waits for its team's quota keeps no room from others. */
function grow(plan: Plan, run: View<Run>): boolean {
  const leastBytes = stepBytes(run, LEAST_STEP);
  if (leastBytes <= 0) {
    kill(plan, run, 'it may grow no further');
    return true;
  }
  const quotaBytes = quotaLeftBytes(plan, run.team);
  if (quotaBytes < leastBytes) {
    const othersMayEnd =
      attainableBytes(plan.state, run.team) >= leastBytes + (run.lasting ? 0 : run.booked.memoryBytes);
    if (!othersMayEnd || plan.nowMs >= (run.held?.untilMs ?? 0))
      kill(plan, run, `the quota of team ${run.team} has no room for more`);
    return true;
  }
  const freeBytes = plan.fleet.get(run.node)?.free.memoryBytes ?? 0;
  if (freeBytes < leastBytes) return false;

  const { cpuMillis, memoryBytes: capBytes } = run.booked;
  const roomBytes = Math.min(freeBytes, quotaBytes);
  const memoryBytes = capBytes + Math.min(stepBytes(run, STEP), Math.max(leastBytes, roomBytes - (roomBytes % MiB)));
  const message = `It reached its cap of ${formatBytes(capBytes)}, and ${run.node} has ${formatBytes(freeBytes)} unbooked.`;
  const reason = { code: 'grew', message, from: run.asked, freeBytes } as const;
  plan.resize({ run, limits: { cpuMillis, memoryBytes }, reason });
  return true;
}

/**
 * A run waits while some other task on its node goes on and so may end, and for its time at most. After that, those
 * behind it are killed if that gives it room, and otherwise it is. So held runs never wait for each other.
 */
function makeRoom(plan: Plan, node: string, stuck: readonly View<Run>[], stopSpareRuns: StopSpareRuns): void {
  const isStuck = new Set(stuck);
  const others = openRunsOn(plan.state, node).filter((run) => !isStuck.has(run));
  let roomMayCome = others.some((run) => !run.lasting && !plan.isStopping(run));
  let comingBytes = plan.onceStopped(node)?.free.memoryBytes ?? 0;

  const line = [...stuck];
  for (let run = line.shift(); run && !plan.full; run = line.shift()) {
    if (plan.isStopping(run)) continue;
    const neededBytes = stepBytes(run, LEAST_STEP);
    if (comingBytes < neededBytes && !run.extra) comingBytes += stopSpareRuns(plan, run, neededBytes - comingBytes);
    if (comingBytes < neededBytes && roomMayCome && plan.nowMs < (run.held?.untilMs ?? 0)) continue;

    const victims = lastToFree(plan, line, neededBytes - comingBytes) ?? [run];
    for (const victim of victims) {
      const who = victim.team === run.team ? run.id : `work of team ${run.team}`;
      kill(plan, victim, victim === run ? `${node} has no room for more` : `${node} has room only for ${who} to grow`);
      comingBytes += victim.booked.memoryBytes;
    }
    if (victims[0] === run) continue;
    comingBytes -= neededBytes;
    roomMayCome ||= !run.lasting;
  }
}

/** The fewest from the end of the line that hold this much. Undefined if all of them do not. */
function lastToFree(plan: Plan, line: readonly View<Run>[], memoryBytes: number): View<Run>[] | undefined {
  const victims: View<Run>[] = [];
  let lackingBytes = memoryBytes;
  for (let at = line.length - 1; at >= 0 && lackingBytes > 0; at--) {
    const run = line[at];
    if (!run || plan.isStopping(run)) continue;
    victims.push(run);
    lackingBytes -= run.booked.memoryBytes;
  }
  return lackingBytes > 0 ? undefined : victims;
}

function kill(plan: Plan, run: View<Run>, why: string): void {
  const capBytes = run.booked.memoryBytes;
  const message = `It reached its cap of ${formatBytes(capBytes)}, and ${why}.`;
  const reason: StopReason = { code: 'noRoomToGrow', message, capBytes };
  plan.stop(run, reason);
}
