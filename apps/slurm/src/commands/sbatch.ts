import { basename, resolve } from 'node:path';
import { Api } from '../api';
import { checkedOptions, givenByVariables, Options, readWords } from '../flags/options';
import { awaitEnd } from '../jobs/await';
import { exitOf } from '../jobs/facts';
import { CLUSTER } from '../names';
import type { Work } from '../submit/document';
import { batchFlags, type JobOptions } from '../submit/flags';
import { checkScript, directivesOf, readScript } from '../submit/script';
import { sizeOf } from '../submit/size';
import { submit, tryOut } from '../submit/submit';
import { BAD_FLAG, failure, print, say, signed } from '../terminal';

/** A flag beats a variable, which beats a directive. */
export async function readSubmission(words: string[]): Promise<{ options: JobOptions; work: Work }> {
  const { given, operands } = readWords(words, batchFlags);
  const typed: JobOptions = new Options(given);
  const [path, ...scriptArguments] = operands;
  const wrap = typed.get('wrap');
  if (wrap !== undefined && path !== undefined) throw failure('Script arguments not permitted with --wrap option');

  const script = wrap === undefined ? await readScript(path) : Buffer.from(`#!/bin/sh\n${wrap}\n`);
  const text = script.toString();
  if (wrap === undefined) checkScript(text);
  const directives = readWords(wrap === undefined ? directivesOf(text, !typed.has('ignore-pbs')) : [], batchFlags);
  const [stray] = directives.operands;
  if (stray !== undefined) throw failure(`Invalid directive found in batch script: ${stray}`, BAD_FLAG);

  const options: JobOptions = checkedOptions(
    [...directives.given, ...givenByVariables(batchFlags), ...given],
    batchFlags,
  );
  const isFile = path !== undefined && !path.startsWith('/dev/');
  const work = {
    script,
    scriptArguments,
    input: options.get('input'),
    path: path && resolve(path),
    defaultName: wrap === undefined ? basename(path ?? 'sbatch') : 'wrap',
    looksLike: isFile ? [path] : ['sh', '-c', text],
    variables: { ENVIRONMENT: 'BATCH' },
  };
  return { options, work };
}

export async function sbatch(words: string[]): Promise<number> {
  const { options, work } = await readSubmission(words);
  const size = sizeOf(options);
  const api = new Api();
  if (options.has('test-only')) {
    say(signed(await tryOut(api, options, size, work)));
    return 0;
  }
  const { number } = await submit(api, options, size, work);
  // Snakemake takes the last word of both streams as the id, so nothing may follow it.
  const [short, long] = options.has('clusters') ? [`;${CLUSTER}`, ` on cluster ${CLUSTER}`] : ['', ''];
  if (!options.has('quiet'))
    print([options.has('parsable') ? `${number}${short}` : `Submitted batch job ${number}${long}`]);
  if (!options.has('wait')) return 0;
  const rows = await awaitEnd(api, number);
  return rows.reduce((highest, row) => Math.max(highest, exitOf(row).code || Number(row.state !== 'COMPLETED')), 0);
}
