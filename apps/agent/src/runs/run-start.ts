import type { ChildProcess } from 'node:child_process';
import { realpathSync } from 'node:fs';
import { steadyNowMs, wallOffsetMs } from '@berth/client/link';
import { SECOND_MS } from '@berth/contracts';
import type { ProcessId } from '@berth/proc';
import { stdinOf } from '../attachments/places';
import { withdraw, type KeeperStatus } from './keeper-status';
import { outputCopiesOf } from './output-files';
import { POLL_MS, type Supervision } from './supervision';
import * as verdicts from './verdicts';

/** The agent's own keeper tells it of a start, so this only matters if an earlier agent's takes the run first. */
const OWN_KEEPER_POLL_MS = SECOND_MS;

export interface Start {
  root: ProcessId;
  pipes?: string[];
  startedSteadyMs: number;
}

/** Starts a run, unless a keeper has it already, and waits for its first process. Throws if there will be none. */
export async function startRun(supervision: Supervision): Promise<Start> {
  const { status, order } = supervision;
  status.open();
  const asked = status.adopted ? undefined : await launch(supervision);
  const { root, pipes, startedAtMs, startedSteadyMs, error } = await awaitStart(supervision, asked);
  const program = order.script ? 'script' : (order.command?.[0] ?? order.runtime);
  if (error) throw new verdicts.StartFailure(verdicts.notStarted(program, error));
  if (!root || startedAtMs === undefined) throw new Error('its keeper died while starting it');
  return { root, pipes, startedSteadyMs: startedSteadyMs ?? Math.min(startedAtMs - wallOffsetMs(), steadyNowMs()) };
}

/** Returns the keeper that has been asked to start the run. */
async function launch({ run, order, context, enclosure, sideWork }: Supervision): Promise<ChildProcess> {
  const checkWanted = (): void => {
    context.signal.throwIfAborted();
    if (run.record.verdict) throw new verdicts.StartFailure(run.record.verdict);
  };
  checkWanted();
  const shortage = context.disk.shortage && context.disk.look();
  if (shortage) throw new verdicts.StartFailure(verdicts.rejected(shortage));
  // Without its record on disk, a run could start a second time. The rest is got ready meanwhile.
  const unrecorded = context.store.commit(run.record).then(() => undefined, verdicts.unrecorded);
  await context.tokens.provide(run, sideWork).finally(checkWanted);
  const invocation = await context.sessions.prepare(run, order, sideWork).finally(checkWanted);
  const refusal = await unrecorded.finally(checkWanted);
  if (refusal) throw new verdicts.StartFailure(refusal);

  const { mark, inForce, engine } = run.record;
  const request = {
    ...enclosure.admit(invocation, inForce),
    copies: outputCopiesOf(run.record, order, context.keeper),
  };
  const stdin = order.stdin && stdinOf(realpathSync.native(run.directory));
  const again = run.record.restarted && true;
  // A container's first process is only the engine's client, whose size says nothing.
  return context.keeper.start(run.directory, mark, { ...request, stdin, again }, engine === undefined);
}

/** On a busy machine a keeper may take any time, so it is waited for as long as it lives and the run is wanted. */
async function awaitStart(supervision: Supervision, asked: ChildProcess | undefined): Promise<KeeperStatus> {
  const { record, directory } = supervision.run;
  if (asked) await supervision.pause(OWN_KEEPER_POLL_MS);
  for (;;) {
    const { status, kept } = supervision.status.look();
    if (status && (status.root ?? status.error ?? status.exit ?? !kept)) return status;
    if (!status && (record.verdict ?? !asked?.connected) && withdraw(directory)) {
      throw record.verdict
        ? new verdicts.StartFailure(record.verdict)
        : new Error('its keeper died before starting it');
    }
    await supervision.pause(asked ? OWN_KEEPER_POLL_MS : POLL_MS);
  }
}
