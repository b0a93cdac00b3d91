import { constants } from 'node:os';
import { formatBytes, formatDuration, SECOND_MS } from '@berth/contracts';
import { causeOf } from '@berth/files';
import type { Oom } from '../enclosures/enclosure';
import type { RunRecord, Verdict } from '../state/run-record';
import type { Exit, KeeperStatus } from './keeper-status';

/* How a run's end is judged and worded. */

const MORE_MEMORY = 'Raise resources.memory, or the memory of its profile.';
const OWN_LIMIT: Oom = { killed: true, ownLimit: true };

/** Thrown where a run cannot be started. */
export class StartFailure extends Error {
  constructor(readonly verdict: Verdict) {
    super(verdict.message);
  }
}

export const lost = (message: string): Verdict => ({ result: 'lost', message });
/** The workload is at fault, and would fail on any node like this one. */
export const failed = (message: string, exitCode?: number): Verdict => ({ result: 'failed', message, exitCode });
/** The node is at fault, and another may do better. */
export const rejected = (message: string): Verdict => ({ result: 'rejected', message });

export function unrecorded(error: unknown): Verdict {
  return rejected(`The agent cannot write to its state directory: ${causeOf(error)}.`);
}

/** The advice for a run that needs more than it may ever have. */
function adviceAtLimit({ order }: RunRecord): string {
  const gaveNone = order?.grow && order.grow.askedBytes === undefined && order.profile === undefined;
  return gaveNone ? 'Give it resources.memory, or raise the policy’s sizing.growTo.' : MORE_MEMORY;
}

/** The advice for a run that ran out at its present cap, which Berth may have chosen. */
function adviceAtCap({ order, inForce }: RunRecord): string {
  if (!order?.grow || inForce.memoryBytes >= order.grow.toBytes) return MORE_MEMORY;
  return order.grow.askedBytes === undefined && order.profile === undefined
    ? 'Give it resources.memory, so that all of it is booked before it starts.'
    : 'Berth had booked less than was asked for, so the task starts again with more, and uses none of its retries.';
}

function killedAtCap(message: string): Verdict {
  return { ...failed(message), oom: OWN_LIMIT };
}

/** Reads on from "over" or "at". */
function limitOf({ order, inForce }: RunRecord, cap: string): string {
  const toBytes = order?.grow?.toBytes ?? 0;
  return toBytes > 0 && toBytes >= inForce.memoryBytes
    ? `the ${formatBytes(toBytes)} that it may grow to`
    : `${cap} of ${formatBytes(inForce.memoryBytes)}`;
}

export function overCap(record: RunRecord, usedBytes: number): Verdict {
  const figures = `${formatBytes(usedBytes)} of memory, over ${limitOf(record, 'its cap')}`;
  return killedAtCap(`Killed for using ${figures}. ${adviceAtLimit(record)}`);
}

/** `why` is placement's own sentence. */
export function refusedGrowth(record: RunRecord, why = ''): Verdict {
  return killedAtCap(`Killed for lack of room to grow. ${why} ${adviceAtCap(record)}`);
}

export function unanswered(record: RunRecord, waitedMs: number): Verdict {
  const waited = formatDuration(Math.round(waitedMs / SECOND_MS) * SECOND_MS);
  const what = `Killed at its memory cap of ${formatBytes(record.inForce.memoryBytes)}`;
  const why = `it asked for more, and had no answer in ${waited}. See that this node can reach Berth`;
  return killedAtCap(`${what}: ${why}. ${adviceAtCap(record)}`);
}

export function overDiskLimit(usedBytes: number, limitBytes: number): Verdict {
  const figures = `${formatBytes(usedBytes)} in its work folder, over this node’s limit of ${formatBytes(limitBytes)}`;
  return failed(`Killed for keeping ${figures}. Write less, give it a workdir, or raise the agent’s --run-disk.`);
}

export function fillingDisk(takenBytes: number, freeBytes: number): Verdict {
  const figures = `it had just taken ${formatBytes(takenBytes)}, and ${formatBytes(freeBytes)} was left`;
  const hint = 'Free some room there, write less, or give it a workdir on another disk.';
  return failed(`Killed for filling the disk that Berth keeps its data on: ${figures}. ${hint}`);
}

/** With a shell's exit codes: 127 for what is missing, and 126 for what is there but cannot be run. */
export function notStarted(program: string, { code, message }: NonNullable<KeeperStatus['error']>): Verdict {
  const cannot = `Cannot start "${program}"`;
  switch (code) {
    case 'output':
      return failed(`Cannot write its output to ${message}.`);
    case 'ENOENT':
      return failed(`${cannot}: the interpreter that it names is missing, or its first line ends in CR LF.`, 127);
    case 'E2BIG':
      return failed(`${cannot}: an argument or variable is longer than Linux allows (128Ki).`, 126);
    case 'EACCES':
    case 'ENOEXEC':
    case 'ERR_INVALID_ARG_VALUE':
      return failed(`${cannot}: ${message}.`, 126);
    default:
      return rejected(`${cannot}: ${message}.`);
  }
}

/** Like a shell's `>`, a file that lacks part of the output spoils a success. */
export function withCopyFault(verdict: Verdict, fault: string | undefined): Verdict {
  if (fault === undefined) return verdict;
  const message = [verdict.message, `Some of its output is missing from ${fault}.`].filter(Boolean).join(' ');
  return { ...verdict, result: verdict.result === 'succeeded' ? 'failed' : verdict.result, message };
}

export function exitCodeOf({ code, signal }: Pick<Exit, 'code' | 'signal'>): number {
  return code ?? 128 + (signal ? constants.signals[signal] : 0);
}

/** For a run that ended without the agent's doing. `oom` is what the kernel knows, where it enforced the cap. */
export function judgeExit(exit: Exit | undefined, record: RunRecord, oom?: Oom): Verdict {
  const { order } = record;
  if (!exit) return lost('The process that kept this run is gone, so its exit code is unknown.');
  const exitCode = exitCodeOf(exit);
  if (exitCode === 0) return { result: 'succeeded', oom };
  if (oom?.killed && oom.ownLimit) {
    return { ...failed(`Killed at ${limitOf(record, 'its memory cap')}. ${adviceAtLimit(record)}`), oom };
  }
  if (order?.oomExitCodes?.includes(exitCode)) {
    const message = `Exited with code ${exitCode}, which its oomExitCodes list as out of memory. ${adviceAtCap(record)}`;
    return { ...failed(message), oom: { killed: false, ...oom, ownLimit: true } };
  }
  if (oom?.killed && oom.ownLimit === undefined) {
    return { ...failed(`Killed for lack of memory. ${adviceAtLimit(record)}`), oom };
  }
  if (oom?.killed) return { ...failed('Killed by the kernel for lack of memory, though not at its own cap.'), oom };
  return { ...failed(exit.signal ? `Killed by ${exit.signal}.` : `Exited with code ${exitCode}.`), oom };
}
