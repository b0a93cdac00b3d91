import { KiB, MiB } from '@berth/contracts';
import { readTable, type TableSource } from '@berth/tables';
import type { Trace } from '../trace';
import { Cells, countOf, parseMoment } from './cells';

const runTableLayout = {
  columns: {
    job: ['job'],
    input: ['input'],
    execution: ['execution'],
    submit: ['submit_ms'],
    finish: ['finish_ms'],
    runtime: ['runtime_ms'],
    requested: ['requested_mib'],
    peak: ['peak_kib'],
    inputBytes: ['input_bytes'],
  },
  required: ['job', 'submit', 'finish', 'peak'],
} as const;

const milliseconds = countOf('milliseconds');
const moment = { ...milliseconds, parse: parseMoment };
const bytes = countOf('bytes');
const kibibytes = countOf('KiB', KiB);
const mebibytes = countOf('MiB', MiB);

/** A table with a row for each finished run, whose headings name their units. */
export function readRunTable(source: TableSource): Trace {
  const table = readTable(source, runTableLayout);
  const trace: Trace = { file: source.file, runs: [], unusable: [] };
  for (const row of table.rows) {
    const cells = new Cells(source.file, table, row);
    const job = cells.text('job') ?? cells.missing('job');
    const peakBytes = cells.figure('peak', kibibytes);
    if (!peakBytes) {
      trace.unusable.push({ job, outOfMemory: false });
      continue;
    }
    const submitMs = cells.figure('submit', moment) ?? cells.missing('submit');
    const finishMs = cells.figure('finish', moment) ?? cells.missing('finish');
    if (finishMs < submitMs) cells.refuse('finish', `is ${finishMs}, which is before its submit_ms of ${submitMs}`);
    trace.runs.push({
      job,
      execution: cells.text('execution'),
      inputKey: cells.text('input'),
      inputBytes: cells.figure('inputBytes', bytes),
      requestedBytes: cells.figure('requested', mebibytes) || undefined,
      submitMs,
      finishMs,
      runtimeMs: cells.figure('runtime', milliseconds) ?? finishMs - submitMs,
      peakBytes,
    });
  }
  return trace;
}
