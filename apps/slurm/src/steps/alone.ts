import { basename } from 'node:path';
import { ApiClient, exitCodeAfter, interruption } from '@berth/client';
import type { JobView } from '@berth/contracts';
import { Api } from '../api';
import { stateAfter } from '../jobs/states';
import type { JobOptions } from '../submit/flags';
import { sizeOf } from '../submit/size';
import { submit } from '../submit/submit';
import { failure, say, signed } from '../terminal';
import { reportEnd, stepVariables } from './step';

/* `srun` outside a job: it submits an interactive job, and is its client. */

/** These need an `srun` on the node to carry them out. */
const STEP_FLAGS = ['label', 'input', 'output', 'error', 'open-mode', 'kill-on-bad-exit'];
const ENDS: Partial<Record<string, string>> = {
  TIMEOUT: 'DUE TO TIME LIMIT',
  OUT_OF_MEMORY: 'DUE TO ITS MEMORY LIMIT',
  NODE_FAIL: 'DUE TO NODE FAILURE',
};

export async function runAlone(options: JobOptions, command: string[]): Promise<number> {
  const size = sizeOf(options);
  const { tasks = 1 } = size;
  const stepFlags = options.given
    .filter(([name]) => STEP_FLAGS.includes(name))
    .map(([name, value]) => `--${name}${value && name !== 'label' ? `=${value}` : ''}`);
  const isPlain = tasks === 1 && stepFlags.length === 0;
  const interactive = options.has('pty') ? 'terminal' : 'input';
  const api = new Api();
  const signal = interruption();
  const { id, number } = await submit(api, options, size, {
    words: isPlain ? command : [process.argv[1] ?? 'srun', ...stepFlags, '--', ...command],
    variables: isPlain ? stepVariables(0, 0, 1) : {},
    defaultName: basename(command[0] ?? ''),
    path: command[0],
    looksLike: command,
    interactive,
  });

  const { attach, standardStreams } = await import('@berth/client/sessions');
  let hasWaited = options.has('quiet');
  const onWaiting = ({ status }: JobView): void => {
    if (status !== 'waiting' || hasWaited) return;
    hasWaited = true;
    say(signed(`job ${number} queued and waiting for resources`));
  };
  try {
    const client = new ApiClient(api.connection, { patienceMs: 60_000 });
    const { run } = await attach(client, id, standardStreams(interactive), { signal, onWaiting });
    if (!run) throw failure(`Job allocation ${number} has been revoked`);
    const state = stateAfter(run);
    if (state !== 'COMPLETED' && state !== 'FAILED')
      say(signed(`error: *** JOB ${number} ON ${run.node} CANCELLED ${ENDS[state] ?? 'BY REQUEST'} ***`));
    else if (state === 'FAILED' && run.exitCode === undefined)
      throw failure(`${run.node}: ${run.message ?? 'the job could not start'}`);
    const code = isPlain ? reportEnd(run.node, 0, { code: run.exitCode, signal: run.signal }) : run.exitCode;
    return code || Number(state !== 'COMPLETED');
  } catch (error) {
    if (signal.aborted) return exitCodeAfter(signal);
    throw error;
  }
}
