import { groupBy } from '@berth/contracts';
import type { View } from '@berth/decider';
import type { Plan, PlanView } from '../../../cycle/plan';
import type { LeastAsk, Remedy, ShortTurn, Turn, Turns } from '../../../cycle/turn';
import { holdingOf, NOTHING, plus, type Holding } from '../../../ledger/holding';
import { openRunsOn, runsOf, type Run, type StopReason } from '../../../runs/run';
import { withoutRun, withoutRuns, withRun } from '../../../search/candidate';
import { refuseNode } from '../../../search/filters';
import { tightestDevices } from '../../../search/gpus';
import type { Request } from '../../../search/request';
import type { StateView } from '../../../state';
import { quotaAllows } from '../../../teams/quota';
import { kindOf } from '../../kinds';
import { profileOf, titleFor, workloadOf, type Workload } from '../../workload';
import { asJob } from '../job';
import { missingOf } from './progress';

/** Stops extra runs that hold the room, the slots or the quota which waiting work needs. */
export const giveWay: Remedy = {
  apply: stopExtras,
  mightHelp: (least, plan) => (fitsWithoutExtras(least, plan) ? least.request.seniority : undefined),
};

function stopExtras(turn: ShortTurn, plan: Plan, turns: Turns): boolean {
  const { state, size } = plan;
  const { reason, request, overQuota } = turn.shortage;
  if (state.copies.extras.size === 0 || (!request && reason.code !== 'noSlot' && reason.code !== 'atQuota'))
    return false;
  // One task of a gang that is too wide would fit.
  if (reason.code === 'neverFits') return false;
  // Youngest first: they have the least to lose.
  const extras = runsOf(state, state.copies.extras).reverse();
  const wanted = runsWanted(state, turn, turns);
  if (request) freeNodes(plan, extras, turn.workload, request, wanted);
  else if (overQuota) freeQuota(plan, extras, turn.workload, overQuota, wanted);
  else freeSlots(plan, extras, turn.workload, wanted);
  return plan.size > size;
}

/** Stops the youngest extras on a held run's node if that lets it grow, and gives the memory that this frees. */
export function stopExtrasFor(plan: Plan, held: View<Run>, memoryBytes: number): number {
  const workload = plan.state.copies.extras.size > 0 ? workloadOf(plan.state, held) : undefined;
  if (!workload) return 0;
  const leaving: View<Run>[] = [];
  let freedBytes = 0;
  for (const run of openRunsOn(plan.state, held.node).reverse()) {
    if (freedBytes >= memoryBytes || !isSpare(plan, run, leaving)) continue;
    leaving.push(run);
    freedBytes += run.booked.memoryBytes;
  }
  if (freedBytes < memoryBytes) return 0;
  for (const run of leaving) plan.stop(run, reasonFor(run, workload));
  return freedBytes;
}

function fitsWithoutExtras({ request }: LeastAsk, plan: PlanView): boolean {
  const staying = runsOf(plan.state, plan.state.copies.extras).filter((run) => !plan.isStopping(run));
  return [...groupBy(staying, ({ node }) => node)].some(([id, extras]) => {
    const node = plan.onceStopped(id);
    return node && !refuseNode(withoutRuns(node, extras), request);
  });
}

/** How many runs a workload lacks, together with those of its class that had no turn because it is stuck. */
function runsWanted(state: StateView, { workload, placed }: Turn, turns: Turns): number {
  let runs = Math.max(1, kindOf(workload).runsLacking(workload) - placed);
  for (const { key } of state.queue.classes.get(workload.waiting?.classKey ?? '') ?? []) {
    const behind = turns.has(key) ? undefined : state.workloads.get(key);
    if (behind) runs += kindOf(behind).runsLacking(behind);
    if (runs >= state.copies.extras.size) break;
  }
  return runs;
}

function freeNodes(
  plan: Plan,
  extras: readonly View<Run>[],
  workload: View<Workload>,
  request: Request,
  runs: number,
): void {
  let wanted = runs;
  // Room that is already on its way is counted first, so that no second pass stops more for the same work.
  for (const mayStop of [false, true]) {
    for (const id of new Set(extras.map(({ node }) => node))) {
      while (wanted > 0 && !plan.full && fitOne(plan, id, workload, request, mayStop)) wanted -= 1;
    }
  }
}

function freeSlots(plan: Plan, extras: readonly View<Run>[], workload: View<Workload>, runs: number): void {
  const profile = profileOf(workload.spec.template);
  const holding = extras.filter((run) => run.profile === profile);
  let wanted = runs - holding.filter((run) => plan.isStopping(run)).length;
  for (const run of holding) {
    if (wanted <= 0 || plan.full) return;
    if (!isSpare(plan, run, [])) continue;
    plan.stop(run, reasonFor(run, workload));
    wanted -= 1;
  }
}

/** Stops a team's own extras for as many asks as that lets into its quota. */
function freeQuota(
  plan: Plan,
  extras: readonly View<Run>[],
  workload: View<Workload>,
  each: Holding,
  asks: number,
): void {
  const own = extras.filter(({ team }) => team === workload.team);
  let freed = own.reduce((sum, run) => (plan.isStopping(run) ? plus(sum, holdingOf(run.booked)) : sum), NOTHING);
  for (let wanted = asks; wanted > 0 && !plan.full; wanted--) {
    const leaving: View<Run>[] = [];
    for (const run of own) {
      if (quotaAllows(plan, workload.team, each, freed)) break;
      if (!isSpare(plan, run, leaving)) continue;
      leaving.push(run);
      freed = plus(freed, holdingOf(run.booked));
    }
    if (!quotaAllows(plan, workload.team, each, freed)) return;
    for (const run of leaving) plan.stop(run, reasonFor(run, workload));
    freed = plus(freed, each, -1);
  }
}

/** Makes room on a node for one run, unless stopping all its spare extras would not be enough. */
function fitOne(plan: Plan, id: string, workload: View<Workload>, request: Request, mayStop: boolean): boolean {
  let node = plan.onceStopped(id);
  if (!node) return false;
  const leaving: View<Run>[] = [];
  for (const run of mayStop ? openRunsOn(plan.state, id).reverse() : []) {
    if (!refuseNode(node, request)) break;
    if (!isSpare(plan, run, leaving)) continue;
    leaving.push(run);
    node = withoutRun(node, run.booked);
  }
  if (refuseNode(node, request)) return false;

  for (const run of leaving) plan.stop(run, reasonFor(run, workload));
  const { limits, gpu, port, siblings } = request;
  plan.promise(withRun(node, { ...limits, port, gpus: gpu && tightestDevices(node.devices, gpu) }));
  siblings.add(id, node.traits.labels, true);
  return true;
}

/** An extra stops being spare when the run that it stood in for has failed. */
export function isSpare(plan: PlanView, run: View<Run>, leaving: readonly View<Run>[]): boolean {
  const job = run.extra && !plan.isStopping(run) ? asJob(workloadOf(plan.state, run)) : undefined;
  if (!job) return false;
  const isCoded = job.spec.redundancy === 'coded';
  const peers = runsOf(plan.state, isCoded ? job.runs : (job.tasks.get(run.index)?.runs ?? []));
  const staying = peers.filter((peer) => !plan.isStopping(peer) && !leaving.includes(peer)).length;
  return isCoded ? staying + job.retries.size > missingOf(job) : staying > 1;
}

function reasonFor({ team }: View<Run>, workload: View<Workload>): StopReason {
  return { code: 'gaveWay', message: `It is an extra run, and ${titleFor(team, workload)} needs its room.` };
}
