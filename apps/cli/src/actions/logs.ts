import { ApiError, type ApiClient } from '@berth/client';
import {
  formatIndexes,
  indexList,
  InputError,
  quoteValue,
  runResult,
  type JobView,
  type RunView,
} from '@berth/contracts';
import * as z from 'zod';
import { connect, ifFound, patiently } from '../connect';
import { newsTeller } from '../display/terminal';
import { AnswerIsNo, exitCodes } from '../failure';
import { findJob } from '../find-job';
import { checkFlags } from '../flags/check';
import { momentOf } from '../flags/moment';
import { numberFlag } from '../flags/number';
import { MergedOutput } from '../output/merged-output';
import { replicasOf, showJob, showService, type WorkOptions } from '../output/work-logs';
import { OutputCopier } from '../runs/output-copier';
import { PollDelay } from '../runs/poll-delay';
import { hasEnded } from '../runs/watch-job';

export interface LogsOptions {
  follow?: boolean;
  indexes?: string;
  failed?: boolean;
  tail?: string;
  since?: string;
  timestamps?: boolean;
}

const logsFlags = z.object({
  tail: numberFlag(z.int().min(0).max(1_000_000)).optional(),
  indexes: indexList.optional(),
});

export function checkLogsOptions({ follow, failed, timestamps, ...flags }: LogsOptions): WorkOptions {
  const { tail, indexes } = checkFlags(logsFlags, flags);
  const since = momentOf('--since', flags.since);
  const sinceMs = since === undefined ? undefined : Date.parse(since);
  return { follow, failed, timestamps, tail, sinceMs, indexes: indexes && formatIndexes(indexes) };
}

export async function logs(id: string, options: WorkOptions): Promise<void> {
  const missing = await show(connect(), id, options);
  if (missing.length === 0) return;
  process.exitCode ||= missing.some((error) => ApiError.is(error, 'nodeUnreachable'))
    ? exitCodes.unreachable
    : exitCodes.no;
}

/** Returns why any output is missing, which has been said already. */
async function show(client: ApiClient, id: string, options: WorkOptions): Promise<Error[]> {
  const refuse = (flag: string, what: string): never => {
    throw new InputError({ where: { key: flag }, problem: `does not apply to ${id}, which is a ${what}` });
  };
  const run = await ifFound(client.call('run', { params: { id } }));
  if (run && options.indexes !== undefined) refuse('--index', 'run');
  if (run && options.failed) refuse('--failed', 'run');
  if (run) return showRun(client, run, options);

  const service = await ifFound(client.call('service', { params: { id } }));
  const job = service ? undefined : await findJob(client, id);
  if (job && (job.tasks > 1 || options.indexes !== undefined || options.failed)) return showJob(client, job, options);
  if (job) return showRun(client, await latestRunOf(patiently(client), job, options.follow), options);

  // A service that was deleted leaves its runs.
  const replicas = await replicasOf(client, id, service);
  if (!service && replicas.runs.length === 0)
    throw new InputError({ problem: `There is no run ${quoteValue(id)}.`, hint: '`berth get runs` lists them.' });
  if (options.failed) refuse('--failed', 'service');
  return showService(client, id, replicas, options);
}

async function latestRunOf(client: ApiClient, { id }: JobView, wait = false): Promise<RunView> {
  const tell = newsTeller();
  const delay = new PollDelay();
  while (true) {
    const job = await client.call('job', { params: { id } });
    const [task] = (await client.tasks(id)).items;
    if (task) return task.run;
    if (!wait || hasEnded(job))
      throw new AnswerIsNo(`Job ${id} has no run${job.reason ? `: ${job.reason.message}` : '.'}`);
    if (job.reason) tell(`Waiting: ${job.reason.message}`);
    await delay.pause();
  }
}

async function showRun(client: ApiClient, run: RunView, options: WorkOptions): Promise<Error[]> {
  const { follow, tail, sinceMs, timestamps } = options;
  if ((tail ?? sinceMs ?? timestamps) === undefined) {
    await (follow ? followRun(patiently(client), run) : new OutputCopier(client, run).copy());
    return [];
  }
  const output = new MergedOutput(follow ? patiently(client) : client, options);
  await output.add([run]);
  if (!follow) await output.showAll();
  for (const delay = new PollDelay(); !output.isIdle;) await delay.pause(await output.showNews());
  return output.missing;
}

async function followRun(client: ApiClient, run: RunView): Promise<void> {
  const copier = new OutputCopier(client, run);
  const delay = new PollDelay();
  let { status } = run;
  while (!copier.ended && !runResult.safeParse(status).success) {
    await delay.pause(await copier.copyIfServed());
    ({ status } = await client.call('run', { params: { id: run.id }, query: { node: run.node } }));
  }
  await copier.finish();
}
