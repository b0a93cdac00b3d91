import { formatDuration } from '@berth/contracts';
import { dropFromAgenda, dueKeys, remind } from '@berth/decider';
import type { Pass } from './pass';
import { runsOf, type Moment, type Run, type State } from './state';

/** Berth's agent ends a run at its timeout itself. Placement steps in this much later, for agents that do not. */
const TIMEOUT_MARGIN_MS = 1000;

function deadlineMs({ startedAtMs, startByMs, timeoutMs }: Run): number {
  return startedAtMs === undefined ? startByMs : startedAtMs + (timeoutMs ?? Infinity) + TIMEOUT_MARGIN_MS;
}

export function watchDeadline(state: State, run: Run, moment: Moment): void {
  const atMs = deadlineMs(run);
  if (atMs < Infinity) remind(state.agendas.runs, run.id, atMs, moment);
  else dropFromAgenda(state.agendas.runs, run.id);
}

/** Gives up on runs that never start, and stops those that outlast their timeout. */
export function decideDeadlines(pass: Pass): void {
  const { state, nowMs } = pass;
  for (const run of runsOf(state, dueKeys(state.agendas.runs, nowMs))) {
    if (pass.full) return;
    if (run.phase !== 'open' || nowMs < deadlineMs(run)) continue;
    if (run.startedAtMs === undefined) {
      const waitedMs = run.startByMs - run.assignedAtMs;
      const message = `${run.node} did not start the run within ${formatDuration(waitedMs)}.`;
      const reason = { code: 'neverStarted', message, waitedMs };
      pass.stop(run, reason);
      pass.add({ type: 'berth.run.lost', data: { runId: run.id, node: run.node, workload: run.workload, reason } });
      pass.postpone(run);
    } else {
      const { timeoutMs = 0 } = run;
      pass.stop(run, {
        code: 'timedOut',
        message: `The run passed its timeout of ${formatDuration(timeoutMs)}.`,
        timeoutMs,
      });
    }
  }
}
