import { hasLayout, type TableSource } from '@berth/tables';
import type { Trace } from '../trace';
import { readEvents } from './events';
import { readNextflow } from './nextflow';
import { readRunTable } from './run-table';

/** Enough of Nextflow's headings to know its file, so that one which lacks a column is told of Nextflow's name for it. */
const nextflowSigns = {
  columns: { sign: ['peak_rss', 'task_id', 'native_id', 'realtime'] },
  required: ['sign'],
} as const;
const runTableSigns = { columns: { sign: ['peak_kib'] }, required: ['sign'] } as const;

/** Reads a table of runs, a Nextflow trace or Berth's events, whichever the file holds. */
export function readTrace(source: TableSource): Trace {
  if (/^\s*(?:\[\s*)?\{/.test(source.text)) return readEvents(source);
  const isNextflow = hasLayout(source, nextflowSigns) && !hasLayout(source, runTableSigns);
  return isNextflow ? readNextflow(source) : readRunTable(source);
}
