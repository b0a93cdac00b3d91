import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND_MS } from '@berth/contracts';
import { Api } from '../api';
import { readOptions, type Options } from '../flags/options';
import { withDependencies } from '../jobs/dependencies';
import { numberOf, priorityOf, queueStateOf } from '../jobs/facts';
import { matching, usersOf } from '../jobs/filter';
import { loadJobs, loadRows, MIN_JOB_AGE_MS, unfinished } from '../jobs/load';
import { queueFields, type QueueField } from '../jobs/queue-fields';
import { eachTaskOf, type Row } from '../jobs/rows';
import { parseState, queuedStates, shortStates, type State } from '../jobs/states';
import { CLUSTER } from '../names';
import { layoutOfLetters, layoutOfNames, linesOf, sortedBy, type Layout } from '../tables/layout';
import { Failure, failure, print } from '../terminal';
import { parseJobRefs, type JobRef } from '../values/job-id';
import { formatDateLine } from '../values/time';

const flags = {
  usage: 'squeue [OPTIONS]',
  // prettier-ignore
  honoured: {
    account: 'A=', array: 'r', clusters: 'M=', format: 'o=', Format: 'O=', iterate: 'i=', jobs: 'j?', long: 'l', me: '',
    name: 'n=', nodelist: 'w=', noheader: 'h', partition: 'p=', qos: 'q=', sort: 'S=', start: '', states: 't=', user: 'u=',
  },
  implied: { all: 'a', hide: '', local: '', federation: '', sibling: '', 'only-job-state': '', verbose: 'v' },
  ignored: { noconvert: '', priority: 'P', 'array-unique': '' },
  refused: { steps: 's?', licenses: 'L=', reservation: 'R=', json: '', yaml: '' },
  aliases: {
    job: 'jobs',
    users: 'user',
    accounts: 'account',
    partitions: 'partition',
    nodes: 'nodelist',
    cluster: 'clusters',
  },
  // prettier-ignore
  variables: {
    SQUEUE_FORMAT: 'format', SQUEUE_FORMAT2: 'Format', SQUEUE_SORT: 'sort', SQUEUE_ARRAY: 'array', SQUEUE_STATES: 'states',
    SQUEUE_USERS: 'user', SQUEUE_ACCOUNT: 'account', SQUEUE_PARTITION: 'partition', SQUEUE_NAMES: 'name',
  },
} as const;
type QueueOptions = Options<keyof typeof flags.honoured>;

const FORMATS = {
  usual: '%.18i %.9P %.8j %.8u %.2t %.10M %.6D %R',
  long: '%.18i %.9P %.8j %.8u %.8T %.10M %.9l %.6D %R',
  start: '%.18i %.9P %.8j %.8u %.2t %.19S %.6D %20Y %R',
};

function layoutOf(options: QueueOptions): Layout<QueueField> {
  const chosen = options.lastOf('format', 'Format', 'long', 'start') ?? 'usual';
  if (chosen === 'Format') return layoutOfNames(options.get(chosen) ?? '', queueFields);
  const preset = chosen === 'long' || chosen === 'start' ? FORMATS[chosen] : undefined;
  return layoutOfLetters(preset ?? options.get('format') ?? FORMATS.usual, queueFields);
}

function statesOf(options: QueueOptions): readonly State[] {
  const all = Object.keys(shortStates) as State[];
  const wanted = options.list('states')?.flatMap((word) => {
    const state = word.toLowerCase() === 'all' ? all : parseState(word);
    if (!state) throw failure(`Invalid job state specified: ${word}\nValid job states include: ${all.join(',')}`);
    return state;
  });
  return wanted ?? (options.has('start') ? ['PENDING'] : queuedStates);
}

async function queueRows(api: Api, options: QueueOptions, refs: JobRef[] | undefined): Promise<Row[]> {
  const states = statesOf(options);
  const names = options.list('name');
  const onlyLive = states.every((state) => queuedStates.includes(state));
  const recent = onlyLive ? { status: unfinished } : { since: new Date(Date.now() - MIN_JOB_AGE_MS).toISOString() };
  const jobs = await loadJobs(api, refs ? { refs } : { names, query: recent });
  if (refs?.length === 1 && jobs.length === 0) throw new Failure('slurm_load_jobs error: Invalid job id specified');

  const isWanted = matching({
    names,
    users: usersOf(options.list('user'), options.has('me')),
    accounts: options.list('account'),
    partitions: options.list('partition'),
    qualities: options.list('qos'),
    nodes: options.list('nodelist'),
  });
  const all = await loadRows(api, jobs, { refs, onlyLive });
  const rows = all.filter((row) => states.includes(queueStateOf(row)) && isWanted(row));
  return options.has('array') ? rows.flatMap(eachTaskOf) : rows;
}

export async function squeue(words: string[]): Promise<number> {
  const { options, operands } = readOptions(words, flags);
  // The ids of `-j 17` are an operand, since the flag's value is optional.
  const ids = [...(options.list('jobs') ?? []), ...(options.has('jobs') ? operands.splice(0, 1) : [])];
  if (operands[0] !== undefined) throw failure(`Unrecognized option: ${operands[0]}`);
  const refs = parseJobRefs(ids, (text) => failure(`Invalid job id: ${text}`));
  const everyMs = Number(options.get('iterate') ?? Infinity) * SECOND_MS;
  if (!(everyMs > 0)) throw failure('--iterate must be a number of seconds');
  const layout = layoutOf(options);
  const order = options.get('sort') ?? (options.has('start') ? 'S' : 'P,t,-p');
  const withHeader = !options.has('noheader');

  const api = new Api();
  for (;;) {
    const found = await queueRows(api, options, refs);
    const rows = layout.columns.some(({ field }) => field.letter === 'E') ? await withDependencies(api, found) : found;
    // Among equals, Slurm lists the newest held job first, and else the oldest.
    const age = (row: Row): number => numberOf(row) * (priorityOf(row) === 0 ? -1 : 1);
    rows.sort((a, b) => age(a) - age(b));
    if (withHeader && (options.has('long') || options.has('iterate'))) print([formatDateLine(Date.now())]);
    if (withHeader && options.has('clusters')) print([`CLUSTER: ${CLUSTER}`]);
    print(linesOf(layout, sortedBy(rows, order, queueFields), withHeader));
    if (everyMs === Infinity) return 0;
    print(['']);
    await sleep(everyMs);
  }
}
