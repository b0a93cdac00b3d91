import { resolve } from 'node:path';
import { InputError } from '@berth/contracts';

const DATA_FILE = /\.(csv|tsv|txt|ya?ml|json|jsonl|ndjson|swf|gz)$/i;

/** In `--html *.csv`, the first input would be taken for the page and overwritten. */
export function checkPagePath(page: string, inputs: readonly string[]): void {
  if (!DATA_FILE.test(page) && !inputs.some((input) => resolve(input) === resolve(page))) return;
  throw new InputError({
    where: { key: '--html' },
    problem: `would write over ${page}`,
    hint: 'Name the page, as in --html page.html.',
  });
}
