import { reportedTimes, steadyNowMs } from '@berth/client/link';
import { messageOf, SECOND_MS } from '@berth/contracts';
import type { Verdict } from '../state/run-record';
import { countDropped, describeDropped } from './dropped-files';
import type { Gauge } from './gauge';
import { durationMsOf, type KeeperStatus } from './keeper-status';
import { outputFilesOf } from './output-files';
import { POLL_MS, type Supervision } from './supervision';
import * as verdicts from './verdicts';

const DRAINS_WITHIN_MS = 2 * SECOND_MS;
/** An output file may be on a slow disk, and whoever sees the outcome expects it to be whole. */
const COPIES_WITHIN_MS = 30 * SECOND_MS;

/** Ends what is left of a run and gives it its outcome, unless it is to start again. One that was not `watched` has no peak. */
export async function endRun(
  supervision: Supervision,
  gauge: Gauge,
  { startedSteadyMs, watched }: { startedSteadyMs: number; watched: boolean },
): Promise<void> {
  const { run, order, enclosure, context } = supervision;
  supervision.endSideWork();
  const figures = gauge.figures();
  await clear(supervision, gauge);

  const end = await awaitDrained(supervision);
  const { exit } = end;
  const { oom, neverRan, group } = await enclosure.dismantle();
  const ownEnd = neverRan ?? verdicts.judgeExit(exit, run.record, oom);
  if (!supervision.killed && (await context.restarts.takeOver(run, run.record.verdict ?? ownEnd, end))) return;
  const exitCode = exit && verdicts.exitCodeOf(exit);
  const droppedFiles = countDropped(run.directory, order);
  const verdict = await freeDiskIfShort(
    supervision,
    verdicts.withCopyFault(run.record.verdict ?? ownEnd, end.copyFault),
  );
  const message = verdict.message ?? (droppedFiles === undefined ? undefined : describeDropped(droppedFiles));
  const times = reportedTimes(startedSteadyMs, exit && startedSteadyMs + (durationMsOf(end) ?? 0));
  const peak = watched && !neverRan ? gauge.finalPeak({ maxRssBytes: exit?.maxRssBytes, group }) : {};
  const left = { droppedFiles, outputFiles: order.output && outputFilesOf(run.record) };
  const signal = exit?.signal ?? undefined;
  run.finish({ ...verdict, message }, { ...figures, ...peak, ...times, ...left, exitCode, signal, oom });
}

/** For a run that could not be started, or looked after. */
export async function giveUp({ run, enclosure, cap, context }: Supervision, error: unknown): Promise<void> {
  const refused = error instanceof verdicts.StartFailure;
  if (!refused) context.logger.error({ runId: run.record.runId, err: error }, 'Cannot look after a run.');
  await enclosure.signal('SIGKILL').catch(() => undefined);
  await cap.release().catch(() => undefined);
  await enclosure.dismantle().catch(() => undefined);
  const nodeFault = run.record.started ? verdicts.lost : verdicts.rejected;
  run.finish(refused ? error.verdict : nodeFault(`The agent could not run it: ${messageOf(error)}.`));
}

/** Ends every process that is left. A run over its cap gets no grace, since it could take the machine with it. */
async function clear(supervision: Supervision, gauge: Gauge): Promise<void> {
  const { run, enclosure, cap, stopSignals, status } = supervision;
  const limitBytes = cap.graceLimitBytes(gauge.usedBytes);
  let mustKill = run.record.verdict?.oom !== undefined;
  for (let round = 1; !(await enclosure.isEmpty()); round++) {
    mustKill ||= supervision.killed || (gauge.usedBytes ?? 0) > limitBytes || steadyNowMs() >= stopSignals.killAtMs;
    if (mustKill) await enclosure.signal('SIGKILL');
    await cap.release();
    if (!mustKill) await stopSignals.advance(status.read()?.exit !== undefined);
    // Most trees are gone at once, and each look at one that is not lists the machine's processes.
    await supervision.pause(Math.min(round * 10, 4 * POLL_MS));
    if (gauge.dueInMs <= 0) await gauge.measure(run.record.inForce.memoryBytes);
  }
  await cap.release();
}

/** A process that escaped may hold the output open for ever, so only the exit code is waited for without a limit. */
async function awaitDrained(supervision: Supervision): Promise<Partial<KeeperStatus>> {
  const deadlineMs = steadyNowMs() + (supervision.order.output ? COPIES_WITHIN_MS : DRAINS_WITHIN_MS);
  for (;;) {
    const { status, kept } = supervision.status.look();
    if (!status || !kept || status.drained || (status.exit && steadyNowMs() > deadlineMs)) return status ?? {};
    await supervision.pause(POLL_MS);
  }
}

/**
 * On a disk that is short, the work folder goes before the outcome does, so that the next run finds room. Returns the
 * verdict, which for a failure then names the shortage.
 */
async function freeDiskIfShort(supervision: Supervision, verdict: Verdict): Promise<Verdict> {
  const { disk, store } = supervision.context;
  const failed = verdict.result === 'failed';
  const shortage = failed || disk.shortage !== undefined ? disk.look() : undefined;
  if (shortage === undefined) return verdict;
  await store.removeScratch(supervision.run.directory);
  return failed && !supervision.killed ? { ...verdict, message: `${verdict.message} ${shortage}` } : verdict;
}
