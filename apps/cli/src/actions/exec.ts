import { exitCodeAfter, interruption, type ApiClient } from '@berth/client';
import { exec, standardStreams } from '@berth/client/sessions';
import { InputError, quoteValue, type RunView } from '@berth/contracts';
import { connect, ifFound } from '../connect';
import { say } from '../display/terminal';
import { refuseEmptyIds } from '../each-id';
import { findJob } from '../find-job';
import { interactiveOf, type InteractiveFlags } from '../runs/interactive-flags';

/** Returns the exit code. */
export async function execIn(target: string, command: string[], flags: InteractiveFlags): Promise<number> {
  const client = connect();
  const run = await findRun(client, target);
  const streams = standardStreams(interactiveOf(flags) ?? 'output');
  const signal = interruption();
  try {
    return await exec(client, run.id, command, streams, { signal });
  } catch (error) {
    if (!signal.aborted) throw error;
    return exitCodeAfter(signal);
  }
}

async function findRun(client: ApiClient, id: string): Promise<RunView> {
  refuseEmptyIds([id], "The run's id");
  const named = await ifFound(client.call('run', { params: { id } }));
  if (named) return named;

  const service = await ifFound(client.call('service', { params: { id } }));
  const job = service ? undefined : await findJob(client, id);
  if (!service && !job) throw new InputError({ problem: `There is no run, service or job ${quoteValue(id)}.` });
  const whose = job ? { job: job.id } : { workload: id };
  // A replica that has yet to pass its health check is listed as assigned, and may be just the one to look into.
  const live = await client.list('runs', { ...whose, status: 'running,assigned' });
  const rank = ({ status }: RunView): number => Number(status !== 'running');
  const [run, other] = live
    .filter((each) => each.job === job?.id)
    .sort((a, b) => rank(a) - rank(b) || (a.index ?? 0) - (b.index ?? 0));
  if (!run) throw new InputError({ problem: `${id} has no live run.`, hint: `\`berth explain ${id}\` may say why.` });
  if (other) say(`${id} has several runs. This is ${run.id}, on ${run.node}.`);
  return run;
}
