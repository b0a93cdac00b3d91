import { count, type JobResult, type Reason } from '@berth/contracts';
import type { Pass } from '../pass';
import { Placer, type Shortage, type Start } from '../placer';
import { runsOf, type Job } from '../state';
import { awaitsSize } from '../tight';

/** A job whose retries each need something else tries this many of them in vain before it leaves the rest for later. */
const MAX_REFUSED_RETRIES = 32;

/** One task's failure does not stop the others, so a job ends when every task has. */
function verdictOf(job: Job): { result: JobResult; reason: Reason } | undefined {
  const { succeeded, failed } = job;
  const tasks = count(job.spec.tasks, 'task');
  const figures = { succeeded, failed };
  if (succeeded >= job.spec.tasks) {
    return {
      result: 'succeeded',
      reason: { code: 'succeeded', message: `${succeeded} of ${tasks} succeeded.`, ...figures },
    };
  }
  if (job.deleted)
    return { result: 'cancelled', reason: { code: 'deleted', message: 'The job was deleted.', ...figures } };
  if (job.tasks.size > 0 || job.nextIndex < job.spec.tasks) return undefined;
  const message = `${failed} of ${tasks} failed. ${job.firstFailure ?? ''}`;
  return { result: 'failed', reason: { code: 'tasksFailed', message, ...figures } };
}

function* retriesOf(job: Job): Generator<Start> {
  for (const index of job.retries) {
    const task = job.tasks.get(index);
    if (!task) continue;
    const { attempts, queuedAtMs, failedOn, killedAtBytes } = task;
    yield {
      index,
      attempt: attempts + 1,
      queuedAtMs,
      failedOn,
      killedAtBytes,
      title: `Task ${index} (attempt ${attempts + 1})`,
    };
  }
}

/** Starts the tasks that lack a run, retries first, and ends the job when nothing is left. */
export function reconcileJob(pass: Pass, job: Job): Shortage | 'ended' | undefined {
  if (job.ended) return 'ended';
  const verdict = verdictOf(job);
  if (verdict) {
    const reason = job.deleted
      ? verdict.reason
      : { code: 'notNeeded', message: 'The job is complete without this run.' };
    for (const run of runsOf(pass.state, job.runs)) pass.stop(run, reason);
    pass.add({ type: 'berth.job.finished', data: { workload: job.name, job: job.id, ...verdict } });
    return 'ended';
  }
  for (const run of runsOf(pass.state, job.surplus)) {
    pass.stop(run, { code: 'notNeeded', message: `Another run has completed task ${run.index}.` });
  }
  if (awaitsSize(pass, job)) return undefined;

  const placer = new Placer(pass, job, { revision: 1, template: job.spec.template }, () => true);
  let firstShortage: Shortage | undefined;
  let refusals = 0;
  for (const start of retriesOf(job)) {
    if (pass.full || refusals === MAX_REFUSED_RETRIES) break;
    const shortage = placer.place(start);
    if (shortage?.general) return shortage;
    firstShortage ??= shortage;
    if (shortage) refusals += 1;
  }
  for (let index = job.nextIndex; index < job.spec.tasks && !pass.full; index++) {
    const shortage = placer.place({ index, attempt: 1, queuedAtMs: job.submittedAtMs, title: `Task ${index}` });
    if (shortage) return shortage;
  }
  return firstShortage;
}
