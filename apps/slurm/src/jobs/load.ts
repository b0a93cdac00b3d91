import type { Calls } from '@berth/client';
import { groupBy, MINUTE_MS, type JobView } from '@berth/contracts';
import type { Api } from '../api';
import { unionOf, type JobRef } from '../values/job-id';
import { berthNameOf } from './notes';
import { liveStatuses, narrowed, rowsOf, type Row } from './rows';

/** A request's first line and headers may have 16Ki. */
const IDS_LENGTH = 6000;

/** How long a job that has ended stays in the queue's lists, unless it is asked for by id. */
export const MIN_JOB_AGE_MS = 5 * MINUTE_MS;

export const unfinished = ['pending', 'waiting', 'running'];

export interface Selection {
  refs?: readonly JobRef[];
  /** Filters for the API. */
  query?: Calls['jobs']['request']['query'];
  /** If given, only jobs that have one of these names need be read. */
  names?: readonly string[];
  /** The tasks that have ended are not wanted. */
  onlyLive?: boolean;
}

/** Asks about many ids in as few requests as will hold them. */
async function inBatches<Item>(ids: Iterable<string>, ask: (ids: string[]) => Promise<Item[]>): Promise<Item[]> {
  const batches = [...new Set(ids)].join(',').match(new RegExp(`[^,].{0,${IDS_LENGTH}}(?=,|$)`, 'g')) ?? [];
  const items: Item[][] = [];
  for (const batch of batches) items.push(await ask(batch.split(',')));
  return items.flat();
}

export function jobsWithIds(api: Api, ids: Iterable<string>, query?: Selection['query']): Promise<JobView[]> {
  return inBatches(ids, (some) => api.list('jobs', { ...query, ids: some }));
}

/** Jobs of an earlier release have no number, and so no id that Slurm's clients could read. */
export async function loadJobs(api: Api, { refs, query, names }: Selection): Promise<JobView[]> {
  const [name, ...others] = names ?? [];
  const filters = { ...query, workload: name === undefined || others.length > 0 ? undefined : berthNameOf(name) };
  const ids = refs?.map(({ number }) => String(number));
  const jobs = await (ids ? jobsWithIds(api, ids, filters) : api.list('jobs', filters));
  return jobs.filter(({ number }) => number !== undefined).sort((a, b) => (a.number ?? 0) - (b.number ?? 0));
}

function mayHaveRuns(
  { running, succeeded, failed, startedAt, finishedAt, taskIndexes }: JobView,
  onlyLive?: boolean,
): boolean {
  if (onlyLive) return running > 0;
  return (
    running + succeeded + failed > 0 ||
    (startedAt ?? finishedAt ?? taskIndexes?.retrying ?? taskIndexes?.cancelled) !== undefined
  );
}

export async function loadRows(api: Api, jobs: readonly JobView[], { refs, onlyLive }: Selection): Promise<Row[]> {
  const ids = jobs.filter((job) => mayHaveRuns(job, onlyLive)).map(({ id }) => id);
  // The runs are stored with their jobs, whose list has just caught up. Only the end of a job can be known sooner.
  const live = onlyLive && { status: liveStatuses, catchUp: 'false' };
  const runs = groupBy(
    await inBatches(ids, (some) => api.list('runs', { jobs: some, ...live })),
    ({ job = '' }) => job,
  );
  const refsOf = groupBy(refs ?? [], ({ number }) => String(number));
  return jobs.flatMap((job) => {
    const rows = rowsOf(job, runs.get(job.id) ?? []);
    const wanted = refsOf.get(String(job.number))?.map(({ indexes }) => indexes);
    if (!wanted?.every((indexes) => indexes !== undefined)) return rows;
    const indexes = unionOf(wanted);
    return rows.flatMap((row) => narrowed(row, indexes));
  });
}

export async function findRows(api: Api, selection: Selection): Promise<Row[]> {
  return loadRows(api, await loadJobs(api, selection), selection);
}
