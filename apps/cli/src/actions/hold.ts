import type { ApiClient } from '@berth/client';
import type { JobAccepted } from '@berth/contracts';
import { connect } from '../connect';
import { printAnswer } from '../display/terminal';
import { forEachId, refuseEmptyIds } from '../each-id';

export interface RequestOptions {
  indexes?: string;
  json?: boolean;
}

async function ask(
  jobs: string[],
  done: (id: string) => string,
  { json }: RequestOptions,
  request: (client: ApiClient, job: string) => Promise<JobAccepted>,
): Promise<void> {
  refuseEmptyIds(jobs, "A job's id");
  const client = connect();
  await forEachId(jobs, async (job) => {
    const answer = await request(client, job);
    await printAnswer(answer, [done(answer.id)], { json });
  });
}

export function hold(jobs: string[], options: RequestOptions): Promise<void> {
  return ask(
    jobs,
    (id) => `job ${id} held`,
    options,
    (client, job) => client.hold(job),
  );
}

export function release(jobs: string[], options: RequestOptions): Promise<void> {
  return ask(
    jobs,
    (id) => `job ${id} released`,
    options,
    (client, job) => client.release(job),
  );
}

export function requeue(jobs: string[], options: RequestOptions): Promise<void> {
  const { indexes } = options;
  // Tasks that wait or have ended are left as they are.
  const done = (id: string): string =>
    `running tasks${indexes === undefined ? '' : ` ${indexes}`} of job ${id} requeued`;
  return ask(jobs, done, options, (client, job) => client.requeue(job, indexes));
}
