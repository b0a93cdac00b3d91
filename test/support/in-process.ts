import TinyQueue from 'tinyqueue';
import { EPOCH_MS } from '@berth/builders';
import type { Decision, Draft } from '@berth/contracts';
import { beginFold, decidePass, foldEvent, type Decider } from '@berth/decider';

/** Real deciders on one log that keeps no events, with a simulated clock and no delay between them. */
export class InProcess {
  nowMs = EPOCH_MS;
  private position = 0;
  private scheduled = 0;
  private readonly services;
  private readonly plans = new TinyQueue([], (a, b) => a.atMs - b.atMs || a.order - b.order);

  /** `react` stands for the agents and operators: it hears each decision once its batch is in the log. */
  constructor(
    deciders: Decider<unknown>[],
    private readonly react: (decision: Decision) => void,
  ) {
    this.services = deciders.map((decider) => ({ decider, folded: beginFold(decider) }));
    this.append({ type: 'berth.log.identified', data: { logId: 'sim' } });
  }

  append(draft: Draft | ((nowMs: number) => Draft), batch = undefined): void {
    const { type, node, data } = typeof draft === 'function' ? draft(this.nowMs) : draft;
    const event = { type, data, position: ++this.position, timeMs: this.nowMs, batch };
    if (node !== undefined) event.node = node;
    for (const { decider, folded } of this.services) foldEvent(decider, folded, event);
  }

  after(delayMs: number, act: () => void): void {
    this.plans.push({ atMs: this.nowMs + Math.round(delayMs), order: this.scheduled++, act });
  }

  /** Lets time pass, waking each decider for its timers as the runtime does. */
  runFor(durationMs: number): void {
    const endMs = this.nowMs + durationMs;
    for (;;) {
      while (this.services.some((service) => this.pass(service)));
      const wakes = this.services.map(({ decider, folded }) => decider.wakeAt(folded.state) ?? Infinity);
      const plannedMs = this.plans.peek()?.atMs ?? Infinity;
      const nextMs = Math.max(this.nowMs, Math.min(plannedMs, ...wakes));
      this.nowMs = Math.min(nextMs, endMs);
      if (nextMs > endMs) return;
      if (plannedMs <= nextMs) this.plans.pop().act();
    }
  }

  private pass({ decider, folded }): boolean {
    const { decisions = [], batch } = decidePass(decider, folded, this.nowMs) ?? {};
    decisions.forEach((decision, index) =>
      this.append(decision, index ? undefined : { service: decider.name, ...batch }),
    );
    decisions.forEach(this.react);
    return decisions.length > 0;
  }
}
