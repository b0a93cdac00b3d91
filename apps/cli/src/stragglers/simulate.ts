import { resolve } from 'node:path';
import { InputError, REDUNDANCY_POLICIES, written, type RedundancyPolicyName } from '@berth/contracts';
import { reportPage, runTrial, slowdownImage, trialColumns, type Trial } from '@berth/simulator';
import * as z from 'zod';
import { table } from '../display/table';
import { printAnswer, say } from '../display/terminal';
import { checkFlags } from '../flags/check';
import { numberFlag } from '../flags/number';
import { splitList } from '../flags/repeated';
import { saveFile } from '../save-file';
import { readCheckpoint } from './checkpoint-file';
import { loadFlag, modelOf, seedFlag } from './model-flags';

const MAX_JOBS = 4_000_000;
const MAX_LOADS = 100;
const RANGE = /^(\d*\.?\d+)\.\.(\d*\.?\d+)(?::(\d*\.?\d+))?$/;

/** `0.1..0.3` is 0.1, 0.2 and 0.3. Anything else is left as it is. */
function expandRange(text: string): (string | number)[] {
  const [, from, to, step = 0.1] = RANGE.exec(text) ?? [];
  const steps = Math.floor((Number(to) - Number(from)) / Number(step) + 1e-9);
  if (!(steps >= 0)) return [text];
  const length = Math.min(steps, MAX_LOADS) + 1;
  return Array.from({ length }, (_, at) => Number((Number(from) + at * Number(step)).toPrecision(10)));
}

const simulateFlags = z.object({
  policy: z
    .string()
    .default('auto')
    .transform((text): unknown[] => splitList(text))
    .pipe(z.array(written.choice(REDUNDANCY_POLICIES))),
  load: z
    .string()
    .default('0.5')
    .transform((text): unknown[] => splitList(text).flatMap(expandRange))
    .pipe(z.array(loadFlag).max(MAX_LOADS)),
  jobs: numberFlag(z.int().min(1).max(MAX_JOBS)).default(40_000),
  seed: seedFlag.default(1),
  runs: numberFlag(z.int().min(1).max(100)).default(1),
  extras: numberFlag(z.int().min(0).max(100)).optional(),
  rate: numberFlag(z.number().min(1).max(100)).optional(),
  trim: z.boolean().optional(),
  threshold: numberFlag(z.number().min(0)).optional(),
  delay: numberFlag(z.number().positive()).optional(),
  network: z.string().optional(),
  json: z.boolean().optional(),
  html: z.string().optional(),
  svg: z.string().optional(),
});

const POLICIES_OF_FLAG: Record<string, RedundancyPolicyName[]> = {
  extras: ['all'],
  rate: ['all'],
  trim: ['all', 'small'],
  threshold: ['small'],
  delay: ['relaunch'],
  network: ['learned'],
};

function refuseIdleFlags(options: object, policies: readonly RedundancyPolicyName[]): void {
  for (const [flag, users] of Object.entries(POLICIES_OF_FLAG)) {
    if (!(flag in options) || users.some((name) => policies.includes(name))) continue;
    throw new InputError({ where: { key: `--${flag}` }, problem: `applies only with --policy ${users.join(' or ')}` });
  }
}

export async function simulate(options: object): Promise<void> {
  const flags = checkFlags(simulateFlags, options);
  refuseIdleFlags(options, flags.policy);
  const { seed, jobs, runs, html, svg } = flags;
  for (const [flag, file] of Object.entries({ html, svg })) {
    if (file === undefined || flags.network === undefined || resolve(file) !== resolve(flags.network)) continue;
    throw new InputError({
      where: { key: `--${flag}` },
      problem: 'names the network’s own file, which it would replace',
    });
  }
  const setting = { ...modelOf(options), seed, jobs, runs };
  const network = flags.network === undefined ? undefined : (await readCheckpoint(flags.network)).network;

  const cases = [...new Set(flags.load)].flatMap((load) =>
    [...new Set(flags.policy)].map((policy) => ({ load, policy })),
  );
  const trials = cases.map(({ load, policy }, done): Trial => {
    if (cases.length > 1 && process.stderr.isTTY) say(`${done + 1}/${cases.length}: ${policy} at load ${load}`);
    const trial = runTrial(policy, { ...setting, load }, setting, { ...flags, network });
    if (trial.queue === 'unstable')
      say(`The queue is unstable under ${policy} at load ${load}: it grows for as long as the run lasts.`);
    return trial;
  });

  await printAnswer(trials.length === 1 ? trials[0] : trials, table(trialColumns, trials), flags);
  if (html !== undefined) await saveFile(html, reportPage(setting, trials));
  if (svg !== undefined) await saveFile(svg, slowdownImage(setting, trials));
}
