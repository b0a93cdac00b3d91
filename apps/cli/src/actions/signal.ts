import { InputError, parseSignal, quoteValue, routes, signalName, type Signalled } from '@berth/contracts';
import { connect, ifFound } from '../connect';
import { printAnswer } from '../display/terminal';
import { AnswerIsNo } from '../failure';
import { checkFlags } from '../flags/check';

export interface SignalFlags {
  to?: string;
  indexes?: string;
  json?: boolean;
}

const WHY_NOT: Record<Exclude<Signalled['runs'][number]['status'], 'sent'>, string> = {
  notRunning: 'it is not running',
  nodeUnreachable: 'its node does not answer',
  unsupported: 'its agent is too old to pass on a signal',
};

export async function signal(id: string, name: string, { json, to, indexes }: SignalFlags): Promise<void> {
  const signal = parseSignal(name);
  if (!signal) {
    const hint = `Use one of ${signalName.options.join(', ')}.`;
    throw new InputError({ problem: `${quoteValue(name)} is not a signal that Berth sends.`, hint });
  }
  checkFlags(routes.signalJob.body, { signal, to, indexes });
  const [client, params, body] = [connect(), { id }, { signal, to }];
  const toJob = (): Promise<Signalled | undefined> =>
    ifFound(client.call('signalJob', { params, body: { ...body, indexes } }));
  const answer =
    indexes === undefined
      ? ((await ifFound(client.call('signalService', { params, body }))) ??
        (await toJob()) ??
        (await ifFound(client.call('signalRun', { params, body }))))
      : await toJob();
  if (!answer)
    throw new InputError({
      problem: `There is no ${indexes === undefined ? 'job, service or run' : 'job'} ${quoteValue(id)}.`,
    });

  const lines = answer.runs.map(({ id: run, status }) =>
    status === 'sent' ? `run ${run} got ${signal}` : `run ${run} did not get ${signal}: ${WHY_NOT[status]}`,
  );
  await printAnswer(answer, lines, { json });
  if (answer.runs.length === 0) throw new AnswerIsNo(`${id} has no ${indexes === undefined ? '' : 'such '}live run.`);
  if (answer.runs.some(({ status }) => status !== 'sent')) throw new AnswerIsNo(`Not every run got ${signal}.`);
}
