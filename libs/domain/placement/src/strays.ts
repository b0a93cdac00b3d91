import type { Pass } from './pass';
import { withRun, type Candidate } from './search/candidate';
import { aboutRun, bookingOf } from './runs';
import { runsOf, workloadOf, type Node, type Run, type State } from './state';

/** Whether nothing has taken a lost run's place. `kept` holds the strays that this pass has already reinstated. */
function isStillWanted(state: State, run: Run, kept: readonly Run[]): boolean {
  const workload = workloadOf(state, run);
  if (!workload || workload.deleted) return false;
  const peers = kept.filter((other) => workloadOf(state, other) === workload);
  if (workload.kind === 'job')
    return workload.retries.has(run.index) && !peers.some(({ index }) => index === run.index);

  const indexes = new Set(
    [...runsOf(state, workload.runs), ...peers].filter(({ stop }) => !stop).map(({ index }) => index),
  );
  return !indexes.has(run.index) && indexes.size < workload.spec.replicas;
}

function fits({ free, devices }: Candidate): boolean {
  return free.cpuMillis >= 0 && free.memoryBytes >= 0 && devices.every(({ freeMillis }) => freeMillis >= 0);
}

/** A node that comes back keeps the runs that nothing has replaced, and stops the others. */
export function decideStrays(pass: Pass, node: Node): void {
  if (node.silentMs > 0) return;
  for (const run of runsOf(pass.state, node.strays)) {
    const candidate = pass.fleet.get(node.id);
    if (run.stop || !candidate) continue;
    const booked = withRun(candidate, bookingOf(run));
    if (isStillWanted(pass.state, run, pass.reinstated) && fits(booked) && pass.hasSlot(run.profile)) {
      const reason = {
        code: 'nodeReturned',
        message: `${node.id} came back before the run was replaced, so it is kept.`,
      };
      pass.add({ type: 'berth.run.reinstated', data: { ...aboutRun(run), reason } });
      pass.book(booked, run.profile);
      pass.reinstated.push(run);
      pass.postpone(run);
    } else {
      pass.stop(run, { code: 'stray', message: `${node.id} came back, but the run is no longer wanted.` });
    }
  }
}
