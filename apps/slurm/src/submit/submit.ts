import { ApiError } from '@berth/client';
import type { DocumentProblem } from '@berth/contracts';
import type { Api } from '../api';
import { cpusOf, loadPartitions, mebibytesOf } from '../nodes/partitions';
import { warn, type Failure } from '../terminal';
import { formatMoment } from '../values/time';
import { placeKeys, rejection } from './conditions';
import { jobDocument, partitionOf, type Work } from './document';
import type { JobOptions } from './flags';
import type { Size } from './size';

const UNAVAILABLE = 'Requested node configuration is not available';

/** For each key of the document: Slurm's words for its refusal, and the flag that it came from. */
const REFUSALS: Partial<Record<string, [words: string, flag: string]>> = {
  nodeGroup: ['Invalid partition name specified', '--partition'],
  nodeLabels: ['Invalid feature specification', '--constraint and --partition'],
  nodes: ['Invalid node name specified', '--nodelist'],
  avoidNodes: [UNAVAILABLE, '--exclude'],
  memory: [UNAVAILABLE, 'Memory specification can not be satisfied'],
  gpu: [UNAVAILABLE, '--gres or --gpus'],
  team: ['Invalid account or account/partition combination specified', '--account'],
  after: ['Job dependency problem', '--dependency'],
  priority: ['Access/permission denied', 'the priority that --nice gives'],
  output: ['Invalid file name', '--output or --error'],
  stop: ['Invalid signal', '--signal'],
  timeout: ['Requested time limit is invalid', '--time'],
  annotations: ['Pathname of a file, directory or other parameter too long', '--comment'],
  privateEnv: ['Environment is too large', '--export'],
};

function worded({ path, problem }: DocumentProblem): Failure {
  const [words, flag] = REFUSALS[String(path[path[0] === 'resources' ? 1 : 0])] ?? [
    'Invalid job specification',
    path.join('.'),
  ];
  const cause = path[0] === 'after' ? 'names a job that Berth does not list' : problem;
  return rejection(words, `${flag}: ${cause}`);
}

/** Berth books amounts and not nodes, so a whole node is all that the largest one has which the job may go to. */
async function withWholeNode(api: Api, options: JobOptions, size: Size): Promise<Size> {
  const isExclusive = options.has('exclusive');
  if (!isExclusive && size.mebibytes !== 0) return size;
  const { nodes: named, avoidNodes, nodeLabels = {} } = placeKeys(options);
  const { partitions, nodes } = await loadPartitions(api);
  const allowed = (partitions.find(({ name }) => name === partitionOf(options))?.nodes ?? nodes).filter(
    ({ id, labels }) =>
      (named?.includes(id) ?? true) &&
      !avoidNodes?.includes(id) &&
      Object.entries(nodeLabels).every(([key, value]) => labels[key] === value),
  );
  const [largest] = allowed.sort(
    (a, b) => (isExclusive ? cpusOf(b) - cpusOf(a) : 0) || mebibytesOf(b) - mebibytesOf(a),
  );
  if (!largest) throw rejection(UNAVAILABLE);
  return {
    ...size,
    cpus: Math.max(size.cpus, isExclusive ? cpusOf(largest) : 0),
    ...(size.mebibytes === 0 && { mebibytes: mebibytesOf(largest), mebibytesPerCpu: undefined }),
  };
}

async function send<Answer>(
  options: JobOptions,
  request: (query: { mustFit: string }) => Promise<Answer>,
  mustFit = true,
): Promise<Answer> {
  try {
    return await request({ mustFit: String(mustFit) });
  } catch (error) {
    const flaw = error instanceof ApiError ? error.problem.errors?.[0] : undefined;
    if (!flaw) throw error;
    // Slurm queues a job that wants too many CPUs, and one that is held whatever memory it wants.
    const mayWait = flaw.path[1] === 'cpu' || (flaw.path[1] === 'memory' && options.has('hold'));
    if (!mustFit || !mayWait) throw worded(flaw);
    warn(`${flaw.problem}, so the job will wait for one`);
    return send(options, request, false);
  }
}

/** Submits a job, as a rule in one request. */
export async function submit(
  api: Api,
  options: JobOptions,
  size: Size,
  work: Work,
): Promise<{ id: string; number: number }> {
  const body = [jobDocument(options, await withWholeNode(api, options, size), work)];
  const { items } = await send(options, (query) => api.call('apply', { body, query }));
  return { id: items[0]?.id ?? '', number: items[0]?.number ?? 0 };
}

/** Says what would become of a job, and submits nothing. */
export async function tryOut(api: Api, options: JobOptions, size: Size, work: Work): Promise<string> {
  const whole = await withWholeNode(api, options, size);
  const document = jobDocument(options, whole, work);
  const { changes } = await send(options, (query) => api.call('preview', { body: [document], query }));
  const { node, reason } = changes.find(({ workload }) => workload === document.name) ?? {};
  if (node === undefined) return `The job would wait. ${reason?.message ?? ''}`;
  const where = `on nodes ${node} in partition ${partitionOf(options)}`;
  return `Job 0 to start at ${formatMoment(Date.now())} using ${whole.cpus} processors ${where}`;
}
