import { hasIndex, readIndexes, type Dependency, type JobView } from '@berth/contracts';
import type { Api } from '../api';
import { jobsWithIds } from './load';
import { isArray, type Row } from './rows';

/** Slurm's types of dependency, and what each waits for in Berth. */
export const dependencyTypes = {
  after: 'started',
  afterany: 'ended',
  afterok: 'succeeded',
  afternotok: 'unsuccessful',
  aftercorr: 'each',
} as const satisfies Record<string, Dependency['when']>;

export type RowWithDependency = Row & { dependency?: string };

/** How the job or its one task has ended, as far as the job's view tells. */
function resultOf(job: JobView, task: number | undefined): string | undefined {
  if (task === undefined) return job.finishedAt === undefined ? undefined : job.status;
  const { failed, cancelled = [] } = job.taskIndexes ?? {};
  if ([failed, ...cancelled.map(({ indexes }) => indexes)].some((some) => hasIndex(readIndexes(some), task)))
    return 'failed';
  return job.finishedAt === undefined ? undefined : 'succeeded';
}

function describe({ when, task }: Dependency, awaited: JobView | undefined): string[] {
  if (!awaited) return [];
  const result = resultOf(awaited, task);
  const isMet = {
    started: (result ?? awaited.startedAt) !== undefined,
    ended: result !== undefined,
    succeeded: result === 'succeeded',
    each: result === 'succeeded',
    failed: result === 'failed',
    unsuccessful: result !== undefined && result !== 'succeeded',
  }[when];
  const type = Object.entries(dependencyTypes).find(([, each]) => each === when)?.[0] ?? 'afternotok';
  const id = `${awaited.number ?? awaited.id}${isArray(awaited) ? `_${task ?? '*'}` : ''}`;
  return isMet ? [] : [`${type}:${id}(${result === undefined ? 'unfulfilled' : 'failed'})`];
}

/** Adds what each row still waits for, as in `afterok:17(unfulfilled)`. */
export async function withDependencies(api: Api, rows: readonly Row[]): Promise<RowWithDependency[]> {
  const waits = ({ run, state }: Row): boolean => !run && (state === 'PENDING' || state === 'CANCELLED');
  const ids = rows.filter(waits).flatMap(({ job }) => job.after?.map((each) => each.job) ?? []);
  const awaited = new Map((await jobsWithIds(api, ids)).map((job) => [job.id, job]));
  return rows.map((row) => {
    if (!waits(row)) return row;
    const parts = row.job.after?.flatMap((each) => describe(each, awaited.get(each.job))) ?? [];
    if (row.job.reason?.code === 'serial') parts.push('singleton(unfulfilled)');
    return { ...row, dependency: parts.join(',') || undefined };
  });
}
