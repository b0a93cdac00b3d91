import { formatTime, type ReasonOf } from '@berth/contracts';
import type { View } from '@berth/decider';
import type { Plan } from '../cycle/plan';
import type { Amounts } from '../ledger/amounts';
import { withRun, type Candidate } from '../search/candidate';
import { needsTheSame } from '../search/capacity';
import type { Refusal } from '../search/refusal';
import type { Request } from '../search/request';
import type { Workload } from '../workloads/workload';
import { canBeWaitedFor } from './drain';
import {
  changeBetween,
  endsInTime,
  fitsBeside,
  promiseOf,
  reserveFor,
  type Head,
  type Reservation,
} from './reservation';

/** Kinds of node for which a pass reserves, such as those with GPUs and those without. */
const MAX_HEADS = 8;
/** A pass looks at this many waiting workloads that only a reservation keeps out. New work is always looked at. */
const MAX_BACKFILL_LOOKS = 200;

export interface Reserved {
  head: Head;
  reservation: Reservation | undefined;
}

/**
 * The reservations of one pass. Each pass chooses them afresh, since runs end early and late. It does so only once other
 * work could take the room, so a flood of like jobs pays nothing for them.
 */
export class Reservations {
  /** In the order of their turns. */
  readonly heads: Head[] = [];
  /** The first of the heads, as far as they have been worked out. */
  readonly chosen: Reserved[] = [];
  /** The runs that the pass has started, whose ends a reservation may count on. */
  readonly booked: { node: string; workload: View<Workload>; amounts: Amounts }[] = [];
  private looks = 0;

  constructor(private readonly plan: Plan) {}

  get hasLooksLeft(): boolean {
    return this.looks < MAX_BACKFILL_LOOKS;
  }

  noteLook(): void {
    this.looks += 1;
  }

  /** Whether such an ask would become a head if it did not fit. */
  wouldHead(request: Request, starts: number): boolean {
    const { heads } = this;
    if (heads.length === MAX_HEADS || heads.some((head) => needsTheSame(head.request, request))) return false;
    return canBeWaitedFor(this.plan, { ...request, reservations: undefined }, starts);
  }

  addHead({ workload, request, starts, progressed }: Head): void {
    this.heads.push({ workload, request: { ...request, reservations: undefined }, starts, progressed });
  }

  isHead(key: string): boolean {
    return this.heads.some(({ workload }) => workload.key === key);
  }

  /** Whether the first in line for such nodes has a reservation, so that all behind it can wait for their turn. */
  covers(request: Request): boolean {
    const head = this.heads.find((each) => needsTheSame(each.request, request));
    if (!head) return false;
    return promiseOf(head) !== undefined || this.all().some((each) => each.head === head && each.reservation);
  }

  all(): readonly Reserved[] {
    const { heads, chosen, plan } = this;
    for (let head = heads[chosen.length]; head; head = heads[chosen.length]) {
      const hasNode = !head.progressed && head.workload.waiting?.reserved !== undefined;
      chosen.push({ head, reservation: hasNode ? undefined : reserveFor(plan, head, (id) => this.isReserved(id)) });
    }
    return chosen;
  }

  /** The filter. A request that stands for many workloads passes, since any of them may be short. */
  refuse(node: Candidate, request: Request): Refusal | undefined {
    if (this.heads.length === 0 || (request.workload === '' && this.hasLooksLeft)) return undefined;
    const { head, reservation } = this.keeping(node.id, request) ?? {};
    const change = reservation?.nodes.get(node.id);
    if (!head || !reservation || !change || fitsBeside(head, reservation, change, node, request)) return undefined;
    if (request.workload !== '' && this.mayBorrow(request, reservation)) return undefined;
    return { code: 'wouldDelay', from: reservation.atMs < Infinity ? formatTime(reservation.atMs) : undefined };
  }

  /** Whether some reservation would lend its room to a workload. */
  lendsTo(workload: View<Workload>): boolean {
    return this.all().some(({ reservation }) => reservation && endsInTime(this.plan, workload, reservation));
  }

  /** Call it just before a booking. If it is on a reserved node, gives the reason why it may be there. */
  noteBooking(
    before: Candidate,
    amounts: Amounts,
    workload: View<Workload>,
    request: Request,
  ): ReasonOf<'berth.run.assigned'> | undefined {
    const reservation = this.heads.length === 0 ? undefined : this.keeping(before.id, request)?.reservation;
    this.booked.push({ node: before.id, workload, amounts });
    const change = reservation?.nodes.get(before.id);
    if (!reservation || !change) return undefined;
    const from = formatTime(reservation.atMs);
    const reserved = `${before.id} is reserved for work ahead of it from ${from}`;
    if (!this.mayBorrow(request, reservation))
      return { code: 'backfilled', message: `${reserved}, and has room for both.`, from };

    const returned = changeBetween(withRun(before, amounts), before);
    reservation.nodes.set(before.id, {
      cpuMillis: change.cpuMillis + returned.cpuMillis,
      memoryBytes: change.memoryBytes + returned.memoryBytes,
      wholeGpus: change.wholeGpus + returned.wholeGpus,
    });
    this.plan.onUndo(() => reservation.nodes.set(before.id, change));
    return { code: 'backfilled', message: `${reserved}, and it is expected to end by then.`, from };
  }

  private isReserved(id: string): boolean {
    return this.chosen.some(({ reservation }) => reservation?.nodes.has(id));
  }

  /** The reservation on a node, if its head is ahead of the request. */
  private keeping(id: string, { byTurn, seniority, claimed }: Request): Reserved | undefined {
    if (claimed?.has(id)) return undefined;
    const isAhead = ({ request }: Head): boolean => byTurn(request.seniority, seniority) < 0;
    if (this.chosen.length < this.heads.length && !this.heads.some(isAhead)) return undefined;
    const found = this.all().find(({ reservation }) => reservation?.nodes.has(id));
    return found && isAhead(found.head) ? found : undefined;
  }

  private mayBorrow({ seniority }: Request, reservation: Reservation): boolean {
    const workload = this.plan.state.workloads.get(seniority.key);
    return workload !== undefined && endsInTime(this.plan, workload, reservation);
  }
}
