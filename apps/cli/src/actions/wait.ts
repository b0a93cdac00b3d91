import type { ApiClient } from '@berth/client';
import type { JobView } from '@berth/contracts';
import { connect, patiently } from '../connect';
import { progressLine } from '../display/job-progress';
import { showing } from '../display/progress';
import { print, say } from '../display/terminal';
import { exitCodes } from '../failure';
import { requireJob } from '../find-job';
import { outcomeLines, sayHowToGoOn, sayIfFilesDropped } from '../runs/job-outcome';
import { PollDelay } from '../runs/poll-delay';
import { timeoutOf } from '../runs/wait-for-work';
import { hasEnded } from '../runs/watch-job';

/** Their ids must fit in an address. */
const JOBS_PER_REQUEST = 50;

export interface WaitOptions {
  timeout?: string;
  json?: boolean;
}

/** Returns the exit code. */
export async function wait(typed: string[], { json, ...flags }: WaitOptions): Promise<number> {
  const timeoutMs = timeoutOf({ ...flags, wait: true });
  const client = connect();
  const found = new Map<string, JobView>();
  for (const each of typed) {
    const job = await requireJob(client, each);
    found.set(job.id, job);
  }

  const jobs = await awaitJobs(patiently(client), found, timeoutMs);
  if (json) await print([JSON.stringify(jobs)]);
  else for (const job of jobs) await print(await outcomeLines(client, job));
  if (!jobs.every(hasEnded)) {
    say(`Gave up after ${flags.timeout}. The work goes on.`);
    return exitCodes.timedOut;
  }
  if (!json) {
    for (const job of jobs) await sayIfFilesDropped(client, job);
    sayHowToGoOn(jobs);
  }
  return jobs.every(({ status }) => status === 'succeeded') ? exitCodes.done : exitCodes.no;
}

/** A job that the list no longer has is asked for by itself, and so is an error and not waited for for ever. */
async function readAgain(client: ApiClient, jobs: JobView[]): Promise<JobView[]> {
  const fresh: JobView[] = [];
  for (let at = 0; at < jobs.length; at += JOBS_PER_REQUEST) {
    const ids = jobs.slice(at, at + JOBS_PER_REQUEST).map(({ id }) => id);
    const listed = await client.list('jobs', { ids });
    for (const id of ids)
      fresh.push(listed.find((job) => job.id === id) ?? (await client.call('job', { params: { id } })));
  }
  return fresh;
}

/** The jobs as they ended, or as they stand when the time is up. */
function awaitJobs(client: ApiClient, jobs: Map<string, JobView>, timeoutMs: number): Promise<JobView[]> {
  const beganMs = performance.now();
  const delay = new PollDelay();
  return showing(async (offer) => {
    while (true) {
      const [all, elapsedMs] = [[...jobs.values()], performance.now() - beganMs];
      const open = all.filter((job) => !hasEnded(job));
      if (open.length === 0 || elapsedMs >= timeoutMs) return all;
      offer(() => progressLine(all, elapsedMs));
      await delay.pause();
      for (const job of await readAgain(client, open)) jobs.set(job.id, job);
    }
  });
}
