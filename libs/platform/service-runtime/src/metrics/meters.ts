import { decisionTypesOf, type Decision, type ServiceName } from '@berth/contracts';
import { counter, gauge, samplesBy, type Family } from './family';
import { ofThisProcess } from './process';
import { Timings } from './timings';

/** The counters and timings of one instance of a service. They become metrics only when somebody scrapes them. */
export class Meters {
  readonly reports = { accepted: 0, rejected: 0 };
  private readonly decisions: Map<string, number>;
  private readonly deciding = new Timings();
  private readonly committing = new Timings();

  constructor(readonly service: ServiceName) {
    // Prometheus sees no increase in a counter that first appears at 1.
    this.decisions = new Map(decisionTypesOf[service].map((type) => [type, 0]));
  }

  /** Notes a batch that the log has taken. The times are by `performance.now()`. */
  batchLogged(decisions: readonly Decision[], beganMs: number, decidedMs: number): void {
    this.deciding.add(decidedMs - beganMs);
    this.committing.add(performance.now() - decidedMs);
    for (const { type } of decisions) this.decisions.set(type, (this.decisions.get(type) ?? 0) + 1);
  }

  families(leading: boolean): Family[] {
    const { accepted, rejected } = this.reports;
    return ofThisProcess(this.service, [
      gauge('berth_leading', 'Whether this instance leads its service.', Number(leading)),
      counter('berth_decisions_total', 'Decisions that this instance has logged.', samplesBy('type', this.decisions)),
      this.deciding.family('berth_decision_duration_seconds', 'The time taken to decide one batch.'),
      this.committing.family('berth_commit_duration_seconds', 'The time taken to append one batch to the log.'),
      counter('berth_reports_accepted_total', 'Valid reports taken from the bus, repeats included.', accepted),
      counter('berth_reports_rejected_total', 'Invalid reports taken from the bus.', rejected),
    ]);
  }
}
