import { exitCodeAfter, type ApiClient } from '@berth/client';
import { attach, standardStreams } from '@berth/client/sessions';
import type { JobView } from '@berth/contracts';
import { patiently } from '../connect';
import { newsTeller, say } from '../display/terminal';
import { exitCodes } from '../failure';
import { conclude, hasEnded } from './watch-job';

/** Gives a job this process's own streams, and returns the exit code that stands for its end. */
export async function joinJob(
  client: ApiClient,
  id: string,
  mode: 'input' | 'terminal',
  signal: AbortSignal,
): Promise<number> {
  const tell = newsTeller();
  const onWaiting = ({ status, reason }: JobView): void => {
    if (status === 'waiting' && reason) tell(`Waiting: ${reason.message}`);
  };
  try {
    const { job, run } = await attach(patiently(client), id, standardStreams(mode), { signal, onWaiting });
    if (hasEnded(job)) return conclude(job, run);
    const cause = run?.reason?.message ?? run?.message ?? 'Its run ended.';
    say(`${cause} Cancelled job ${id}, since its input cannot be given again.`);
    return exitCodes.berthFailed;
  } catch (error) {
    if (error !== signal.reason) throw error;
    if (error !== 'SIGPIPE') say(`Cancelled job ${id}.`);
    return exitCodeAfter(signal);
  }
}
