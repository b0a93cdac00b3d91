import { basename, relative, resolve } from 'node:path';
import { travellingEnvironment } from '@berth/client';
import { InputError, quoteValue, stemOfCommand, type DocumentProblem } from '@berth/contracts';
import { sha256 } from '@noble/hashes/sha2';
import { bytesToHex } from '@noble/hashes/utils';
import { asNumber, flagOf } from '../flags/check';
import { interactiveOf } from './interactive-flags';
import type { JobFlags } from './job-flags';

/** The keys of a document whose flag is not spelled as their last part. */
const FLAGS_BY_KEY: Record<string, string> = {
  command: 'command',
  nodeLabels: '--label',
  'resources.gpuModels': '--gpu-model',
  'output.stdout': '--output',
  'output.stderr': '--error',
  'stop.signal': '--stop-signal',
  privateEnv: 'the environment',
  secrets: '--secret',
  files: '--file',
  each: '--each-line',
  nodes: '--node',
  avoidNodes: '--avoid-node',
};

/** `sh-3fa9c1`. By this form `deriveFamily` knows that nobody chose the name, and goes by the command. */
function nameOf(command: string[], image: string | undefined): string {
  // Loading `node:crypto` would add a tenth to the time of `berth run`.
  const digest = bytesToHex(sha256(JSON.stringify(image === undefined ? command : [image, command])));
  return `${stemOfCommand(command)}-${digest.slice(0, 6)}`;
}

/** `A=1` and `B=x=y` are `{A: '1', B: 'x=y'}`. */
function pairsOf(flag: string, typed: string[] | undefined): Record<string, string> | undefined {
  const pairs = typed?.map((pair): [string, string] => {
    const at = pair.indexOf('=');
    if (at > 0) return [pair.slice(0, at), pair.slice(at + 1)];
    throw new InputError({ where: { key: flag }, problem: `must be NAME=VALUE, not ${quoteValue(pair)}` });
  });
  return pairs && Object.fromEntries(pairs);
}

/** A variable that is given with its value is logged, and one that comes from here travels as an attachment. */
function variablesOf({ here, env: typed = [] }: JobFlags): { env?: object; privateEnv?: object } {
  const given = typed.filter((each) => each.includes('='));
  const env = given.length > 0 ? pairsOf('--env', given) : undefined;
  const available = travellingEnvironment();
  const named = typed.filter((each) => !each.includes('='));
  for (const name of named.filter((each) => !Object.hasOwn(available, each))) {
    const why = process.env[name] === undefined ? 'is not set here' : "is one of Berth's own, which do not travel";
    throw new InputError({ where: { key: '--env' }, problem: `${quoteValue(name)} ${why}`, hint: 'Give NAME=VALUE.' });
  }
  const taken = Object.entries(available).filter(
    ([name]) => (here ?? named.includes(name)) && env?.[name] === undefined,
  );
  return { env, privateEnv: taken.length > 0 ? Object.fromEntries(taken) : undefined };
}

/** A path inside the present folder keeps its place. Any other is known by its last part. */
function filesOf(paths: string[] | undefined): object | undefined {
  const entries = paths?.map((from) => {
    const inner = relative('.', from) || '.';
    return [inner.split('/')[0] === '..' ? basename(resolve(from)) : inner, { from }] as const;
  });
  const twice = entries?.find(([path, { from }]) =>
    entries.some(([other, file]) => other === path && resolve(file.from) !== resolve(from)),
  );
  if (twice) throw new InputError({ where: { key: '--file' }, problem: `two of these would be named ${twice[0]}` });
  return entries && Object.fromEntries(entries);
}

/** As in a shell, a relative path is one from here, and not from the folder that the run works in. */
function outputPath(typed: string | undefined): string | undefined {
  return !typed || /^~?\//.test(typed) ? typed : `${process.cwd().replaceAll('%', '%%').replace(/\/$/, '')}/${typed}`;
}

function unlessEmpty<Section extends object>(section: Section): Section | undefined {
  return Object.values(section).some((value) => value !== undefined) ? section : undefined;
}

function flagAt([key, part]: (string | number)[]): string {
  if (key === undefined) return 'the job';
  const isSection = part !== undefined && (key === 'resources' || key === 'output' || key === 'stop');
  return FLAGS_BY_KEY[isSection ? `${key}.${part}` : String(key)] ?? flagOf(String(isSection ? part : key));
}

/** Names the flag of each problem with a job's document. */
export function flagProblems(problems: DocumentProblem[]): InputError {
  return new InputError(...problems.map(({ path, problem }) => ({ where: { key: flagAt(path) }, problem })));
}

/** The job that `berth run` submits. */
export function jobDocument(command: string[], flags: JobFlags, lines?: string[]): object {
  const { cpu, memory, gpu, gpuModel, gpuMemory, image, here, workdir = here ? '.' : undefined, envFile } = flags;
  // A CI's variable may well be unset.
  const [family, branch, groupId] = [flags.family, flags.branch, flags.groupId].map((text) => text || undefined);
  return {
    kind: 'job',
    name: flags.name ?? nameOf(command, image),
    team: flags.team,
    family,
    command: command.length > 0 ? command : undefined,
    image,
    workdir: workdir && image === undefined ? resolve(workdir) : workdir,
    ...variablesOf(flags),
    envFile: envFile && resolve(envFile),
    secrets: pairsOf('--secret', flags.secret),
    files: filesOf(flags.file),
    stdin: flags.stdin === undefined ? undefined : { from: flags.stdin },
    output: unlessEmpty({ stdout: outputPath(flags.output), stderr: outputPath(flags.error) }),
    resources: { cpu, memory, gpu: asNumber(gpu), gpuModels: gpuModel, gpuMemory },
    profile: flags.profile,
    each: lines,
    tasks: asNumber(flags.tasks),
    indexes: flags.indexes,
    maxRunning: asNumber(flags.maxRunning),
    gang: flags.gang,
    after: flags.after,
    startAt: flags.startAt,
    hold: flags.hold,
    nodes: flags.node,
    avoidNodes: flags.avoidNode,
    nodeLabels: pairsOf('--label', flags.label),
    priority: asNumber(flags.priority),
    preemptible: flags.preemptible,
    retries: asNumber(flags.retries),
    timeout: flags.timeout,
    interactive: interactiveOf(flags),
    stop: unlessEmpty({ signal: flags.stopSignal, grace: flags.grace }),
    inputBytes: flags.inputBytes,
    inputKey: flags.inputKey,
    branch,
    groupId,
  };
}
