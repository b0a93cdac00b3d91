import type { Pass } from './pass';
import { withRun, type Candidate } from './search/candidate';
import { aboutRun, bookingOf } from './runs';
import { runsOf, workloadOf, type Node, type Run, type Workload } from './state';

function servedIndexes({ state, served }: Pass, workload: Workload): Set<number> {
  let indexes = served.get(workload.key);
  if (!indexes) {
    const replicas = workload.kind === 'service' ? runsOf(state, workload.runs).filter(({ stop }) => !stop) : [];
    served.set(workload.key, (indexes = new Set(replicas.map(({ index }) => index))));
  }
  return indexes;
}

/** Whether nothing has taken a lost run's place. */
function isStillWanted(pass: Pass, workload: Workload, { index }: Run): boolean {
  const served = servedIndexes(pass, workload);
  if (workload.deleted || served.has(index)) return false;
  return workload.kind === 'job' ? workload.retries.has(index) : served.size < workload.spec.replicas;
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
    const workload = workloadOf(pass.state, run);
    if (workload && isStillWanted(pass, workload, run) && fits(booked) && pass.hasSlot(run.profile)) {
      const reason = {
        code: 'nodeReturned',
        message: `${node.id} came back before the run was replaced, so it is kept.`,
      };
      pass.add({ type: 'berth.run.reinstated', data: { ...aboutRun(run), reason } });
      pass.book(booked, run.profile);
      servedIndexes(pass, workload).add(run.index);
      pass.postpone(run);
    } else {
      pass.stop(run, { code: 'stray', message: `${node.id} came back, but the run is no longer wanted.` });
    }
  }
}
