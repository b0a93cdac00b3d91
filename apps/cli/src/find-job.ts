import type { ApiClient } from '@berth/client';
import { InputError, quoteValue, type JobView } from '@berth/contracts';
import { ifFound } from './connect';
import { say } from './display/terminal';
import { refuseEmptyIds } from './each-id';

/** The job with this id or number, or else the latest submission of this name. */
export async function findJob(client: ApiClient, typed: string): Promise<JobView | undefined> {
  const job = await ifFound(client.call('job', { params: { id: typed } }));
  if (job) return job;
  const [latest, earlier] = (await client.call('jobs', { query: { workload: typed, order: 'newest', limit: 2 } }))
    .items;
  if (latest && earlier) say(`Several jobs are named ${typed}. This is the latest, ${latest.id}.`);
  return latest;
}

export async function requireJob(client: ApiClient, typed: string): Promise<JobView> {
  refuseEmptyIds([typed], "A job's id");
  const job = await findJob(client, typed);
  if (job) return job;
  throw new InputError({ problem: `There is no job ${quoteValue(typed)}.`, hint: '`berth get jobs` lists them.' });
}
