import { rm } from 'node:fs/promises';
import { messageOf, SECOND_MS, type Resources } from '@berth/contracts';
import type { Logger } from '@berth/service-runtime';
import { Alarm } from '../alarm';
import type { Enclosure } from '../enclosures/enclosure';
import { isAlive } from '../enclosures/proc';
import { scratchOf } from '../runtimes/process';
import type { Runtimes } from '../runtimes/runtimes';
import type { Order, Verdict } from '../state/run-record';
import { readKeeperStatus, type Keeper, type KeeperStatus } from './keeper';
import { limitsInForce } from './limits-in-force';
import type { Observed, Run } from './run';
import { UsageMeter, type Peaks } from './usage-meter';
import * as verdicts from './verdicts';

const CLOSE_WATCH_MS = 100;
const EASY_WATCH_MS = 500;
const YOUNG_MS = 5 * SECOND_MS;
const NEAR_CAP = 0.7;
const STOP_POLL_MS = 50;
const KEEPER_ANSWERS_WITHIN_MS = 30 * SECOND_MS;
const DRAINS_WITHIN_MS = 2 * SECOND_MS;
const SAVE_PEAKS_EVERY_MS = 60 * SECOND_MS;

export interface SupervisorContext {
  keeper: Keeper;
  runtimes: Runtimes;
  /** From SIGTERM to SIGKILL. */
  graceMs: number;
  logger: Logger;
  /** Aborted when the agent stops, which leaves its runs as they are. */
  signal: AbortSignal;
}

/** Takes one run from wherever it stands, new or adopted, to its outcome. */
export class Supervisor {
  private readonly alarm: Alarm;
  private readonly enclosure: Enclosure;
  private meter = new UsageMeter();
  private recentMeter = new UsageMeter();
  private usedBytes?: number;
  private resizePending: boolean;

  constructor(
    private readonly run: Run,
    private readonly order: Order,
    private readonly context: SupervisorContext,
  ) {
    this.alarm = new Alarm(context.signal);
    this.enclosure = context.runtimes.enclosureOf(run.record);
    this.resizePending = run.record.resizePending === true;
  }

  /** Resolves when the run has its outcome, or the agent stops. */
  async supervise(): Promise<void> {
    const { run, context } = this;
    const unwatch = context.keeper.watch(run.directory, () => this.alarm.ring());
    try {
      await this.follow();
    } catch (error) {
      if (context.signal.aborted) run.update({ peaks: this.meter.peaks() });
      else await this.giveUp(error);
    } finally {
      unwatch();
    }
    if (run.record.outcome) await rm(scratchOf(run.directory), { recursive: true, force: true }).catch(() => undefined);
  }

  stop(verdict: Verdict): void {
    this.run.condemn(verdict);
    this.alarm.ring();
  }

  resize(asked: Resources): void {
    this.run.update({ asked, resizePending: true });
    this.resizePending = true;
    this.alarm.ring();
  }

  /** The peaks since the last call. */
  takePeaks(): Peaks {
    const peaks = this.recentMeter.peaks();
    this.recentMeter = this.recentMeter.next();
    return peaks;
  }

  private async follow(): Promise<void> {
    const { run, enclosure } = this;
    const adopted = this.status() !== undefined;
    if (!adopted) await this.launch();
    const { root, startedAtMs, error } = await this.awaitStart();
    if (error)
      throw new verdicts.StartFailure(verdicts.notStarted(this.order.command?.[0] ?? this.order.runtime, error));
    if (!root || startedAtMs === undefined) throw new Error('its keeper died while starting it');

    const watched = !adopted || isAlive(root);
    enclosure.attach(root, watched);
    // What a run used while nobody watched is unknown, so one that ended that way has no peaks.
    if (watched) this.meter = new UsageMeter(adopted ? undefined : { atMs: startedAtMs, cpuMs: 0 }, run.record.peaks);
    await this.watch(startedAtMs);
    await this.clear();

    const { exit } = await this.awaitDrained();
    const oom = await enclosure.dismantle();
    const observed: Observed = { ...this.meter.peaks(), startedAtMs, finishedAtMs: exit?.atMs };
    const ownEnd = exit ? verdicts.judgeExit(exit, run.record, oom) : verdicts.lost(NO_EXIT_CODE);
    run.finish(run.record.verdict ?? ownEnd, { ...observed, exitCode: exit && verdicts.exitCodeOf(exit) });
  }

  private async launch(): Promise<void> {
    const { run, context } = this;
    const invocation = await context.runtimes.prepare(run, this.order);
    context.signal.throwIfAborted();
    if (run.record.verdict) throw new verdicts.StartFailure(run.record.verdict);
    context.keeper.start(run.directory, run.record.mark, this.enclosure.admit(invocation, run.record.inForce));
  }

  private async awaitStart(): Promise<KeeperStatus> {
    const deadlineMs = performance.now() + KEEPER_ANSWERS_WITHIN_MS;
    for (;;) {
      const { status, kept } = this.look();
      if (status && (status.root ?? status.error ?? !kept)) return status;
      if (!status && performance.now() > deadlineMs) throw new Error('its keeper did not start it');
      await this.alarm.sleep(CLOSE_WATCH_MS);
    }
  }

