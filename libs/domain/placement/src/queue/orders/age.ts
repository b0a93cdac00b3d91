import type { RunTemplate } from '@berth/contracts';
import type { View } from '@berth/decider';
import TinyQueue from 'tinyqueue';
import type { Shortage } from '../../cycle/ask';
import type { StateView } from '../../state';
import type { Workload } from '../../workloads/workload';
import { waitsForRoom, type Backlog } from '../queue';
import { byDate, bySeniority, type Seniority } from '../seniority';
import { leafOf, type SizeTree } from '../size-tree';
import type { Line, TeamOrder, WokenTeam } from './line';

/** The oldest goes first, or under the order `cost` the one with the earliest date. */
export const age: TeamOrder = {
  line: (woken) => new AgeLine(woken, woken.backlogs.get(''), woken.dirty),
  compare: (_, a, b) => byDate(a, b),
};

/** A team near its quota may lack room and quota by turns, and a larger class than this is not told each time. */
const MAX_TOLD = 16;

/** Whether the rest of a workload's class can go without a turn. When the reason has changed, they need to hear of it. */
function blocksClass(state: StateView, { waiting }: View<Workload>, shortage: Shortage | undefined): boolean {
  if (!shortage?.general || !waiting) return false;
  if (shortage.reason.code === waiting.reason.code) return true;
  const reasons = [shortage.reason, waiting.reason];
  const hasSwung = reasons.every(waitsForRoom) && reasons.some(({ code }) => code === 'atQuota');
  return hasSwung && (state.queue.classes.get(waiting.classKey)?.length ?? 0) > MAX_TOLD;
}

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

/** Gives a turn to the most senior of the workloads that have been woken, each of them once. */
export class AgeLine implements Line {
  private readonly pending = new TinyQueue<Member | Classes>([], bySeniority);
  private readonly wokenClasses = new Set<string>();
  /** For each workload that has had its turn, whether that showed the rest of its class to be stuck as well. */
  private readonly blocksClass = new Map<string, boolean>();

  constructor(
    private readonly woken: WokenTeam,
    backlog: View<Backlog> | undefined,
    dirty: readonly View<Workload>[],
  ) {
    if (backlog) this.wake(backlog);
    for (const workload of dirty) this.pushMember(workload, undefined, 0);
  }

  first(): View<Workload> | undefined {
    const { plan } = this.woken;
    for (let entry = this.pending.peek(); entry; entry = this.pending.peek()) {
      if ('tree' in entry) {
        this.pending.pop();
        this.lookInto(entry);
        continue;
      }
      const { key, members, at } = entry;
      const workload = plan.state.workloads.get(key);
      if (workload && !this.blocksClass.has(key) && !plan.isPostponed(key)) return workload;
      this.pending.pop();
      const next = members?.[at + 1];
      if (next && !this.blocksClass.get(key)) this.pushMember(next, members, at + 1);
    }
    return undefined;
  }

  report(workload: View<Workload>, shortage: Shortage | undefined): void {
    this.blocksClass.set(workload.key, blocksClass(this.woken.plan.state, workload, shortage));
  }

  private wake({ classes, ungrouped, groups }: View<Backlog>): void {
    const { on, plan } = this.woken;
    if (on.has('configuration') || on.has('node')) {
      for (const classKey of classes)
        if (on.has('configuration') || plan.state.queue.schedulable.has(classKey)) this.wakeClass(classKey);
    } else if (on.has('room')) {
      for (const classKey of ungrouped) this.wakeClass(classKey);
      for (const { tree, template } of groups.values()) {
        // The most senior is always tried, which keeps its reason current.
        this.wakeClass(tree.senior.classKey);
        if (tree.smaller ?? tree.larger) this.pushClasses(tree.senior.first, tree, template);
      }
    }
  }

  /** The heap compares its entries many times, so each has a copy of its seniority rather than a pointer. */
  private pushMember(
    { key, team, priority, position, dueMs }: Seniority,
    members: Member['members'],
    at: number,
  ): void {
    this.pending.push({ key, team, priority, position, dueMs, members, at });
  }

  private pushClasses(
    { key, team, priority, position, dueMs }: Seniority,
    tree: Classes['tree'],
    template: Classes['template'],
  ): void {
    this.pending.push({ key, team, priority, position, dueMs, tree, template });
  }

  private wakeClass(classKey: string): void {
    const members = this.woken.plan.state.queue.classes.get(classKey);
    if (!members?.[0] || this.wokenClasses.has(classKey)) return;
    this.wokenClasses.add(classKey);
    this.pushMember(members[0], members, 0);
  }

  /** Room only shrinks as a pass goes on, so classes that are skipped now need no second look. */
  private lookInto({ tree, template, ...senior }: Classes): void {
    const first = this.woken.firstWorthATurn(tree, template, senior);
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
