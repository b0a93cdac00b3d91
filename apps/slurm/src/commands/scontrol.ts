import { ApiError } from '@berth/client';
import { formatIndexes, SECOND_MS } from '@berth/contracts';
import { Api } from '../api';
import { readOptions } from '../flags/options';
import { withDependencies } from '../jobs/dependencies';
import { describeJob } from '../jobs/describe';
import { hasEnded, numberOf } from '../jobs/facts';
import { findRows, MIN_JOB_AGE_MS } from '../jobs/load';
import type { Row } from '../jobs/rows';
import { CLUSTER, SLURM_VERSION, VERSION_LINE } from '../names';
import { describeNode, describePartition } from '../nodes/describe';
import { loadPartitions } from '../nodes/partitions';
import { Failure, failure, print, printable, say, unsupported } from '../terminal';
import { compareHosts, expandHostlist, formatHostlist } from '../values/hostlist';
import { MAX_ARRAY_SIZE, parseJobRefs, type JobRef } from '../values/job-id';
import { formatMoment } from '../values/time';

const flags = {
  usage: [
    'scontrol [OPTIONS] show job|node|partition|config|hostnames|hostlist [NAME]',
    '       scontrol hold|release|requeue|requeuehold JOB...',
    '       scontrol ping|version',
  ].join('\n'),
  honoured: { clusters: 'M=', oneliner: 'o' },
  implied: { all: 'a', details: 'd', hide: '', local: '', quiet: 'Q', verbose: 'v' },
  refused: { uid: 'u=', json: '', yaml: '' },
} as const;

const INVALID_ID = 'Invalid job id specified';

/** What to do in place of Slurm's other verbs. */
const INSTEAD: Partial<Record<string, string>> = {
  update: 'submit the job again, or for a node use `berth drain` and `berth uncordon`',
  create: "partitions are the policy's placement.nodeGroups",
  delete: "partitions are the policy's placement.nodeGroups",
  suspend: 'requeuehold stops a job until it is released',
  resume: 'use release',
  top: 'submit with --nice',
  reconfigure: '`berth apply` takes effect at once',
  write: 'a script is given only to the nodes that run it',
};

async function showJobs(ids: string[]): Promise<string[][]> {
  const refs = parseJobRefs(ids, () => new Failure(`slurm_load_jobs error: ${INVALID_ID}`));
  const since = refs ? undefined : new Date(Date.now() - MIN_JOB_AGE_MS).toISOString();
  const api = new Api();
  const rows = await withDependencies(api, await findRows(api, { refs, query: { since } }));
  if (rows.length === 0 && refs) throw new Failure(`slurm_load_jobs error: ${INVALID_ID}`);
  if (rows.length === 0) print(['No jobs in the system']);
  // An array's waiting tasks come first, since their record has its id.
  const waits = ({ state, range }: Row): number => Number(state === 'PENDING' && range !== undefined);
  return rows.sort((a, b) => numberOf(a) - numberOf(b) || waits(b) - waits(a)).map(describeJob);
}

/** Each item, or those of the given names. */
function pick<Item>(title: string, items: Item[], nameOf: (item: Item) => string, names: string[]): Item[] {
  if (names.length === 0) return items;
  return names.map((name) => {
    const item = items.find((each) => nameOf(each) === name);
    if (item) return item;
    print([`${title} ${name} not found`]);
    throw new Failure('');
  });
}

async function showPlaces(entity: 'nodes' | 'partitions', names: string[]): Promise<string[][]> {
  const { partitions, nodes } = await loadPartitions(new Api());
  if (entity === 'partitions') return pick('Partition', partitions, ({ name }) => name, names).map(describePartition);
  return pick('Node', nodes, ({ id }) => id, expandHostlist(names.join(','))).map((node) =>
    describeNode(node, partitions),
  );
}

function configuration(): string[] {
  const settings = {
    AccountingStorageType: 'accounting_storage/slurmdbd',
    ClusterName: CLUSTER,
    MaxArraySize: MAX_ARRAY_SIZE,
    MinJobAge: `${MIN_JOB_AGE_MS / SECOND_MS} sec`,
    SLURM_VERSION,
  };
  const lines = Object.entries(settings).map(([key, value]) => `${key.padEnd(23)} = ${value}`);
  return [`Configuration data as of ${formatMoment(Date.now())}`, ...lines];
}

