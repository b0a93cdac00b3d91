import type { ApiClient } from '@berth/client';
import type { Accepted } from '@berth/contracts';
import * as z from 'zod';
import { connect } from '../connect';
import { printAnswer } from '../display/terminal';
import { refuseEmptyIds } from '../each-id';
import { exitCodes } from '../failure';
import { checkFlags } from '../flags/check';
import { numberFlag } from '../flags/number';
import { timeoutOf, waitForWork, type WaitFlags } from '../runs/wait-for-work';

export type RollOptions = WaitFlags;

export interface RollbackOptions extends RollOptions {
  to?: string;
}

const rollbackFlags = z.object({ to: numberFlag(z.int().min(1)).optional() });

/** Returns the exit code. */
async function roll<Answer extends Accepted>(
  service: string,
  options: RollOptions,
  request: (client: ApiClient) => Promise<Answer>,
  done: (answer: Answer) => string,
): Promise<number> {
  refuseEmptyIds([service], "The service's name");
  const timeoutMs = timeoutOf(options);
  const client = connect();
  const answer = await request(client);
  await printAnswer(answer, [`service ${service} ${done(answer)}`], options);
  if (!options.wait) return exitCodes.done;
  return waitForWork(client, { services: [service], jobs: [], position: answer.position }, timeoutMs, options);
}

export function restart(service: string, options: RollOptions): Promise<number> {
  return roll(
    service,
    options,
    (client) => client.restart(service),
    () => 'restarts',
  );
}

export function rollback(service: string, options: RollbackOptions): Promise<number> {
  const { to } = checkFlags(rollbackFlags, { to: options.to });
  return roll(
    service,
    options,
    (client) => client.rollback(service, to),
    (answer) => `goes back to revision ${answer.to}`,
  );
}
