import { clipText, formatTime, limits, messageOf, type HeldRun, type Outcome } from '@berth/contracts';
import type { Logger } from '@berth/service-runtime';
import type { Reporter } from '../link/reporter';
import type { RunRecord, Verdict } from '../state/run-record';
import type { RunStore } from '../state/run-store';
import type { Peaks } from './usage-meter';

export interface RunContext {
  store: RunStore;
  reporter: Reporter;
  logger: Logger;
}

/** What was seen of a run that ran. */
export interface Observed extends Peaks, Pick<Outcome, 'exitCode' | 'oom' | 'temperatureRiseC'> {
  startedAtMs?: number;
  finishedAtMs?: number;
}

/** A run that this node holds: its record, kept in step with the disk, and its reports. */
export class Run {
  readonly directory: string;
  /** When JetStream last took the outcome. */
  outcomeTakenAtMs?: number;
  private sending = false;

  constructor(
    readonly record: RunRecord,
    private readonly context: RunContext,
  ) {
    this.directory = context.store.directoryOf(record.runId);
  }

  get held(): HeldRun {
    const { runId, asked, outcome, verdict, started } = this.record;
    const live = started ? 'running' : 'starting';
    return { runId, limits: asked, state: outcome ? 'finished' : verdict ? 'stopping' : live };
  }

  /** A failing disk costs what a later agent would know, and must not stop this one from looking after the run. */
  update(change: Partial<RunRecord>): void {
    Object.assign(this.record, change);
    try {
      this.context.store.save(this.record);
    } catch (error) {
      this.context.logger.error({ runId: this.record.runId, error: messageOf(error) }, 'Cannot save a run’s record.');
    }
  }

  /** Has the run stopped. The first reason stands. */
  condemn(verdict: Verdict): void {
    if (this.record.verdict ?? this.record.outcome) return;
    this.update({ verdict: { ...verdict, message: clip(verdict.message) } });
  }

  finish(verdict: Verdict, { startedAtMs, finishedAtMs = Date.now(), ...figures }: Observed = {}): void {
    const { runId, workload, order, inForce } = this.record;
    const outcome: Outcome = {
      runId,
      workload,
      ...(order && { profile: order.profile, limits: inForce, queuedAt: order.queuedAt }),
      ...(order && { inputBytes: order.inputBytes, inputKey: order.inputKey }),
      ...figures,
      ...verdict,
      exitCode: verdict.exitCode ?? figures.exitCode,
      message: clip(verdict.message),
      startedAt: formatTime(Math.min(startedAtMs ?? finishedAtMs, finishedAtMs)),
      finishedAt: formatTime(finishedAtMs),
    };
    this.update({ outcome });
    this.context.logger.info({ runId, result: outcome.result, why: outcome.message }, 'A run has finished.');
    void this.reportOutcome();
  }

  markStarted(): void {
    if (this.record.started) return;
    this.update({ started: true });
    this.reportStarted();
  }

  reportStarted(): void {
    const { runId, port, mark, started } = this.record;
    if (started) void this.context.reporter.send('berth.run.started', `${mark}-started`, { runId, port });
  }

  reportResized(): void {
    const { runId, inForce, mark, resizes } = this.record;
    if (resizes === 0) return;
    void this.context.reporter.send('berth.run.resize-applied', `${mark}-resize-${resizes}`, {
      runId,
      limits: inForce,
    });
  }

  async reportOutcome(): Promise<void> {
    const { outcome, mark } = this.record;
    if (!outcome || this.sending) return;
    this.sending = true;
    const taken = await this.context.reporter.send('berth.run.finished', `${mark}-outcome`, outcome);
    this.outcomeTakenAtMs = taken ? performance.now() : undefined;
    this.sending = false;
  }
}

function clip(message: string | undefined): string | undefined {
  return message && clipText(message, limits.messageLength);
}
