import { existsSync } from 'node:fs';
import { Holdings, newFacts, type Cursor, type RunFacts, type RunName } from '@berth/client/link';
import type {
  OutputAnswer,
  OutputRequest,
  Resources,
  RunResult,
  SessionAnswer,
  SessionRequest,
  SignalRequest,
  Telemetry,
} from '@berth/contracts';
import { readOutput } from '../state/kept-output';
import type { RunRecord, Verdict } from '../state/run-record';
import type { StateDirectory } from '../state/state-directory';
import { durationMsOf, readKeeperStatus } from './keeper-status';
import { readSpareStatus, redirectKeeper } from './keeper-mail';
import { outputFilesOf } from './output-files';
import type { ReportGathering } from './report-gathering';
import { Run, type RunContext } from './run';
import type { SupervisorContext } from './supervision';
import { Supervisor } from './supervisor';
import * as verdicts from './verdicts';

/** The runs of Berth's own agent, each with a supervisor while it lives. */
export class SupervisedRuns extends Holdings<Run> {
  private readonly supervised = new Map<string, { supervisor: Supervisor; done: Promise<void> }>();

  constructor(
    private readonly state: Pick<StateDirectory, 'home' | 'formerHomes'>,
    private readonly context: RunContext & SupervisorContext & { gathering: ReportGathering },
  ) {
    super(context.store.load().map((record) => new Run(record, context)));
    for (const run of this.all()) context.restarts.adopt(run);
  }

  /** Takes up the runs that an earlier agent started from this folder in this boot. No other agent can own them. */
  adopt(): void {
    for (const run of this.all()) {
      const { runId, mark, outcome } = run.record;
      if (outcome !== undefined || this.supervised.has(runId) || !this.owns(run)) continue;
      if (this.state.formerHomes.length > 0) redirectKeeper(mark, run.directory);
      this.supervise(run);
    }
  }

  /**
   * Finishes the runs that were recorded in another boot or another folder, without touching a process. Only for an
   * agent that knows the node id is its own.
   */
  finishForeignRuns(): void {
    for (const run of this.all()) {
      if (run.record.outcome !== undefined || this.owns(run)) continue;
      finishFromKeeperStatus(run);
      void this.context.store.removeScratch(run.directory);
    }
  }

  stop(run: Run, given: Verdict, reasonCode?: string): void {
    if (run.record.order?.restartOnNode && !run.record.unassigned) run.update({ unassigned: true });
    const verdict = reasonCode === 'noRoomToGrow' ? verdicts.refusedGrowth(run.record, given.message) : given;
    this.supervised.get(run.record.runId)?.supervisor.stop(verdict, reasonCode);
  }

  /** Resolves to whether the run was there to get the signal. */
  async signal({ runId, signal, to }: SignalRequest): Promise<boolean> {
    return (await this.supervised.get(runId)?.supervisor.signal(signal, to)) ?? false;
  }

  serveSession(request: SessionRequest): Promise<SessionAnswer> {
    const { runId } = request;
    return this.context.sessions.answer(request, this.get(runId), this.supervised.get(runId)?.supervisor);
  }

  resize(run: Run, limits: Resources, commanded: Cursor): void {
    Object.assign(run.record, { commanded, asked: limits });
    this.supervised.get(run.record.runId)?.supervisor.resize(limits);
  }

  async readOutput(request: OutputRequest): Promise<OutputAnswer> {
    const { runId, stream, offset } = request;
    const directory = this.context.store.directoryOf(runId);
    if (!existsSync(directory)) return { error: 'unknownRun' };
    const run = this.get(runId);
    const piece = await readOutput(directory, request, !run || run.record.outcome !== undefined);
    const record = piece.offset > offset ? (run?.record ?? this.context.store.recall(runId)) : undefined;
    return { ...piece, file: record && outputFilesOf(record)[stream] };
  }

  live(): Supervisor[] {
    return [...this.supervised.values()].map(({ supervisor }) => supervisor);
  }

  /** Each live run's peaks since the last call. */
  takePeaks(): NonNullable<Telemetry['runs']> {
    return [...this.supervised].map(([runId, { supervisor }]) => ({ runId, ...supervisor.takePeaks() }));
  }

  /** Resolves once every supervisor has noticed that the agent is stopping. */
  async settled(): Promise<void> {
    await Promise.all([...this.supervised.values()].map(({ done }) => done));
  }

  protected create(facts: RunFacts): Run {
    const enclosure = facts.order && this.context.runtimes.enclosureFor(facts.order, facts.mark);
    return this.storeAsHeld({ ...facts, home: this.state.home, ...enclosure });
  }

  protected launch(run: Run): void {
    this.context.logger.info({ runId: run.record.runId }, 'Starting a run.');
    this.context.gathering.noteAssigned(run.record.runId);
    this.supervise(run);
  }

  protected retire(runId: string, result?: RunResult): void {
    this.context.store.retire(runId, result);
  }

  protected restore(name: RunName, commanded: Cursor): Run | undefined {
    const { store } = this.context;
    if (!store.has(name.runId)) return undefined;
    const record = store.recall(name.runId) ?? { ...newFacts(name, commanded), home: this.state.home };
    return this.storeAsHeld({ ...record, commanded });
  }

  /** A run that was moved here without a status may have been started in the old place after its folder was copied. */
  private owns({ record: { home }, directory }: Run): boolean {
    if (home === this.state.home) return true;
    return this.state.formerHomes.includes(home) && readKeeperStatus(directory) !== undefined;
  }

  private storeAsHeld(record: RunRecord): Run {
    const run = new Run(record, this.context);
    try {
      this.context.store.hold(record);
    } catch (error) {
      // Without its record on disk, a run could start a second time.
      record.verdict = verdicts.unrecorded(error);
    }
    return run;
  }

  private supervise(run: Run): void {
    const { runId, order, verdict } = run.record;
    if (!order) {
      run.finish(verdict ?? verdicts.lost('The agent does not have this run.'));
      return;
    }
    const supervisor = new Supervisor(run, order, this.context);
    const restarts = run.record.restarted?.count;
    const done = supervisor.supervise().finally(() => {
      this.supervised.delete(runId);
      const startsAgain = run.record.restarted?.count !== restarts && !run.record.outcome;
      if (startsAgain && run.record.unassigned) run.requestStop({ result: 'cancelled' });
      if (startsAgain && !this.context.signal.aborted) this.supervise(run);
    });
    this.supervised.set(runId, { supervisor, done });
    if (order.interactive) void this.context.sessions.follow(run, supervisor, done);
  }
}

function finishFromKeeperStatus(run: Run): void {
  const status = { ...readKeeperStatus(run.directory), ...readSpareStatus(run.record.mark) };
  const { startedAtMs, exit } = status;
  // An exit by a signal is most likely the shutdown's doing, and no fault of the workload.
  if (exit && !exit.signal) {
    const verdict = run.record.verdict ?? verdicts.judgeExit(exit, run.record);
    const times = { startedAtMs: exit.atMs - (durationMsOf(status) ?? 0), finishedAtMs: exit.atMs };
    run.finish(verdict, { ...times, exitCode: verdicts.exitCodeOf(exit) });
  } else {
    run.finish(verdicts.lost('The machine restarted, or the state directory was copied from another.'), {
      startedAtMs,
    });
  }
}
