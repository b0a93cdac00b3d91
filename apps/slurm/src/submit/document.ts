import { resolve } from 'node:path';
import { travellingEnvironment } from '@berth/client';
import { MAIN_GROUP } from '@berth/contracts';
import { annotationsOf, berthNameOf, type Notes } from '../jobs/notes';
import { DEFAULT_QOS, PREEMPTIBLE_QOS } from '../names';
import { unsupported, warn } from '../terminal';
import { currentUser, shortHostname } from '../user';
import { arrayKeys, arrayOf, dependencyKeys, placeKeys, priorityOf, timeKeys } from './conditions';
import { exported, jobVariables, withoutJobVariables } from './environment';
import { familyOf } from './family';
import type { JobOptions } from './flags';
import { commandOf, outputPathOf, SCRIPT_FILE, type Program } from './launch';
import { invalid, type Size } from './size';

/** What `sbatch` or `srun` was given to run. */
export interface Work extends Program {
  /** The job's name if no flag gives one. */
  defaultName: string;
  /** What its family is taken from, if its name tells nothing. */
  looksLike: string[];
  /** A batch job has a script, and any other has a client. */
  script?: Buffer;
  interactive?: 'input' | 'terminal';
  /** The path of the script or the program, as the lists show it. */
  path?: string;
  variables?: Record<string, string>;
}

export function partitionOf(options: JobOptions): string {
  const [partition = MAIN_GROUP, ...others] = new Set(options.get('partition')?.split(',').filter(Boolean));
  if (others.length > 0) throw unsupported('several partitions in --partition', 'name one');
  return partition;
}

export function appendsOf(options: JobOptions): boolean | undefined {
  const mode = options.get('open-mode')?.toLowerCase();
  if (mode !== undefined && !/^[at]/.test(mode)) throw invalid('open-mode');
  return mode?.startsWith('a');
}

function qosOf(options: JobOptions): string {
  const qos = options.get('qos') || DEFAULT_QOS;
  if (qos !== DEFAULT_QOS && qos !== PREEMPTIBLE_QOS) warn(`--qos=${qos} has no effect on Berth`);
  return qos;
}

/** The Berth job that does what a submission asks. */
export function jobDocument(options: JobOptions, size: Size, work: Work): Record<string, unknown> {
  const { script, interactive } = work;
  const givenName = options.get('job-name') || undefined;
  const name = givenName ?? work.defaultName;
  const [user, host, submitDirectory] = [currentUser(), shortHostname(), process.cwd()];
  const [partition, qos, array, appends] = [partitionOf(options), qosOf(options), arrayOf(options), appendsOf(options)];
  const [account, comment, dependency, stderr] = (['account', 'comment', 'dependency', 'error'] as const).map(
    (flag) => options.get(flag) || undefined,
  );
  const workdir = resolve(options.get('chdir') ?? '');
  const names = { isArray: array !== undefined, job: name, user: user.name };
  const stdout = options.get('output') || (array ? 'slurm-%A_%a.out' : 'slurm-%j.out');

  // The credentials are those of this process, whichever of its variables travel.
  const own = Object.entries(process.env).filter(([variable]) => variable.startsWith('BERTH_'));
  const travelling = travellingEnvironment({
    ...exported(options.get('export'), process.env),
    ...Object.fromEntries(own),
  });
  const privateEnv = {
    ...withoutJobVariables(travelling),
    ...jobVariables({ name, user, host, submitDirectory, partition, qos, account, dependency, appends, size, array }),
    ...(options.has('ntasks-per-node') && { SLURM_NTASKS_PER_NODE: options.get('ntasks-per-node') ?? '' }),
    ...work.variables,
  };
  const mark = (isSo: boolean): string | undefined => (isSo ? 'true' : undefined);
  const notes: Notes = {
    name,
    user: user.name,
    uid: String(user.uid),
    gid: String(user.gid),
    host,
    partition,
    qos,
    comment,
    wckey: options.get('wckey'),
    constraint: options.get('constraint'),
    command: work.path,
    ntasks: size.tasks?.toString(),
    memPerCpu: size.mebibytesPerCpu?.toString(),
    noRequeue: mark(!script || options.lastOf('requeue', 'no-requeue') === 'no-requeue'),
    held: mark(options.has('hold')),
    interactive,
    ...(script && { stdin: work.input, stdout, stderr }),
  };
  return {
    kind: 'job',
    name: berthNameOf(name),
    team: account,
    family: familyOf({ name: givenName, comment, command: work.looksLike }),
    annotations: annotationsOf(notes),
    command: commandOf(work, names, privateEnv),
    workdir,
    privateEnv,
    token: true,
    interactive,
    // Only a run with files has a folder of its own, in which `srun` counts its steps.
    files: { [SCRIPT_FILE]: { base64: script?.toString('base64') ?? '', executable: true } },
    output: script && {
      stdout: outputPathOf(stdout, names),
      stderr: stderr && stderr !== stdout ? outputPathOf(stderr, names) : undefined,
      append: appends,
    },
    resources: {
      cpu: size.cpus,
      memory: size.mebibytes && `${size.mebibytes}Mi`,
      gpu: size.gpus?.count,
      gpuModels: size.gpus?.model && [...new Set([size.gpus.model, size.gpus.model.toUpperCase()])],
    },
    nodeGroup: partition,
    priority: priorityOf(options),
    preemptible: qos === PREEMPTIBLE_QOS || undefined,
    ...placeKeys(options),
    ...arrayKeys(array),
    ...timeKeys(options, Date.now()),
    ...dependencyKeys(options, berthNameOf(name)),
  };
}
