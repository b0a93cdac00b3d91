import type { Draft } from '@berth/contracts';
import { runFinished } from './events';

/* For the deciders that learn from runs: what placement and other runners put in the log. */

const reason = { code: 'test', message: 'For a test.' };
let serial = 0;

export const times = (count: number, make) => Array.from({ length: count }, (_, index) => make(index));

/** The outcome of a run that Berth did not assign. */
export function succeeded(node: string, { workload = 'build', ...outcome } = {}) {
  return runFinished({ node, runId: `run-${++serial}`, workload }, outcome);
}

export function failed(node: string, outcome = {}) {
  return succeeded(node, { result: 'failed', ...outcome });
}

/** A task's run, for `runAssigned` and the reports about it. With `job: undefined` it is a service's replica. */
export function aRun(node: string, fields = {}) {
  const limits = { cpuMillis: 1000, memoryBytes: 2 ** 30 };
  return { node, runId: `run-${++serial}`, workload: 'build', job: 'build-1', index: serial, limits, ...fields };
}

export function runAssigned(run) {
  return (nowMs: number): Draft => ({
    type: 'berth.run.assigned',
    data: {
      attempt: 1,
      tasks: 1,
      revision: 1,
      runtime: 'process',
      queuedAt: new Date(nowMs).toISOString(),
      reason,
      ...run,
    },
  });
}

export function runUnassigned({ node, runId, workload }, code = 'notNeeded'): Draft {
  return { type: 'berth.run.unassigned', data: { node, runId, workload, reason: { ...reason, code } } };
}

export function runLost({ node, runId, workload }, code = 'nodeLost'): Draft {
  return { type: 'berth.run.lost', data: { node, runId, workload, reason: { ...reason, code } } };
}

export function nodeLost(node: string, blamed = true): Draft {
  return { type: 'berth.node.lost', data: { node, blamed, reason } };
}
