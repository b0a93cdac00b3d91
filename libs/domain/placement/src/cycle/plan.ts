import { formatRunId, type Decision } from '@berth/contracts';
import { FULL_BATCH, weightOf, type View } from '@berth/decider';
import { Reservations } from '../backfill/reservations';
import { accountsOf, type Account, type Payer } from '../ledger/accounts';
import { growthOf, type Amounts } from '../ledger/amounts';
import { withHold, type Hold, type Reservation, type Vacancy } from '../ledger/hold';
import { holdingOf, NOTHING, plus, type Holding } from '../ledger/holding';
import type { WaitReason } from '../queue/queue';
import { aboutRun, openRunsOn, runsOf, type Run, type StopReason } from '../runs/run';
import { withGrowth, withoutRun, withoutRuns, withRun, type Candidate } from '../search/candidate';
import { Fleet, type FleetView } from '../search/fleet';
import type { Judge } from '../search/judge';
import type { StateView } from '../state';
import { aboutWorkload, type Workload } from '../workloads/workload';
import type { Resize, Shortage } from './ask';

/** One search for a node, at the moment when it ended. The fleet does not yet show the booking. */
export interface SearchResult {
  key: string;
  fleet: FleetView;
  judge: Judge;
  /** Absent if no node fits. */
  winner?: { node: Candidate; runId: string };
}

type HeldRoom = Pick<Vacancy, 'node' | 'team' | 'profile' | 'amounts'>;

/** What a demand, an order or a gate may see of a plan. */
export type PlanView = Pick<
  Plan,
  | 'state'
  | 'nowMs'
  | 'fleet'
  | 'reservations'
  | 'leftIn'
  | 'addedTo'
  | 'isStopping'
  | 'isPostponed'
  | 'onceStopped'
  | 'stopping'
>;

/**
 * The decisions of one pass so far, and the cluster as they would leave it. A plan never writes to the state: its
 * decisions take effect when they have been committed to the log, and come back through `evolve`.
 */
export class Plan {
  readonly reservations: Reservations = new Reservations(this);
  /** The workloads that have had their turn, and for which preemption holds room. */
  readonly claimants = new Set<string>();
  /** As in the state, for the gangs that this plan starts. */
  readonly meetings = new Set<string>();
  /** The nodes that this pass keeps for services which run on every node. */
  readonly kept = new Map<string, Reservation>();
  private readonly decisions: Decision[] = [];
  private readonly nodes: Fleet;
  /** By account: the runs that this plan adds, and those that vacancies are kept for. */
  private readonly charged = new Map<string, number>();
  /** The same in amounts: by team, and by team and owner. */
  private readonly added = new Map<string, Holding>();
  private readonly stopped = new Set<string>();
  private readonly postponed = new Set<string>();
  private readonly waits = new Map<string, WaitReason>();
  private readonly promised = new Map<string, Candidate>();
  /** By owner: the vacancies that it may use now. */
  private readonly vacancies = new Map<string, Vacancy[]>();
  /** How to take back each change since the outermost `attempt` began. Absent outside one. */
  private undos: (() => void)[] | undefined;
  private runsNamed = 0;
  private weight = 0;

  /** `onSearched` sees each search, which is how `explain` gets its answers from the deciding code. */
  constructor(
    readonly state: StateView,
    readonly nowMs: number,
    readonly onSearched?: (result: SearchResult) => void,
  ) {
    this.nodes = new Fleet(state.fleet);
    for (const hold of state.holds.values()) {
      if (nowMs >= hold.untilMs) continue;
      this.hold(hold);
      if (hold.type !== 'vacancy' || nowMs < hold.fromMs) continue;
      const own = this.vacancies.get(hold.owner) ?? [];
      own.push(hold);
      this.vacancies.set(hold.owner, own);
    }
  }

  get fleet(): FleetView {
    return this.nodes;
  }

  /** How many decisions it has. */
  get size(): number {
    return this.decisions.length;
  }

  /** A full batch is not settled, so whatever is left undone now is due again in the next pass. */
  get full(): boolean {
    return this.weight >= FULL_BATCH;
  }

  /** The batch to append. */
  commit(): Decision[] {
    return this.decisions;
  }

  /** Keeps what `trial` does to the plan only if it finds no shortage. Attempts may be nested. */
  attempt(trial: () => Shortage | undefined): Shortage | undefined {
    const { undos: outer, size, weight, runsNamed } = this;
    const undos = (this.undos = outer ?? []);
    const kept = undos.length;
    const shortage = trial();
    if (shortage) {
      while (undos.length > kept) undos.pop()?.();
      this.decisions.length = size;
      this.weight = weight;
      this.runsNamed = runsNamed;
    }
    this.undos = outer;
    return shortage;
  }

  /** For a change that is kept outside the plan, and must go if the attempt under way fails. */
  onUndo(undo: () => void): void {
    this.undos?.push(undo);
  }

  add(decision: Decision): void {
    this.decisions.push(decision);
    this.weight += weightOf(decision);
  }

  nameRun(workload: string): string {
    return formatRunId(workload, this.state.logId, this.state.runSerial + ++this.runsNamed);
  }

