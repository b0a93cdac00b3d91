import { KiB, parseDuration, quoteValue } from '@berth/contracts';
import { readTable, type TableSource } from '@berth/tables';
import type { Trace, TraceRun } from '../trace';
import { Cells, parseCount, type CellKind } from './cells';
import { timesLike } from './dates';

const nextflowLayout = {
  columns: {
    process: ['process', 'name'],
    name: ['name'],
    tag: ['tag'],
    hash: ['hash'],
    status: ['status'],
    exit: ['exit'],
    submit: ['submit', 'start'],
    complete: ['complete'],
    duration: ['duration'],
    realtime: ['realtime'],
    memory: ['memory'],
    peak: ['peak_rss'],
    rchar: ['rchar'],
  },
  required: ['process', 'submit', 'peak'],
} as const;

type Column = keyof typeof nextflowLayout.columns;

const SUCCESS = /^(?:completed|cached)$/i;
const NO_SUCCESS = /^(?:failed|aborted|new|submitted|running|-)$/i;
/** 128 + SIGKILL, which is how the kernel ends a task that is out of memory. */
const KILLED = /^137\b/;

/** Nextflow's MB is a mebibyte. */
const memory: CellKind = {
  parse(text, separator) {
    const [, amount, prefix = ''] = /^(\d+(?:[.,]\d+)?)\s*([KMGTP]?)i?B$/i.exec(text) ?? [];
    if (amount === undefined) return parseCount(text, separator);
    return Number(amount.replace(',', '.')) * KiB ** (prefix ? 'KMGTP'.indexOf(prefix.toUpperCase()) + 1 : 0);
  },
  wanted: 'an amount such as 1.2 GB, or a whole number of bytes',
};

const duration: CellKind = {
  parse: (text, separator) => parseCount(text, separator) ?? parseDuration(text.toLowerCase().replace(',', '.')),
  wanted: 'a duration such as 3m 25s, or a whole number of milliseconds',
};

/** A task's name is its process, and its tag in brackets. */
function splitName(name: string): [process: string, tag: string | undefined] {
  const bracket = name.indexOf(' (');
  return bracket < 0 ? [name, undefined] : [name.slice(0, bracket), name.slice(bracket + 2).replace(/\)$/, '')];
}

function hasSucceeded(cells: Cells<Column>): boolean {
  const status = cells.text('status') ?? 'completed';
  if (NO_SUCCESS.test(status)) return false;
  return (
    SUCCESS.test(status) ||
    cells.refuse('status', `must be one of Nextflow's, such as COMPLETED or FAILED, not ${quoteValue(status)}`)
  );
}

function timesOf(cells: Cells<Column>, time: CellKind): Pick<TraceRun, 'submitMs' | 'finishMs' | 'runtimeMs'> {
  const submitMs = cells.figure('submit', time) ?? cells.missing('submit');
  const realtimeMs = cells.figure('realtime', duration);
  const elapsedMs = cells.figure('duration', duration) ?? realtimeMs;
  const finishMs =
    cells.figure('complete', time) ??
    submitMs +
      (elapsedMs ?? cells.refuse('realtime', 'is missing, as are duration and complete', 'Add one to trace.fields.'));
  return {
    submitMs,
    finishMs: Math.max(submitMs, finishMs),
    runtimeMs: realtimeMs ?? Math.max(0, finishMs - submitMs),
  };
}

/** A trace file from `nextflow run -with-trace`, with units or raw. The bytes that a task read stand in for its input. */
export function readNextflow(source: TableSource): Trace {
  const table = readTable(source, nextflowLayout);
  const time = timesLike(table.rows.flatMap(({ cells }) => [cells.submit ?? '', cells.complete ?? '']));
  const trace: Trace = { file: source.file, runs: [], unusable: [] };
  for (const row of table.rows) {
    const cells = new Cells(source.file, table, row);
    const [job] = splitName(cells.text('process') ?? cells.missing('process'));
    const peakBytes = hasSucceeded(cells) ? cells.figure('peak', memory) : undefined;
    if (!peakBytes) {
      trace.unusable.push({ job, outOfMemory: KILLED.test(cells.text('exit') ?? '') });
      continue;
    }
    const times = timesOf(cells, time);
    const hash = cells.text('hash');
    trace.runs.push({
      job,
      // A resumed pipeline lists its cached tasks again, with their original times.
      id: hash && JSON.stringify([hash, cells.text('name') ?? job, times.submitMs]),
      inputKey: splitName(cells.text('name') ?? '')[1] ?? cells.text('tag'),
      inputBytes: cells.figure('rchar', memory),
      requestedBytes: cells.figure('memory', memory) || undefined,
      ...times,
      peakBytes,
    });
  }
  return trace;
}
