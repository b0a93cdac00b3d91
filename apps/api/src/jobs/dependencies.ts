import {
  formatIndexes,
  groupBy,
  hasIndex,
  indexesOfJob,
  limits,
  orderByAfter,
  quoteValue,
  type DataOf,
  type Dependency,
  type JobResult,
} from '@berth/contracts';
import { ApiProblem, documentsRefused } from '../http/problems';
import type { OperatorEvent } from '../operator-events';
import type { Job, JobFinder } from './job-finder';
import { resultOfTask, succeededOf } from './tasks';

type Submission = DataOf<'berth.job.submitted'>;

function unknownJob(document: number, place: number, job: string): ApiProblem {
  const problem = `${quoteValue(job)} is neither the name of a job in this file nor the id of a listed job; \`berth get jobs\` shows the ids`;
  return documentsRefused([{ document, path: ['after', place], problem }]);
}

/** Placement soon forgets a job that has ended, so the submission brings what it has to know of such a one. */
function linkTo(other: Job, { when, task }: Dependency): Dependency {
  const link = { job: other.id, when, task };
  if (other.finishedAt === undefined) return link;
  const result = other.status as JobResult;
  if (result === 'succeeded') return { ...link, result };
  const succeeded = when === 'each' ? succeededOf(other) : undefined;
  const taskResult = task === undefined ? undefined : resultOfTask(other, task);
  return { ...link, result, taskResult, succeeded: succeeded && formatIndexes(succeeded) };
}

/**
 * The events of some documents, with ids in each job's `after`, and each job behind those of the file that it waits
 * for. A member can wait only for their own team's jobs.
 */
export async function linkJobs(
  finder: JobFinder,
  byDocument: OperatorEvent[][],
  team: string | undefined,
): Promise<OperatorEvent[]> {
  const jobs = byDocument.flatMap(([event], document) =>
    event?.type === 'berth.job.submitted' ? [{ document, data: event.data }] : [],
  );
  if (!jobs.some(({ data }) => data.after)) return byDocument.flat();

  const byName = groupBy(jobs, ({ data }) => data.name);
  const ids = jobs.flatMap(({ data }) => data.after?.map(({ job }) => job).filter((job) => !byName.has(job)) ?? []);
  const listed = new Map<string, Job>();
  for (const job of await finder.all([...new Set(ids)], team)) listed.set(job.id, job).set(String(job.number), job);
  let total = 0;
  const linked = ({ document, data }: { document: number; data: Submission }): OperatorEvent => {
    const after = data.after?.flatMap((dependency, place): Dependency[] => {
      const { job, when, task } = dependency;
      const others = byName.get(job)?.map((each) => each.data) ?? [listed.get(job) ?? []].flat();
      if (others.length === 0) throw unknownJob(document, place, job);
      return others.map((other) => {
        if (task !== undefined && !hasIndex(indexesOfJob(other), task))
          throw documentsRefused([
            { document, path: ['after', place, 'task'], problem: `is not an index of job ${job}` },
          ]);
        return 'number' in other ? linkTo(other, dependency) : { job: other.id, when, task };
      });
    });
    total += after?.length ?? 0;
    if ((after?.length ?? 0) > limits.dependencies || total > limits.dependenciesPerApply) {
      const most = `${limits.dependencies} jobs for one to wait for, or ${limits.dependenciesPerApply} in a file`;
      throw documentsRefused([
        {
          document,
          path: ['after'],
          problem: `is past the limit of ${most}; use one job with many tasks`,
        },
      ]);
    }
    return { type: 'berth.job.submitted', data: { ...data, after } };
  };

  const sorted = orderByAfter(jobs.map(({ data }) => data));
  if ('cycle' in sorted) throw new Error('Documents with a cycle were let through.');
  const others = byDocument.flat().filter(({ type }) => type !== 'berth.job.submitted');
  return [...others, ...sorted.order.flatMap((name) => byName.get(name) ?? []).map(linked)];
}
