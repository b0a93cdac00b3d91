import { addPods, loadOfPods, type App, type Pods } from '../demand';
import { fits, larger, loadOf, minus, NOTHING, peak, plus, shares, type Load } from '../load';

/** A node that pods are being put on. */
export interface Host {
  capacity: Load;
  used: Load;
  pods: Map<App, number>;
}

export function hostOf(capacity: Load, pods: Pods = new Map(), overhead = NOTHING): Host {
  return { capacity, used: plus(overhead, loadOfPods(pods)), pods: new Map(pods) };
}

export function freeOn({ capacity, used }: Host): Load {
  return minus(capacity, used);
}

interface Branch<H> {
  /** The most that any open host below has free, resource by resource. */
  free: Load;
  /** That of the emptiest open host below. */
  fullness: number;
  parent?: Branch<H>;
  halves?: [Branch<H>, Branch<H>];
  host?: H;
}

const CLOSED = { free: loadOf(() => -1), fullness: Infinity };

/** Hosts in a binary tree, so that a search for room skips every run of hosts that has none. */
export class Hosts<H extends Host = Host> {
  /** How many branches the searches have looked at. */
  visits = 0;
  private readonly root: Branch<H>;
  private readonly leaves = new Map<H, Branch<H>>();

  constructor(readonly all: readonly H[]) {
    this.root = this.grow(0, all.length);
  }

  /** Puts pods on an open host, or takes them off if `count` is negative. */
  add(host: H, app: App, count: number): void {
    addPods(host.pods, app, count);
    host.used = plus(host.used, app.request, count);
    this.open(host);
  }

  /** Hides a host from searches until it is opened again. */
  close(host: H): void {
    this.update(host, CLOSED);
  }

  open(host: H): void {
    this.update(host, stateOf(host));
  }

  first(request: Load, branch = this.root): H | undefined {
    this.visits++;
    if (!fits(request, branch.free)) return undefined;
    if (!branch.halves) return branch.host;
    return this.first(request, branch.halves[0]) ?? this.first(request, branch.halves[1]);
  }

  emptiest(request: Load): H | undefined {
    let best: Branch<H> | undefined;
    const search = (branch: Branch<H>): void => {
      this.visits++;
      if (branch.fullness >= (best?.fullness ?? Infinity) || !fits(request, branch.free)) return;
      if (!branch.halves) {
        best = branch;
        return;
      }
      const [left, right] = branch.halves;
      const leftFirst = left.fullness <= right.fullness;
      search(leftFirst ? left : right);
      search(leftFirst ? right : left);
    };
    search(this.root);
    return best?.host;
  }

  private grow(from: number, to: number): Branch<H> {
    const branch: Branch<H> = { ...CLOSED, parent: undefined, halves: undefined, host: undefined };
    const host = this.all[from];
    if (to - from > 1) {
      const middle = (from + to) >> 1;
      branch.halves = [this.grow(from, middle), this.grow(middle, to)];
      for (const half of branch.halves) half.parent = branch;
      summarise(branch);
    } else if (host) {
      this.leaves.set(host, Object.assign(branch, stateOf(host), { host }));
    }
    return branch;
  }

  private update(host: H, state: typeof CLOSED): void {
    const leaf = this.leaves.get(host);
    if (!leaf) return;
    Object.assign(leaf, state);
    for (let branch = leaf.parent; branch; branch = branch.parent) summarise(branch);
  }
}

function stateOf(host: Host): typeof CLOSED {
  return { free: freeOn(host), fullness: peak(shares(host.used, host.capacity)) };
}

function summarise<H>(branch: Branch<H>): void {
  if (!branch.halves) return;
  const [left, right] = branch.halves;
  branch.free = larger(left.free, right.free);
  branch.fullness = Math.min(left.fullness, right.fullness);
}
