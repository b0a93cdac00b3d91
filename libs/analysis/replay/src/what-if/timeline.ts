import type { Draft } from '@berth/contracts';
import { decidePass, foldEvent, type Decider, type FoldableEvent, type Folded, type Pass } from '@berth/decider';
import TinyQueue from 'tinyqueue';

export interface Service {
  decider: Decider<unknown>;
  folded: Folded<unknown>;
}

interface Plan {
  atMs: number;
  order: number;
  act: () => void;
}

/** A history that goes its own way from some point: a log that keeps no events, a clock, and deciders that answer at once. */
export class Timeline {
  nowMs: number;
  private position: number;
  private planned = 0;
  private readonly plans = new TinyQueue<Plan>([], (a, b) => a.atMs - b.atMs || a.order - b.order);

  constructor(
    private readonly services: readonly Service[],
    from: Pass,
    private readonly observe: (event: FoldableEvent) => void,
  ) {
    this.position = from.position;
    this.nowMs = from.nowMs;
  }

  append(draft: Draft, batch?: FoldableEvent['batch']): void {
    const event = { ...draft, position: ++this.position, timeMs: this.nowMs, batch };
    for (const { decider, folded } of this.services) foldEvent(decider, folded, event);
    this.observe(event);
  }

  plan(atMs: number, act: () => void): void {
    this.plans.push({ atMs, order: this.planned++, act });
  }

  /** Lets time pass. The deciders have not yet seen the last moment, so that more may be appended at it. */
  advanceTo(endMs: number, goOn = (): boolean => true): void {
    while (this.nowMs < endMs) {
      this.finishMoment();
      if (!goOn()) return;
      const wakes = this.services.map(({ decider, folded }) => decider.wakeAt(folded.state) ?? Infinity);
      this.nowMs = Math.max(this.nowMs + 1, Math.min(endMs, this.plans.peek()?.atMs ?? Infinity, ...wakes));
      this.carryOutPlans();
    }
  }

  /** Does and decides all that is due now. */
  finishMoment(): void {
    do this.carryOutPlans();
    while (this.services.filter((service) => this.pass(service)).length > 0);
  }

  private carryOutPlans(): void {
    while ((this.plans.peek()?.atMs ?? Infinity) <= this.nowMs) this.plans.pop()?.act();
  }

  private pass({ decider, folded }: Service): boolean {
    const pass = decidePass(decider, folded, this.nowMs);
    if (!pass) return false;
    // Through JSON, as the log would store them.
    for (const [index, decision] of (JSON.parse(JSON.stringify(pass.decisions)) as Draft[]).entries()) {
      this.append(decision, index === 0 ? { ...pass.batch, service: decider.name } : undefined);
    }
    return true;
  }
}
