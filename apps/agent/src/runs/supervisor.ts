import type { Resources, SignalName, SignalTarget } from '@berth/contracts';
import { isAlive } from '@berth/proc';
import type { Verdict } from '../state/run-record';
import { Gauge } from './gauge';
import type { Invocation } from './invocation';
import { endRun, giveUp } from './run-end';
import { startRun } from './run-start';
import { savePeaks, watchRun } from './run-watch';
import { Supervision } from './supervision';
import type { Peaks } from './usage-meter';

/** Takes one run from wherever it stands, new or adopted, to its outcome, and serves the rest of the agent meanwhile. */
export class Supervisor extends Supervision {
  private gauge?: Gauge;

  get runId(): string {
    return this.order.runId;
  }

  get directory(): string {
    return this.run.directory;
  }

  /** Its `workdir`, if that is a folder of this machine. */
  get workdir(): string | undefined {
    return this.order.runtime === 'container' ? undefined : this.order.workdir;
  }

  get adopted(): boolean {
    return this.status.adopted;
  }

  processes(): number[] {
    return this.enclosure.processes();
  }

  /** Resolves when the run has its outcome, is to start again under another supervisor, or the agent stops. */
  async supervise(): Promise<void> {
    const { run, context } = this;
    const abandon = (): void => this.endSideWork();
    const unwatch = context.keeper.watch(run.record.mark, (news) => {
      this.status.hear(news);
      if (news?.saved === false) context.disk.look();
      this.wake();
    });
    context.signal.addEventListener('abort', abandon);
    context.runtimes.ports.keep(run.record.port);
    try {
      await this.follow();
    } catch (error) {
      if (!context.signal.aborted) await giveUp(this, error);
      else if (this.gauge) savePeaks(run, this.gauge);
    } finally {
      abandon();
      unwatch();
      context.signal.removeEventListener('abort', abandon);
      context.runtimes.ports.release(run.record.port);
    }
    if (!run.record.outcome) return;
    this.status.close();
    await context.store.removeScratch(run.directory);
  }

  /** Stops the run with no grace, since it does harm meanwhile. */
  async kill(verdict: Verdict): Promise<void> {
    if (this.run.record.outcome ?? this.context.signal.aborted) return;
    this.killed = true;
    this.stop(verdict);
    await this.enclosure.signal('SIGKILL');
  }

  /** Resolves to false for a run that has yet to start, or has ended. */
  async signal(signal: SignalName, to: SignalTarget): Promise<boolean> {
    if (!this.gauge || this.status.read()?.exit || !(await this.enclosure.isUp())) return false;
    this.stopSignals.noteSent(signal);
    await this.enclosure.signal(signal, to);
    return true;
  }

  /** Puts a further process inside the run's limits. Undefined for a run that has yet to start, or has ended. */
  async admit(invocation: Invocation): Promise<Invocation | undefined> {
    const isLive = this.gauge && (await this.enclosure.isUp()) && !this.status.read()?.exit;
    return isLive ? this.enclosure.admit(invocation, this.run.record.inForce) : undefined;
  }

  resize(asked: Resources): void {
    this.run.update({ asked, resizePending: true });
    this.wake();
  }

  takePeaks(): Peaks | undefined {
    return this.gauge?.takePeaks();
  }

  private async follow(): Promise<void> {
    const { run, order, enclosure, context } = this;
    const { root, pipes, startedSteadyMs } = await startRun(this);
    const watched = !this.adopted || isAlive(root);
    enclosure.attach(root, watched, pipes);
    // A run that ended while nobody watched may have used any amount, so it has no peaks.
    const earlier = this.adopted ? { ...(watched && run.record.peaks) } : undefined;
    const gauge = (this.gauge = new Gauge(enclosure, context.thermometer, startedSteadyMs, earlier));
    if (watched && order.endpoints)
      void context.runtimes.endpointFiles?.follow(run, order, (name) => this.signal(name, 'main'), this.sideWork);
    if (watched) await watchRun(this, gauge, startedSteadyMs);
    await endRun(this, gauge, { startedSteadyMs, watched });
  }
}
