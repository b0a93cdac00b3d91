import { formatBytes, ranOutOfMemory, type RunResult } from '@berth/contracts';
import type { View } from '@berth/decider';
import type { Run } from './run';

/** `withdrawn`: placement itself stopped the run, which says nothing about the work or the node. */
export type Ending = 'succeeded' | 'ownFailure' | 'nodeFailure' | 'withdrawn';

/** An agent that is told to stop a run for its timeout knows only that it was cancelled. */
export function resultOf({ outcome, stop, lost }: View<Run>): RunResult {
  if (!outcome || (lost && outcome.result === 'cancelled')) return 'lost';
  return stop?.reason.code === 'timedOut' && outcome.result === 'cancelled' ? 'timedOut' : outcome.result;
}

export function endingOf(run: View<Run>): Ending {
  const result = resultOf(run);
  if (result === 'succeeded') return 'succeeded';
  const cause = run.stop?.reason.code;
  if (cause !== undefined && cause !== 'timedOut' && cause !== 'neverStarted') return 'withdrawn';
  return result === 'failed' || result === 'timedOut' ? 'ownFailure' : 'nodeFailure';
}

/** Reads on from the run's name: `exited with code 7 on n1`. */
export function describeEnding(run: View<Run>): string {
  const { outcome, lost, node } = run;
  if (!outcome) return lost?.reason.code === 'neverStarted' ? `never started on ${node}` : `was lost with ${node}`;
  if (ranOutOfMemory(run.outcome)) return `outgrew its cap of ${formatBytes(run.limits.memoryBytes)} on ${node}`;
  const result = resultOf(run);
  const detail = outcome.message ? ` (${outcome.message.slice(0, 200).replace(/[\p{Surrogate}.]$/u, '')})` : '';
  if (result === 'timedOut') return `timed out on ${node}`;
  if (result !== 'failed' && result !== 'succeeded') return `was ${result} on ${node}${detail}`;
  const how = outcome.exitCode === undefined ? result : `exited with code ${outcome.exitCode}`;
  return `${how} on ${node}${detail.toLowerCase() === ` (${how})` ? '' : detail}`;
}
