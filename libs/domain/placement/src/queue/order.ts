import type { RunTemplate } from '@berth/contracts';
import type { View } from '@berth/decider';
import TinyQueue from 'tinyqueue';
import type { Shortage } from '../cycle/ask';
import type { PlanView } from '../cycle/plan';
import { leastRequest } from '../cycle/requests';
import type { LeastAsk } from '../cycle/turn';
import type { Workload } from '../workloads/workload';
import { bySeniority, type Seniority } from './seniority';
import { leafOf, type SizeTree } from './size-tree';
import { wokenBy } from './wakeups';

/** A workload whose turn is coming. If its whole class was woken, `members` is that class and it stands at `at`. */
interface Member extends Seniority {
  members: readonly Seniority[] | undefined;
  at: number;
}

/** Some classes of a size group, which are looked into when the turn of the most senior of them has come. */
interface Classes extends Seniority {
  tree: View<SizeTree>;
  template: View<RunTemplate>;
}

/** Says whose turn is next: the most senior of the workloads that have been woken, each of them once. */
export class Order {
  private readonly pending = new TinyQueue<Member | Classes>([], bySeniority);
  private readonly wokenClasses = new Set<string>();
  /** For each workload that has had its turn, whether that showed the rest of its class to be stuck as well. */
  private readonly blocksClass = new Map<string, boolean>();
  private current: Member | undefined;

  /** `firstWorthATurn` names the most senior of many workloads for whom a turn might do something, or one before it. */
  constructor(
    private readonly plan: PlanView,
    private readonly firstWorthATurn: (least: LeastAsk) => Seniority | undefined,
  ) {
    const { queue, workloads, holds } = plan.state;
    const { dirty, on } = wokenBy(plan.state, plan.nowMs);
    if (on.has('configuration') || on.has('node')) {
      for (const classKey of on.has('configuration') ? queue.classes.keys() : queue.schedulable)
        this.wakeClass(classKey);
    } else if (on.has('room')) {
      for (const classKey of queue.ungrouped) this.wakeClass(classKey);
      for (const { tree, template } of queue.groups.values()) {
        // The most senior is always tried, which keeps its reason current.
        this.wakeClass(tree.senior.classKey);
        if (tree.smaller ?? tree.larger) this.pushClasses(tree.senior.first, tree, template);
      }
    }
    // The owner of a vacancy has room that others do not see.
    for (const hold of on.size > 0 ? holds.values() : [])
      if (hold.type === 'vacancy' && workloads.get(hold.owner)?.waiting) dirty.add(hold.owner);
    for (const key of dirty) {
      const workload = workloads.get(key);
      if (workload) this.pushMember(workload, undefined, 0);
    }
  }

  next(): View<Workload> | undefined {
    for (let entry = this.pending.pop(); entry; entry = this.pending.pop()) {
      if ('tree' in entry) {
        this.lookInto(entry);
        continue;
      }
      const workload = this.plan.state.workloads.get(entry.key);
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

  /** The heap compares its entries many times, so each has a copy of its seniority rather than a pointer. */
  private pushMember({ key, priority, position }: Seniority, members: Member['members'], at: number): void {
    this.pending.push({ key, priority, position, members, at });
  }

  private pushClasses(
    { key, priority, position }: Seniority,
    tree: Classes['tree'],
    template: Classes['template'],
  ): void {
    this.pending.push({ key, priority, position, tree, template });
  }

  private wakeClass(classKey: string): void {
    const members = this.plan.state.queue.classes.get(classKey);
    if (!members?.[0] || this.wokenClasses.has(classKey)) return;
    this.wokenClasses.add(classKey);
    this.pushMember(members[0], members, 0);
  }

  private admitNextInClass(): void {
    const { members, at = 0 } = this.current ?? {};
    const senior = members?.[at + 1];
    if (senior) this.pushMember(senior, members, at + 1);
  }

  /** Room only shrinks as a pass goes on, so classes that are skipped now need no second look. */
  private lookInto({ tree, template, ...senior }: Classes): void {
    const request = leastRequest(template, tree.least, senior);
    const first = this.firstWorthATurn({ request, unreserved: tree.unreserved });
    if (!first) return;
    if (bySeniority(senior, first) < 0) {
      // By that one's turn, what it might have got may be gone.
      this.pushClasses(first, tree, template);
      return;
    }
    if (!tree.smaller && !tree.larger) {
      this.wakeClass(tree.own.classKey);
      return;
    }
    for (const part of [tree.smaller, leafOf(tree.own), tree.larger]) {
      if (part) this.pushClasses(part.senior.first, part, template);
    }
  }
}
