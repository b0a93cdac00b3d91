import { count, indexList } from '@berth/contracts';
import * as z from 'zod';
import { connect } from '../connect';
import { printAnswer, say } from '../display/terminal';
import { requireJob } from '../find-job';
import { checkFlags } from '../flags/check';

export interface RetryOptions {
  indexes?: string;
  json?: boolean;
}

export async function retry(typed: string, options: RetryOptions): Promise<void> {
  checkFlags(z.object({ indexes: indexList.optional() }), options);
  const client = connect();
  const retried = await client.retry((await requireJob(client, typed)).id, options.indexes);
  if (!options.json) say(`Running ${count(retried.tasks, 'task')} of ${retried.retryOf} again.`);
  await printAnswer(retried, [retried.id], options);
}
