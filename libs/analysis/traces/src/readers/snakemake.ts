import { InputError, MiB, SECOND_MS } from '@berth/contracts';
import { readTable, type Table, type TableSource } from '@berth/tables';
import * as z from 'zod';
import type { Trace } from '../trace';
import { parseDecimal, type CellKind, type Cells } from './cells';
import { rowsOf } from './rows';
import type { RuleNames } from './rule-names';

/** All but the first two are written only under `--benchmark-extended`. */
const snakemakeLayout = {
  columns: {
    seconds: ['s'],
    peak: ['max_rss'],
    rule: ['rule_name'],
    wildcards: ['wildcards'],
    resources: ['resources'],
    inputs: ['input_size_mb'],
  },
  required: ['seconds', 'peak'],
} as const;

type Column = keyof typeof snakemakeLayout.columns;

function decimalOf(unit: string, scale: number): CellKind {
  const parse: CellKind['parse'] = (text, separator) => {
    const value = parseDecimal(text, separator);
    return value && value * scale;
  };
  return { parse, wanted: `a number of ${unit}` };
}

const seconds = decimalOf('seconds', SECOND_MS);
/** Snakemake says MB, and divides by 1024 twice. */
const mebibytes = decimalOf('MiB', MiB);

const DICTIONARY_ENTRY = /['"]([^'"]*)['"]: ?['"]?(\d+(?:\.\d+)?(?:e-?\d+)?)['"]?(?=[,}])/g;

/** The numbers in a dictionary, as Python or JSON writes it, by key. */
function numbersIn(dictionary = ''): Map<string, number> {
  const entries = dictionary.matchAll(DICTIONARY_ENTRY);
  return new Map([...entries].map(([, key = '', value]) => [key, Number(value)]));
}

function requestOf(cells: Cells<Column>): number | undefined {
  const resources = numbersIn(cells.text('resources'));
  // Slurm is handed mem_mb, and books it as mebibytes.
  return bytesOf(resources.get('mem_mb') ?? resources.get('mem_mib') ?? 0);
}

function inputBytesOf(cells: Cells<Column>): number | undefined {
  return bytesOf([...numbersIn(cells.text('inputs')).values()].reduce((sum, size) => sum + size, 0));
}

function bytesOf(mebibyteCount: number): number | undefined {
  const bytes = Math.round(mebibyteCount * MiB);
  return bytes > 0 && Number.isSafeInteger(bytes) ? bytes : undefined;
}

function recordOn(text: string, file: string, line: number): Record<string, unknown> {
  try {
    return z.record(z.string(), z.unknown()).parse(JSON.parse(text));
  } catch {
    const hint = 'Snakemake writes one JSON object on each line.';
    throw new InputError({ where: { file, line }, problem: 'is not a benchmark', hint });
  }
}

/** A `.jsonl` benchmark has the columns of a `.tsv` one as its keys. */
function tableOfLines({ file, text }: TableSource): Table<Column> {
  const columns = Object.entries(snakemakeLayout.columns).map(([column, [key]]) => [column, key] as const);
  const rows = text.split(/\r\n?|\n/).flatMap((json, index) => {
    if (json.trim() === '') return [];
    const record = recordOn(json, file, index + 1);
    const cells = columns.flatMap(([column, key]) => {
      const value = record[key] ?? '';
      const cell = typeof value === 'string' ? value.trim() : JSON.stringify(value);
      return cell === '' ? [] : [[column, cell] as const];
    });
    return { line: index + 1, label: '', cells: Object.fromEntries(cells) };
  });
  return { separator: '\t', headings: Object.fromEntries(columns), otherHeadings: [], rows };
}

/** A file that a rule's `benchmark:` wrote. It lists only successes, and unless it is extended, not even their rule. */
export function readSnakemake(source: TableSource, form: 'table' | 'lines', rules: RuleNames): Trace {
  const { file } = source;
  const table = form === 'table' ? readTable(source, snakemakeLayout) : tableOfLines(source);
  const { rows, notes } = rowsOf(file, table, { name: 'rule', figure: 'seconds', peak: 'peak' });
  const trace: Trace = { file, runs: [], unusable: [], untimed: true, notes };
  for (const cells of rows) {
    const job = cells.text('rule') ?? rules.of(file);
    const peakBytes = cells.figure('peak', mebibytes);
    if (!peakBytes) {
      trace.unusable.push({ job, cause: 'other' });
      continue;
    }
    const runtimeMs = cells.figure('seconds', seconds) ?? cells.missing('seconds');
    trace.runs.push({
      job,
      inputKey: cells.text('wildcards') ?? file,
      inputBytes: inputBytesOf(cells),
      requestedBytes: requestOf(cells),
      submitMs: 0,
      finishMs: runtimeMs,
      runtimeMs,
      peakBytes,
    });
  }
  if (rules.note && rows.some((cells) => cells.text('rule') === undefined)) notes.push(rules.note);
  return trace;
}
