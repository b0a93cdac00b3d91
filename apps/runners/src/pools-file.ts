import { dirname, resolve } from 'node:path';
import {
  InputError,
  limits,
  MINUTE_MS,
  parseDocuments,
  plainWording,
  SECOND_MS,
  written,
  type Flaw,
} from '@berth/contracts';
import { parseYaml, readSource } from '@berth/documents';
import * as z from 'zod';

const { mapping, numeric, scalar } = written;

/** The keys of a job that a pool may give. Berth's own schema checks them. */
const JOB_KEYS = [
  ...['profile', 'resources', 'image', 'command', 'workdir', 'env', 'envFile', 'secrets', 'timeout'],
  ...['team', 'priority', 'nodeLabels', 'nodeGroup', 'nodes', 'avoidNodes', 'maxPerNode'],
];
/** Where GitHub's image of the runner has it. */
const COMMAND_IN_IMAGE = ['/home/runner/run.sh'];

/** A runner's name holds the file's, and may have 64 characters. */
const shortName = scalar.pipe(
  z.string().regex(/^[A-Za-z0-9][\w-]{0,39}$/, 'must be 1 to 40 letters, digits, "_" or "-"'),
);
const whole = (least: number, most = Number.MAX_SAFE_INTEGER): z.ZodType<number> =>
  numeric(z.int().min(least).max(most));
const file = scalar.pipe(z.string().min(1)).optional();

const pool = mapping({
  name: shortName,
  labels: z
    .array(scalar.pipe(z.string().regex(/^[^,]{1,256}$/, 'must be one label, with no comma')))
    .min(1)
    .max(100),
  maxRunners: whole(0, 5000).default(100),
  ...Object.fromEntries(JOB_KEYS.map((key) => [key, z.unknown().optional()])),
}).transform(({ name, labels, maxRunners, ...keys }) => {
  const job: Record<string, unknown> = keys;
  const command = job.command ?? (job.image === undefined ? undefined : COMMAND_IN_IMAGE);
  return { name, labels, maxRunners, job: { ...job, command } };
});

function isApiAddress(text: string): boolean {
  if (!URL.canParse(text)) return false;
  const { protocol, hostname, username, password, search } = new URL(text);
  const isLocal = /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname);
  return (protocol === 'https:' || (protocol === 'http:' && isLocal)) && !(username || password || search);
}

const poolsFile = mapping({
  name: shortName.default('berth'),
  api: z
    .string()
    .refine(isApiAddress, 'must be an https address with no password, such as https://api.github.com')
    .transform((address) => address.replace(/\/+$/, '')),
  repositories: z
    .array(z.string().regex(/^[\w-]+\/(?!\.\.?$)[\w.-]+$/, 'must be written as OWNER/NAME'))
    .min(1)
    .max(1000)
    // GitHub ignores their letter case.
    .transform((names) => [...new Set(names.map((name) => name.toLowerCase()))]),
  tokenFile: file,
  app: mapping({ id: scalar.pipe(z.string().min(1)), installation: whole(1), keyFile: file }).optional(),
  webhook: mapping({
    port: whole(0, 65_535),
    listen: z.string().min(1).default('127.0.0.1'),
    secretFile: file,
  }).optional(),
  catchUpEvery: written.positiveDuration.refine((ms) => ms >= SECOND_MS, 'must be at least 1s').default(MINUTE_MS),
  idleFor: written.duration.default(30 * SECOND_MS),
  pools: z.array(pool).min(1).max(100),
});

export type Pool = z.output<typeof pool>;
/** `locate` turns a path in the file into one on this machine. */
export type Settings = z.output<typeof poolsFile> & { locate: (path: string) => string };

function flawsOf({ app, tokenFile, pools }: z.output<typeof poolsFile>): Flaw[] {
  const flaws = pools.flatMap(({ name, job }, at): Flaw[] => {
    if (pools.findIndex((other) => other.name === name) < at)
      return [{ path: ['pools', at, 'name'], problem: 'is the name of an earlier pool' }];
    if (job.command === undefined)
      return [{ path: ['pools', at], problem: 'needs an image or a command, to start the runner with' }];
    const parsed = parseDocuments([{ ...job, kind: 'job', name }]);
    return parsed.ok ? [] : parsed.problems.map(({ path, problem }) => ({ path: ['pools', at, ...path], problem }));
  });
  if (app && tokenFile !== undefined) flaws.push({ path: ['tokenFile'], problem: 'cannot go with app; remove one' });
  return flaws;
}

export async function readPoolsFile(path: string): Promise<Settings> {
  const source = await readSource(path);
  const [document, second] = parseYaml(source);
  if (!document) throw new InputError({ where: { file: source.file }, problem: 'is empty' });
  if (second) {
    const problem = 'is a second document, where the file must be one mapping';
    throw new InputError({ where: second.placeOf([]), problem, hint: 'Give profiles to `berth apply`.' });
  }
  const { data, error } = poolsFile.safeParse(document.value, { error: plainWording });
  const flaws = data
    ? flawsOf(data)
    : error.issues.map((issue): Flaw => {
        const unknownKey = issue.code === 'unrecognized_keys' ? issue.keys.slice(0, 1) : [];
        return { path: [...(issue.path as Flaw['path']), ...unknownKey], problem: issue.message };
      });
  if (data && flaws.length === 0) return { ...data, locate: (named) => resolve(dirname(path), named) };
  throw new InputError(
    ...flaws.slice(0, limits.problems).map(({ path: at, problem }) => ({ where: document.placeOf(at), problem })),
  );
}

/** The first pool that has every label which a job asks for. */
export function poolFor(pools: Pool[], asked: string[]): Pool | undefined {
  const suits = ({ labels }: Pool): boolean =>
    asked.every((wanted) => labels.some((label) => label.toLowerCase() === wanted.toLowerCase()));
  return asked.length > 0 ? pools.find(suits) : undefined;
}