  /** Returns when the first process has exited, or the run is to be stopped. */
  private async watch(startedAtMs: number): Promise<void> {
    const { run, order } = this;
    const deadlineMs = order.timeoutMs ? startedAtMs + order.timeoutMs : Infinity;
    let savedAtMs = Date.now();
    // The first instant of a program says nothing of its needs.
    let sampleAtMs = startedAtMs + CLOSE_WATCH_MS;
    if (!run.record.started && !run.record.verdict) {
      run.update({ started: true });
      run.reportStarted();
    }

    for (;;) {
      const { status, kept } = this.look();
      if (status?.exit ?? run.record.verdict ?? !kept) return;
      if (Date.now() >= sampleAtMs || this.resizePending) {
        const costMs = await this.measure();
        const near = (this.usedBytes ?? 0) > (run.record.inForce.memoryBytes || Infinity) * NEAR_CAP;
        const everyMs = near || Date.now() - startedAtMs < YOUNG_MS ? CLOSE_WATCH_MS : EASY_WATCH_MS;
        sampleAtMs = Date.now() + Math.max(everyMs, Math.min(costMs * 10, 2 * SECOND_MS));
      }
      if (this.resizePending) await this.applyResize();
      if (Date.now() >= deadlineMs) this.stop(verdicts.timedOut(order.timeoutMs ?? 0));
      if (Date.now() - savedAtMs >= SAVE_PEAKS_EVERY_MS) {
        run.update({ peaks: this.meter.peaks() });
        savedAtMs = Date.now();
      }
      await this.alarm.sleep(Math.min(Math.min(sampleAtMs, deadlineMs) - Date.now(), 2 * SECOND_MS));
    }
  }

  /** Returns how long the sample took. */
  private async measure(): Promise<number> {
    const beganMs = Date.now();
    const sample = await this.enclosure.sample();
    if (sample) {
      this.usedBytes = sample.memoryBytes;
      for (const meter of [this.meter, this.recentMeter]) meter.add(sample, beganMs);
      if (this.isOverCap() && !this.resizePending && !this.status()?.exit) {
        this.stop(verdicts.overCap(sample.memoryBytes, this.run.record.inForce.memoryBytes));
      }
    }
    return Date.now() - beganMs;
  }

  private isOverCap(): boolean {
    const capBytes = this.run.record.inForce.memoryBytes;
    return !this.enclosure.enforcesMemory && capBytes > 0 && (this.usedBytes ?? 0) > capBytes;
  }

  private async applyResize(): Promise<void> {
    const { run } = this;
    const { runId, asked, resizes } = run.record;
    this.resizePending = false;
    let inForce = limitsInForce(asked, run.record.inForce, this.usedBytes);
    try {
      await this.enclosure.limit(inForce);
    } catch (error) {
      this.context.logger.warn({ runId, error: messageOf(error) }, 'Cannot resize a run, so it keeps its limits.');
      inForce = run.record.inForce;
    }
    run.update({ inForce, resizes: resizes + 1, resizePending: this.resizePending });
    run.reportResized();
  }

  /** Ends every process that is left. A run over its cap gets no grace, since it could take the machine with it. */
  private async clear(): Promise<void> {
    const { enclosure } = this;
    const killAtMs = performance.now() + this.context.graceMs;
    let sampleAtMs = performance.now() + CLOSE_WATCH_MS;
    let warned = false;
    while (!(await enclosure.isEmpty())) {
      if (this.isOverCap() || performance.now() >= killAtMs) await enclosure.signal('SIGKILL');
      else if (!warned) await enclosure.signal('SIGTERM');
      warned = true;
      await this.alarm.sleep(STOP_POLL_MS);
      if (performance.now() < sampleAtMs || this.isOverCap()) continue;
      this.usedBytes = (await enclosure.sample())?.memoryBytes;
      sampleAtMs = performance.now() + CLOSE_WATCH_MS;
    }
  }

  /** A process that escaped may hold the output open for ever, so only the exit code is waited for without a limit. */
  private async awaitDrained(): Promise<Partial<KeeperStatus>> {
    const deadlineMs = performance.now() + DRAINS_WITHIN_MS;
    for (;;) {
      const { status = {} as Partial<KeeperStatus>, kept } = this.look();
      if (status.drained ?? (!kept || (status.exit && performance.now() > deadlineMs))) return status;
      await this.alarm.sleep(STOP_POLL_MS);
    }
  }

  private async giveUp(error: unknown): Promise<void> {
    const refused = error instanceof verdicts.StartFailure;
    if (!refused) this.context.logger.error({ runId: this.order.runId, err: error }, 'Cannot look after a run.');
    await this.enclosure.signal('SIGKILL').catch(() => undefined);
    await this.enclosure.dismantle().catch(() => undefined);
    const nodeFault = this.run.record.started ? verdicts.lost : verdicts.rejected;
    this.run.finish(refused ? error.verdict : nodeFault(`The agent could not run it: ${messageOf(error)}.`));
  }

  private status(): KeeperStatus | undefined {
    return readKeeperStatus(this.run.directory);
  }

  /** A keeper writes its last status and then exits, so the status of one that is gone is read again. */
  private look(): { status?: KeeperStatus; kept: boolean } {
    const status = this.status();
    return status && isAlive(status.keeper) ? { status, kept: true } : { status: status && this.status(), kept: false };
  }
}

const NO_EXIT_CODE = 'The process that kept this run is gone, so its exit code is unknown.';