  /** Books one more run on a node and in its accounts, and gives the node as it then stands. */
  book(node: Candidate, amounts: Amounts, payer: Payer): Candidate {
    this.charge(payer, amounts, 1);
    return this.replace(node, withRun(node, amounts));
  }

  /** How many more runs an account can take. */
  leftIn(account: Account): number {
    return account.limit - account.open - (this.charged.get(account.id) ?? 0);
  }

  /** What this plan adds to the holding of a team, or of one of its owners. */
  addedTo(team: string, owner?: string): Holding {
    return this.added.get(owner === undefined ? team : `${team} ${owner}`) ?? NOTHING;
  }

  accountsAllow(payer: Payer, runs: number): boolean {
    return accountsOf(this.state, payer).every((account) => runs <= this.leftIn(account));
  }

  resize({ run, limits, reason }: Resize): void {
    const node = this.nodes.get(run.node);
    const growth = growthOf(run.booked, limits);
    if (node) this.replace(node, withGrowth(node, growth));
    this.addTo(run, growth, 1);
    this.add({ type: 'berth.run.resized', data: { ...aboutRun(run), limits, reason } });
  }

  hold(hold: Hold): void {
    const node = this.nodes.get(hold.node);
    if (node) this.replace(node, withHold(node, hold));
    if (hold.type === 'vacancy') this.chargeVacancy(hold, 1);
  }

  /** Frees the room that is held for a workload, so that it can book there. It should hold again what it leaves. */
  openVacancies(owner: string): readonly Vacancy[] {
    const own = this.vacancies.get(owner) ?? [];
    // The first in line must not count on this room.
    if (own.length > 0) this.reservations.all();
    for (const vacancy of own) this.release(vacancy);
    return own;
  }

  release(vacancy: HeldRoom): void {
    const node = this.nodes.get(vacancy.node);
    if (node) this.replace(node, withoutRun(node, vacancy.amounts));
    this.chargeVacancy(vacancy, -1);
  }

  /** Unassigns a run, unless that has been done. Its room stays booked until its outcome arrives. */
  stop(run: View<Run>, reason: StopReason): void {
    if (this.isStopping(run)) return;
    this.include(this.stopped, run.id);
    this.add({ type: 'berth.run.unassigned', data: { ...aboutRun(run), reason } });
  }

  isStopping({ id, stop }: View<Run>): boolean {
    return stop !== undefined || this.stopped.has(id);
  }

  /** The runs that are booked, and have been told to stop. */
  stopping(): View<Run>[] {
    const runs = runsOf(this.state, new Set([...this.state.unconfirmed, ...this.stopped]));
    return runs.filter((run) => run.phase === 'open' && this.isStopping(run));
  }

  /** A node as it will be when its stopping runs have ended, and the work that was promised their room has taken it. */
  onceStopped(id: string): Candidate | undefined {
    const promised = this.promised.get(id);
    const node = this.nodes.get(id);
    if (promised || !node) return promised;
    const stopping = openRunsOn(this.state, id).filter((run) => this.isStopping(run));
    return withoutRuns(node, stopping);
  }

  /** Says what `onceStopped` is to give for a node, so that two workloads do not count on the same room. */
  promise(node: Candidate): void {
    this.put(this.promised, node.id, node);
  }

  /** Records why a workload waits, if the reason's code or its one node has changed. Its figures alone change on nearly every pass. */
  wait(workload: View<Workload>, reason: WaitReason): void {
    const known = this.waits.get(workload.key) ?? workload.waiting?.reason;
    if (reason.code === known?.code && reason.node === known.node) return;
    this.put(this.waits, workload.key, reason);
    this.add({ type: 'berth.workload.waiting', data: { ...aboutWorkload(workload), reason } });
  }

  /** Leaves a run's workload to the next pass, which will see what this one decided about the run. */
  postpone({ workloadKey }: View<Run>): void {
    this.include(this.postponed, workloadKey);
  }

  isPostponed(key: string): boolean {
    return this.postponed.has(key);
  }

  private chargeVacancy({ team, profile, amounts }: HeldRoom, runs: 1 | -1): void {
    this.charge({ team, profile }, amounts, runs);
  }

  private addTo({ team, owner = '' }: Payer, amounts: Amounts, sign: 1 | -1): void {
    const holding = holdingOf(amounts);
    this.put(this.added, team, plus(this.addedTo(team), holding, sign));
    if (this.state.policy.placement.order === 'fair')
      this.put(this.added, `${team} ${owner}`, plus(this.addedTo(team, owner), holding, sign));
  }

  private charge(payer: Payer, amounts: Amounts, runs: 1 | -1): void {
    this.addTo(payer, amounts, runs);
    for (const { id } of accountsOf(this.state, payer)) this.put(this.charged, id, (this.charged.get(id) ?? 0) + runs);
  }

  private replace(before: Candidate, after: Candidate): Candidate {
    this.nodes.replace(after);
    this.undos?.push(() => this.nodes.replace(before));
    return after;
  }

  private put<Value>(map: Map<string, Value>, key: string, value: Value): void {
    const before = map.get(key);
    map.set(key, value);
    this.undos?.push(() => (before === undefined ? map.delete(key) : map.set(key, before)));
  }

  private include(set: Set<string>, item: string): void {
    if (!set.has(item)) this.undos?.push(() => set.delete(item));
    set.add(item);
  }
}
