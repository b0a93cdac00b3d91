import { formatRunId, type Decision, type Reason } from '@berth/contracts';
import { FULL_BATCH, weightOf } from '@berth/decider';
import { holdPauses } from './pauses';
import type { Shortage } from './placer';
import type { Candidate } from './search/candidate';
import { Fleet } from './search/fleet';
import { Judge } from './search/judge';
import type { Request } from './search/request';
import { workloadKey, type Run, type State } from './state';
import { holdVacancies } from './vacancies';

/** One search for a node, at the moment when it ended. The fleet does not yet show the booking. */
export interface Attempt {
  key: string;
  fleet: Fleet;
  judge: Judge;
  /** Absent if no node fits. */
  winner?: { node: Candidate; runId: string };
}

/** One call of `decide`: the decisions so far, and what they have booked. It never writes to the state. */
export class Pass {
  readonly decisions: Decision[] = [];
  readonly fleet: Fleet;
  /** For each workload with strays: the indexes that need none, those that this pass has reinstated included. */
  readonly served = new Map<string, Set<number>>();
  /** The workloads that have had a turn, most senior first, and what each is still short of. */
  readonly turns = new Map<string, Shortage | undefined>();
  private readonly slotsTaken = new Map<string, number>();
  private readonly stopped = new Set<string>();
  private readonly postponed = new Set<string>();
  private runsNamed = 0;
  private weight = 0;

  /** `witness` sees each search, which is how `explain` gets its answers from the deciding code. */
  constructor(
    readonly state: State,
    readonly nowMs: number,
    readonly witness?: (attempt: Attempt) => void,
  ) {
    this.fleet = new Fleet(state.fleet);
    holdVacancies(state, this.fleet, nowMs);
    holdPauses(state, this.fleet, nowMs);
  }

  get full(): boolean {
    return this.weight >= FULL_BATCH;
  }

  add(decision: Decision): void {
    this.decisions.push(decision);
    this.weight += weightOf(decision);
  }

  /** Unassigns a run, unless that has been done. */
  stop({ id, node, workload, stop }: Run, reason: Reason): void {
    if (stop || this.stopped.has(id)) return;
    this.stopped.add(id);
    this.add({ type: 'berth.run.unassigned', data: { runId: id, node, workload, reason } });
  }

  isStopping({ id, stop }: Run): boolean {
    return stop !== undefined || this.stopped.has(id);
  }

  /** Leaves a run's workload to the next pass, which will see what this one decided about the run. */
  postpone(run: Run): void {
    this.postponed.add(workloadKey(run));
  }

  isPostponed(key: string): boolean {
    return this.postponed.has(key);
  }

  hasSlot(profile: string | undefined): boolean {
    if (profile === undefined) return true;
    const taken = (this.state.profileRuns.get(profile)?.size ?? 0) + (this.slotsTaken.get(profile) ?? 0);
    return taken < (this.state.profiles.get(profile)?.size.slots ?? Infinity);
  }

  /** `node` is the node as it stands with one more run. */
  book(node: Candidate, profile: string | undefined): void {
    this.fleet.replace(node);
    if (profile !== undefined) this.slotsTaken.set(profile, (this.slotsTaken.get(profile) ?? 0) + 1);
  }

  nameRun(workload: string): string {
    return formatRunId(workload, this.state.logId, this.state.runSerial + ++this.runsNamed);
  }

  judge(request: Request): Judge {
    const { policy, demand } = this.state;
    return new Judge(request, { fleet: this.fleet, policy: policy.placement, mix: demand.mix, nowMs: this.nowMs });
  }
}
