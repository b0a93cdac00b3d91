import { setTimeout as sleep } from 'node:timers/promises';
import { ApiError, type Calls } from '@berth/client';
import { formatIndexes, groupBy, indexSetOf, type IndexSet, type Signalled } from '@berth/contracts';
import { Api } from '../api';
import { readOptions, type Options } from '../flags/options';
import { hasEnded, numberOf } from '../jobs/facts';
import { matching, usersOf, type Filter } from '../jobs/filter';
import { findRows, jobsWithIds, unfinished } from '../jobs/load';
import type { Row } from '../jobs/rows';
import { parseState } from '../jobs/states';
import { Failure, failure, say, signed, unsupported } from '../terminal';
import { currentUser } from '../user';
import { parseJobRefs, unionOf, type JobRef } from '../values/job-id';
import { parseSignal, STEPS } from '../values/signal';

const flags = {
  usage: 'scancel [OPTIONS] [JOB[_INDEX]...]',
  // prettier-ignore
  honoured: {
    account: 'A=', batch: 'b', clusters: 'M=', full: 'f', me: '', name: 'n=', nodelist: 'w=', partition: 'p=', qos: 'q=',
    quiet: 'Q', signal: 's=', state: 't=', user: 'u=', verbose: 'v', wckey: '=',
  },
  implied: { ctld: '', hurry: 'H' },
  refused: { interactive: 'i', reservation: 'R=', sibling: '=' },
  aliases: { jobname: 'name', cluster: 'clusters' },
  // prettier-ignore
  variables: {
    SCANCEL_ACCOUNT: 'account', SCANCEL_NAME: 'name', SCANCEL_PARTITION: 'partition', SCANCEL_STATE: 'state',
    SCANCEL_USER: 'user',
  },
} as const;
type CancelOptions = Options<keyof typeof flags.honoured>;

const START_TRIES = 20;
const START_PAUSE_MS = 250;

/** A job by its id in Berth, or some of its tasks. */
interface Target {
  text: string;
  id?: string;
  indexes?: IndexSet;
}

/** A name that is all digits could be mistaken for a number, so each number is looked up first. */
async function targetsOfRefs(api: Api, refs: JobRef[]): Promise<Target[]> {
  const jobs = await jobsWithIds(
    api,
    refs.map(({ number }) => String(number)),
    { status: unfinished },
  );
  const ids = new Map(jobs.map(({ number, id }) => [number, id]));
  return refs.map(({ text, number, indexes }) => ({ text, id: ids.get(number), indexes }));
}

function targetsOfRows(rows: Row[], wholeJobs: boolean): Target[] {
  return [...groupBy(rows, (row) => String(numberOf(row)))].map(([text, own]) => {
    const single = indexSetOf(own.flatMap(({ index }) => index ?? []));
    const indexes = unionOf([single, ...own.flatMap(({ range }) => range?.indexes ?? [])]);
    return { text, id: own[0].job.id, indexes: wholeJobs || indexes.size === 0 ? undefined : indexes };
  });
}

async function targetsOf(api: Api, options: CancelOptions, refs: JobRef[] | undefined): Promise<Target[]> {
  const written = options.get('state');
  const state = written === undefined ? undefined : parseState(written);
  if (written !== undefined && !['PENDING', 'RUNNING', 'SUSPENDED'].includes(state ?? ''))
    throw new Failure(`Invalid job state specified: ${written}\nValid job states are PENDING, RUNNING, and SUSPENDED`);
  const filter: Filter = {
    names: options.has('name') ? [options.get('name') ?? ''] : undefined,
    users: usersOf(options.list('user'), options.has('me')),
    accounts: options.list('account'),
    partitions: options.list('partition'),
    qualities: options.list('qos'),
    wckeys: options.list('wckey'),
    nodes: options.list('nodelist'),
  };
  // `scancel -u "$UNSET" -t PD` must not come to mean everybody's jobs.
  const blank = options.given.find(
    ([name, value]) => /^(user|account|partition|qos|wckey|nodelist)$/.test(name) && !/[^\s,]/.test(value),
  );
  if (blank) throw failure(`--${blank[0]} is empty`);
  if (!state && Object.values(filter).every((wanted) => wanted === undefined)) {
    if (!refs) throw failure('No job identification provided');
    return targetsOfRefs(api, refs);
  }
  // As under Slurm, `scancel --name` leaves the jobs of others alone.
  if (!refs && currentUser().uid !== 0) filter.users ??= [currentUser().name];
  const found = await findRows(api, { refs, names: filter.names, query: { status: unfinished }, onlyLive: true });
  const rows = found.filter(matching(filter)).filter((row) => (state ? row.state === state : !hasEnded(row)));
  return targetsOfRows(rows, !state && !filter.nodes && !refs?.some(({ indexes }) => indexes));
}

type Signalling = Omit<Calls['signalJob']['request']['body'], 'indexes'>;

/** Undefined if the job is to be cancelled, which is also what KILL means for a whole job. */
function signallingOf(options: CancelOptions): Signalling | undefined {
  const written = options.get('signal');
  if (written === undefined) return undefined;
  const signal = parseSignal(written);
  if (!signal) throw new Failure(`Unknown job signal: ${written}`);
  const to = options.has('full') ? 'all' : options.has('batch') ? 'main' : STEPS;
  return signal === 'SIGKILL' && to !== 'main' ? undefined : { signal, to };
}

/** Gives what went wrong, if anything did. */
async function act(api: Api, { id, indexes: some }: Target, signalling?: Signalling): Promise<string | undefined> {
  const gone = signalling ? 'Invalid job id specified' : undefined;
  if (id === undefined) return gone;
  const [params, indexes] = [{ id }, some && formatIndexes(some)];
  try {
    if (!signalling) {
      await api.call('deleteJob', { params, query: { indexes } });
      return undefined;
    }
    const send = async (): Promise<Signalled['runs']> =>
      (await api.call('signalJob', { params, body: { ...signalling, indexes } })).runs;
    let runs = await send();
    // A job is shown as running from a moment before its node has started it.
    for (let tries = 1; tries < START_TRIES && runs[0] && runs.every(({ status }) => status === 'notRunning'); tries++)
      runs = await sleep(START_PAUSE_MS).then(send);
    if (runs.length === 0) return 'Job is pending execution';
    const missed = runs.find(({ status }) => status !== 'sent');
    return missed && `The signal did not reach ${missed.node} (${missed.status})`;
  } catch (error) {
    // Slurm says nothing of a task that the job does not have, or that has just ended.
    if (ApiError.is(error, 'notFound', 'inUse') || (!signalling && ApiError.is(error, 'invalidRequest'))) return gone;
    if (ApiError.is(error, 'forbidden', 'invalidRequest')) return error.problem.detail;
    throw error;
  }
}

export async function scancel(words: string[]): Promise<number> {
  const { options, operands } = readOptions(words, flags);
  const refs = parseJobRefs(operands, (text) => failure(`Invalid job id ${text}`));
  const step = refs?.find((ref) => ref.step !== undefined);
  if (step) throw unsupported(`a step's id such as ${step.text}`, 'name the job, with --batch for its script alone');
  const signalling = signallingOf(options);
  const api = new Api();
  let exitCode = 0;
  for (const target of await targetsOf(api, options, refs)) {
    if (options.has('verbose')) say(signed(`${signalling ? 'Signalling' : 'Terminating'} job ${target.text}`));
    const problem = await act(api, target, signalling);
    if (problem === undefined) continue;
    if (!options.has('quiet')) say(signed(`error: Kill job error on job id ${target.text}: ${problem}`));
    exitCode = 1;
  }
  return exitCode;
}
