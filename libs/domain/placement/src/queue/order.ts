import type { View } from '@berth/decider';
import TinyQueue from 'tinyqueue';
import type { Shortage } from '../cycle/ask';
import type { PlanView } from '../cycle/plan';
import type { Workload } from '../workloads/workload';
import { bySeniority, type Seniority } from './seniority';
import { wokenBy } from './wakeups';

/** A workload whose turn is coming. If its whole class was woken, `members` is that class and it stands at `at`. */
interface Entry {
  member: Seniority;
  members?: readonly Seniority[];
  at: number;
}

/** Says whose turn is next: the most senior of the workloads that have been woken, each of them once. */
export class Order {
  private readonly pending: TinyQueue<Entry>;
  /** For each workload that has had its turn, whether that showed the rest of its class to be stuck as well. */
  private readonly blocksClass = new Map<string, boolean>();
  private current: Entry | undefined;

  constructor(private readonly plan: PlanView) {
    const { queue, workloads } = plan.state;
    const { dirty, on } = wokenBy(plan.state, plan.nowMs);
    const entries: Entry[] = [...dirty].flatMap((key) => workloads.get(key) ?? []).map((member) => ({ member, at: 0 }));
    for (const classKey of on.has('configuration') ? queue.classes.keys() : on.has('room') ? queue.schedulable : []) {
      const members = queue.classes.get(classKey);
      if (members?.[0]) entries.push({ member: members[0], members, at: 0 });
    }
    this.pending = new TinyQueue(entries, (a, b) => bySeniority(a.member, b.member));
  }

  next(): View<Workload> | undefined {
    for (let entry = this.pending.pop(); entry; entry = this.pending.pop()) {
      const workload = this.plan.state.workloads.get(entry.member.key);
      if (!workload) continue;
      this.current = entry;
      if (!this.blocksClass.has(workload.key) && !this.plan.isPostponed(workload.key)) return workload;
      if (!this.blocksClass.get(workload.key)) this.admitNextInClass();
    }
    return undefined;
  }

  /** Takes note of how the turn of the workload that `next` gave has gone. */
  report({ key, waiting }: View<Workload>, shortage: Shortage | undefined): void {
    // When the reason has changed, those behind need to hear of it too.
    const blocks = shortage?.general === true && shortage.reason.code === waiting?.reason.code;
    this.blocksClass.set(key, blocks);
    if (!blocks) this.admitNextInClass();
  }

  private admitNextInClass(): void {
    const { members, at = 0 } = this.current ?? {};
    const member = members?.[at + 1];
    if (member) this.pending.push({ member, members, at: at + 1 });
  }
}