async function show([typed = '', ...rest]: string[], onOneLine: boolean): Promise<string[]> {
  const [word = '', ...values] = typed.split('=');
  const names = [...values, ...rest];
  const entities = [
    'jobs',
    'jobid',
    'nodes',
    'partitions',
    'config',
    'hostnames',
    'hostlist',
    'hostlistsorted',
  ] as const;
  const entity = entities.find(
    (name) => word && name.startsWith(word.toLowerCase().replace(/^(node|partition)name$/, '$1')),
  );
  if (!entity) throw new Failure(`invalid entity:${word} for keyword:show; Berth has ${entities.join(', ')}`);
  if (entity === 'config') return configuration();
  if (entity.startsWith('host')) {
    const hosts = expandHostlist(names.join(',') || (process.env.SLURM_JOB_NODELIST ?? ''));
    if (hosts.length === 0) throw failure('host list is empty');
    return entity === 'hostnames' ? hosts : [formatHostlist(entity === 'hostlist' ? hosts : hosts.sort(compareHosts))];
  }
  const records = await (entity === 'nodes' || entity === 'partitions' ? showPlaces(entity, names) : showJobs(names));
  return records.map((lines) =>
    onOneLine ? lines.map(printable).join(' ') : `${lines.map(printable).join('\n   ')}\n`,
  );
}

/** Gives Slurm's words for why it cannot be done, if it cannot. */
type Change = (api: Api, id: string, ref: JobRef, rows: Row[]) => Promise<string | undefined>;

function holding(call: 'holdJob' | 'releaseJob'): Change {
  return async (api, id, { indexes }) => {
    if (indexes) return 'Berth holds and releases only whole arrays';
    await api.call(call, { params: { id } });
    return undefined;
  };
}

/**
 * A job that requeues itself may be stopped before the answer is here. If that killed this command, submitit would record
 * a failure for a job that goes on to succeed.
 */
function outliveOwnStop(): void {
  if (process.env.SLURM_JOB_ID === undefined || process.listenerCount('SIGTERM') > 0) return;
  for (const signal of ['SIGTERM', 'SIGUSR1', 'SIGUSR2']) process.on(signal, () => undefined);
  // Left to itself, Node would take these handlers down some time before it exits.
  process.once('beforeExit', () => process.exit());
}

function requeueing(thenHold: boolean): Change {
  return async (api, id, { indexes }, rows) => {
    if (rows.some(({ notes }) => notes.noRequeue)) return 'Requested operation is presently disabled';
    if (!rows.some(({ state }) => state === 'RUNNING')) return 'Job is pending execution';
    outliveOwnStop();
    if (thenHold) await api.call('holdJob', { params: { id } });
    await api.call('requeueJob', { params: { id }, body: { indexes: indexes && formatIndexes(indexes) } });
    return undefined;
  };
}

const CHANGES: Partial<Record<string, Change>> = {
  hold: holding('holdJob'),
  uhold: holding('holdJob'),
  release: holding('releaseJob'),
  requeue: requeueing(false),
  requeuehold: requeueing(true),
};

async function attempt(api: Api, change: Change, ref: JobRef): Promise<string | undefined> {
  const finished = 'Job has already finished';
  const rows = await findRows(api, { refs: [ref] });
  if (!rows[0]) return INVALID_ID;
  if (rows.every(hasEnded)) return finished;
  try {
    return await change(api, rows[0].job.id, ref, rows);
  } catch (error) {
    if (ApiError.is(error, 'inUse')) return error.problem.detail;
    throw error;
  }
}

async function changeJobs(change: Change, verb: string, ids: string[]): Promise<number> {
  const refs = parseJobRefs(
    ids.map((id) => id.replace(/^job(?:id)?(?:=|$)/i, '')),
    (text) => new Failure(`${INVALID_ID} for job ${text}`),
  );
  if (!refs) throw new Failure(`too few arguments for keyword:${verb}`);
  const api = new Api();
  let exitCode = 0;
  for (const ref of refs) {
    const problem = await attempt(api, change, ref);
    if (problem === undefined) continue;
    say(`${problem} for job ${ref.text}`);
    exitCode = 1;
  }
  return exitCode;
}

export async function scontrol(words: string[]): Promise<number> {
  const { options, operands } = readOptions(words, flags);
  const [typed = '', ...rest] = operands;
  const verb = typed.toLowerCase();
  const change = Object.hasOwn(CHANGES, verb) ? CHANGES[verb] : undefined;
  if (change) return changeJobs(change, verb, rest);
  if (Object.hasOwn(INSTEAD, verb)) throw unsupported(`scontrol ${verb}`, INSTEAD[verb]);
  if (verb === 'show' || verb === 'sh') {
    print(await show(rest, options.has('oneliner')));
  } else if (verb === 'ping') {
    const api = new Api();
    await api.call('whoami', {});
    print([`Slurmctld(primary) at ${new URL(api.connection.api).hostname} is UP`]);
  } else if (verb === 'version') {
    print([VERSION_LINE]);
  } else {
    throw new Failure(verb ? `invalid keyword: ${typed}` : `Usage: ${flags.usage}`);
  }
  return 0;
}
