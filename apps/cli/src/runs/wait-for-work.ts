import type { ApiClient } from '@berth/client';
import { InputError, written, type JobView, type ServiceView } from '@berth/contracts';
import * as z from 'zod';
import { ifFound, patiently } from '../connect';
import { outcomeLine, progressLine } from '../display/job-progress';
import { printable } from '../display/printable';
import { redrawLine, showing } from '../display/progress';
import { rollLine, rollOutcomeLine, rollStateOf, type RollState } from '../display/roll-progress';
import { print, say } from '../display/terminal';
import { exitCodes } from '../failure';
import { checkFlags } from '../flags/check';
import { PollDelay } from './poll-delay';
import { hasEnded } from './watch-job';

export interface WaitFlags {
  wait?: boolean;
  timeout?: string;
  json?: boolean;
}

/** What a request changed, and the position of its last event. */
export interface Work {
  services: string[];
  jobs: string[];
  position: number;
}

const waitFlags = z.object({ timeout: written.duration.default(Infinity) });

/** Call it before anything is changed. */
export function timeoutOf({ wait, timeout }: WaitFlags): number {
  if (timeout !== undefined && !wait) throw new InputError({ where: { key: '--timeout' }, problem: 'needs --wait' });
  return checkFlags(waitFlags, { timeout }).timeout;
}

/**
 * Waits until each service runs its latest revision and each job has ended, or until a roll has failed. Each step of
 * a roll is a line on standard error. Returns the exit code.
 */
export async function waitForWork(client: ApiClient, work: Work, timeoutMs: number, flags: WaitFlags): Promise<number> {
  const patient = patiently(client);
  const beganMs = performance.now();
  const delay = new PollDelay();
  const services = new Map<string, { view?: ServiceView; state: RollState; said?: string }>();
  const jobs = new Map<string, JobView>();
  // Until the lists have seen the change, a service would look ready in its old revision.
  let isListed = work.services.length === 0;

  const lookAtService = async (name: string): Promise<boolean> => {
    const before = services.get(name);
    if (before && before.state !== 'going') return false;
    const view = await ifFound(patient.call('service', { params: { id: name } }));
    const state = rollStateOf(view, Date.now());
    const said = view && state === 'going' ? rollLine(view) : undefined;
    services.set(name, { view, state, said });
    if (said === undefined || said === before?.said) return false;
    if (process.stderr.isTTY) redrawLine('');
    say(said);
    return true;
  };
  const hasFailed = (): boolean =>
    [...services.values()].some(({ state }) => state === 'failed') ||
    [...jobs.values()].some((job) => hasEnded(job) && job.status !== 'succeeded');
  const isOver = (): boolean =>
    isListed && [...services.values()].every(({ state }) => state !== 'going') && [...jobs.values()].every(hasEnded);

  await showing(async (offer) => {
    for (;;) {
      let moved = false;
      isListed ||= (await patient.call('services', { query: { limit: 1 } })).position >= work.position;
      for (const name of isListed ? work.services : []) moved = (await lookAtService(name)) || moved;
      for (const id of work.jobs) {
        const job = jobs.get(id);
        if (!job || !hasEnded(job)) jobs.set(id, await patient.call('job', { params: { id } }));
      }
      const elapsedMs = performance.now() - beganMs;
      const rollFailed = [...services.values()].some(({ state }) => state === 'failed');
      if (isOver() || rollFailed || elapsedMs >= timeoutMs) return;
      if (![...jobs.values()].every(hasEnded)) offer(() => printable(progressLine([...jobs.values()], elapsedMs)));
      await delay.pause(moved);
    }
  });

  const lines = [
    ...Array.from(services, ([name, { view, state }]) => rollOutcomeLine(name, view, state)),
    ...Array.from(jobs.values(), outcomeLine),
  ];
  if (flags.json) for (const line of lines) say(line);
  else await print(lines);
  if (hasFailed()) return exitCodes.no;
  if (isOver()) return exitCodes.done;
  say(`Gave up after ${flags.timeout}. The work goes on.`);
  return exitCodes.timedOut;
}
