import { deepStrictEqual } from 'node:assert';
import { deserialize, serialize } from 'node:v8';
import type { Draft } from '@berth/contracts';
import { beginFold, decidePass, foldEvent, type Decider } from '@berth/decider';
import { Ledger } from '../support/ledger';

/** The log's promises, in memory: positions, the time stamp, and one outcome for each run. */
export class MemoryLog {
  readonly events = [];
  readonly ledger = new Ledger();
  private readonly outcomes = new Set<string>();

  constructor(public nowMs: number) {
    this.append({ type: 'berth.log.identified', data: { logId: 'sim' } });
  }

  hasOutcome(node: string, runId: string): boolean {
    return this.outcomes.has(`${node}/${runId}`);
  }

  append(draft: Draft, batch = undefined): void {
    if (draft.type === 'berth.run.finished') {
      if (this.hasOutcome(draft.node, draft.data.runId)) return;
      this.outcomes.add(`${draft.node}/${draft.data.runId}`);
    }
    const event = JSON.parse(JSON.stringify({ ...draft, position: this.events.length + 1, timeMs: this.nowMs, batch }));
    this.events.push(event);
    this.ledger.record(event);
  }
}

/** One service, whose decisions reach the log a step after they were made, as they do over a network. */
export class Service<State> {
  folded;
  private inFlight;

  constructor(
    readonly decider: Decider<State>,
    private readonly log: MemoryLog,
  ) {
    this.folded = beginFold(decider);
  }

  get state(): State {
    return this.folded.state;
  }

  follow(): void {
    for (const event of this.log.events.slice(this.folded.position)) foldEvent(this.decider, this.folded, event);
  }

  /** Appends what was decided last, or decides. Says whether anything happened. */
  step(): boolean {
    if (this.inFlight) {
      const { decisions, batch } = this.inFlight;
      this.inFlight = undefined;
      decisions.forEach((decision, index) =>
        this.log.append(decision, index ? undefined : { ...batch, service: this.decider.name }),
      );
      return true;
    }
    this.follow();
    this.inFlight = decidePass(this.decider, this.folded, this.log.nowMs);
    return this.inFlight !== undefined;
  }

  /** Crashes, losing a batch that was on its way, and starts again from a snapshot or from nothing. */
  restart(from: 'snapshot' | 'nothing'): void {
    this.inFlight = undefined;
    this.folded = from === 'snapshot' ? deserialize(serialize(this.folded)) : beginFold(this.decider);
  }

  checkThatDecidingChangesNothing(): void {
    const before = structuredClone(this.state);
    const decisions = this.decider.decide(this.state, this.log.nowMs);
    deepStrictEqual(this.state, before);
    // No cache knows the copy's objects.
    deepStrictEqual(this.decider.decide(before, this.log.nowMs), decisions);
  }

  /** Computes every batch again from what the log keeps with it. */
  checkReplay(): void {
    const { decider } = this;
    const { events } = this.log;
    const starts = events.filter(({ batch }) => batch?.service === decider.name);
    const startAt = new Map(starts.map((event) => [event.batch.position, event]));
    const folded = beginFold(decider);
    for (const event of events) {
      foldEvent(decider, folded, event);
      const { batch, position } = startAt.get(event.position) ?? {};
      if (!batch) continue;
      decider.settle(folded.state, batch.settled);
      const logged = events.slice(position - 1, position - 1 + batch.size).map(({ type, data }) => ({ type, data }));
      deepStrictEqual(JSON.parse(JSON.stringify(decider.decide(folded.state, batch.nowMs))), logged);
    }
  }
}
