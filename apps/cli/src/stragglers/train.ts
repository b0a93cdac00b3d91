import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { count, InputError, stateEncoding } from '@berth/contracts';
import { firstCheckpoint, meanSlowdownOf, PAPER_MODEL, Trainer, type Checkpoint } from '@berth/simulator';
import * as z from 'zod';
import { printAnswer, say } from '../display/terminal';
import { checkFlags } from '../flags/check';
import { numberFlag } from '../flags/number';
import { saveFile } from '../save-file';
import { readCheckpoint } from './checkpoint-file';
import { loadFlag, modelOf, seedFlag } from './model-flags';

const REPORT_EVERY = 25;

/** The flags that a resumed training may be given too. */
const sessionFlags = z.object({
  out: z.string().optional(),
  resume: z.string().optional(),
  episodes: numberFlag(z.int().min(1).max(100_000)).default(200),
  document: z.string().optional(),
  json: z.boolean().optional(),
});

const firstFlags = z.object({
  load: loadFlag.refine((load) => load < 1, 'must be below 1, or no policy could keep up').default(PAPER_MODEL.load),
  state: numberFlag(stateEncoding).pipe(stateEncoding).default(2),
  seed: seedFlag.default(1),
});

function begin(options: object, out: string): Checkpoint {
  const { load, state, seed } = checkFlags(firstFlags, options);
  const model = { ...modelOf(options), load };
  refuseExisting(out);
  return firstCheckpoint(model, state, seed);
}

function refuseExisting(out: string): void {
  if (!existsSync(out)) return;
  const hint = 'Train it further with --resume, name another file with --out, or remove it.';
  throw new InputError({ where: { file: out }, problem: 'already exists', hint });
}

export async function train(options: object): Promise<void> {
  const flags = checkFlags('resume' in options ? sessionFlags.strict() : sessionFlags, options);
  const { resume, out = resume ?? 'network.json', episodes, document } = flags;
  if (document !== undefined && [out, resume ?? out].some((file) => resolve(file) === resolve(document))) {
    throw new InputError({
      where: { key: '--document' },
      problem: 'names the network’s own file, which it would replace',
    });
  }
  if (resume !== undefined && resolve(resume) !== resolve(out)) refuseExisting(out);
  let saved = resume === undefined ? begin(options, out) : await readCheckpoint(resume);

  const trainer = new Trainer(saved);
  const last = saved.episodes + episodes;
  let meanSlowdown = 0;
  while (saved.episodes < last) {
    const loss = trainer.train(Math.min(REPORT_EVERY, last - saved.episodes));
    saved = trainer.checkpoint();
    await saveFile(out, `${JSON.stringify(saved)}\n`);
    meanSlowdown = meanSlowdownOf(saved);
    say(`Episode ${saved.episodes} of ${last}: loss ${loss.toFixed(4)}, mean slowdown ${meanSlowdown.toFixed(3)}`);
  }

  if (document !== undefined) {
    const redundancy = { policy: 'learned', network: saved.network };
    await saveFile(document, `${JSON.stringify([{ kind: 'policy', redundancy }])}\n`);
  }
  const line = `Saved ${out}, trained for ${count(last, 'episode')}.`;
  await printAnswer({ file: out, episodes: last, meanSlowdown }, [line], flags);
}
