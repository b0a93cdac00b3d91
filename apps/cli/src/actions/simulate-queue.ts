import { resolve } from 'node:path';
import { InputError, limits, SECOND_MS, written } from '@berth/contracts';
import { readArchivedSource } from '@berth/documents/source';
import {
  checkLayout,
  describeSetting,
  figureColumns,
  figuresOf,
  MAX_CPUS,
  play,
  queuePage,
  readSwf,
  type BatchLog,
  type Played,
} from '@berth/simulator/queue';
import * as z from 'zod';
import { showingProgress } from '../display/progress';
import { table } from '../display/table';
import { printAnswer, say } from '../display/terminal';
import { checkFlags } from '../flags/check';
import { numberFlag } from '../flags/number';
import { checkPagePath } from '../flags/page-path';
import { saveFile } from '../save-file';

export interface SimulateQueueOptions {
  order?: string;
  cpus?: string;
  nodeCpus?: string;
  starts?: string;
  html?: string;
  json?: boolean;
}

const processors = numberFlag(z.int().min(1).max(MAX_CPUS)).optional();
const queueFlags = z.object({
  order: z.array(written.choice(['age', 'fair', 'cost'])),
  cpus: processors,
  nodeCpus: processors,
});

function checkStarts(starts: string, orders: number, others: readonly string[]): void {
  const where = { key: '--starts' };
  if (/\.(swf|gz)$/i.test(starts) || others.some((other) => resolve(other) === resolve(starts)))
    throw new InputError({
      where,
      problem: `would write over ${starts}`,
      hint: 'Name the table, as in --starts starts.csv.',
    });
  if (orders > 1)
    throw new InputError({ where, problem: 'holds the starts of one order', hint: 'Add --order cost, or another.' });
}

function startsTable({ jobs }: BatchLog, { startsMs }: Played): string {
  const rows = jobs.map(({ number }, id) => `${number},${(startsMs[id] ?? 0) / SECOND_MS}\n`);
  return `job,start_s\n${rows.join('')}`;
}

export async function simulateQueue(file: string, options: SimulateQueueOptions): Promise<void> {
  const { order = 'age,fair,cost', starts, html, json } = options;
  const flags = checkFlags(queueFlags, { ...options, order: order.split(',').map((name) => name.trim()) });
  const orders = [...new Set(flags.order)];
  if (html !== undefined) checkPagePath(html, [file]);
  if (starts !== undefined) checkStarts(starts, orders.length, html === undefined ? [file] : [file, html]);
  const log = readSwf(await readArchivedSource(file, limits.traceBytes), flags.cpus);
  const layout = { nodeCpus: flags.nodeCpus && Math.min(flags.nodeCpus, log.cpus) };
  checkLayout(log, layout);
  log.notes.forEach(say);

  const total = log.jobs.length;
  const plays = await showingProgress(
    'Simulating',
    (report) =>
      Promise.resolve(
        orders.map((each, at) => play(log, each, layout, (done) => report(at * total + done, orders.length * total))),
      ),
    'jobs',
  );
  const figures = plays.map((played) => figuresOf(log, played));
  const answers = figures.map((each) => ({
    ...each,
    cpus: log.cpus,
    nodeCpus: layout.nodeCpus ?? log.cpus,
    notes: log.notes,
  }));
  const lines = [`${describeSetting(log, layout)}:`, '', ...table(figureColumns, figures)];
  // The figures come first, so that a file that cannot be written does not cost the run.
  await printAnswer(answers.length === 1 ? answers[0] : answers, lines, { json });
  if (starts !== undefined && plays[0]) await saveFile(starts, startsTable(log, plays[0]));
  if (html !== undefined) await saveFile(html, queuePage(log, layout, plays));
}
