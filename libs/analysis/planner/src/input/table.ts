import { InputError, quoteValue } from '@berth/contracts';
import { readTable, type Row, type TableSource } from '@berth/tables';
import { podRequest, type App, type Demand } from '../demand';
import { readBytes, readCount, readCpu, type Reading } from './cells';
import { listed } from './notes';

const LAYOUT = {
  columns: {
    app: ['app', 'application', 'name'],
    mem: ['mem', 'memory', 'mem (MB)', 'memory (MB)'],
    cpu: ['cpu', 'cpu (m)', 'cpu (millicores)'],
    count: ['count', 'replicas'],
    affinity: ['affinity'],
    platform: ['platform'],
    disk: ['disk', 'disk (MB)'],
  },
  required: ['app', 'mem', 'cpu', 'count', 'affinity'],
} as const;
type Column = keyof typeof LAYOUT.columns;

const TOTAL = /^(grand |sub)?totals?:?$/i;

/** The apps of a table with the columns `app,mem,cpu,count,affinity`, and perhaps `platform` and `disk`. */
export function tableDemand(source: TableSource): Demand {
  const { file } = source;
  const { rows, otherHeadings } = readTable<Column>(source, LAYOUT);
  if (rows.length === 0) throw new InputError({ where: { file }, problem: 'has a header, but no rows' });
  const total = rows.find(({ cells }) => TOTAL.test(cells.app ?? cells.platform ?? ''));
  if (total) {
    const hint = 'Remove the row, or rename it if it is an app.';
    throw new InputError({ where: { file, line: total.line }, problem: 'looks like a total of the other rows', hint });
  }
  const notes = otherHeadings.length > 0 ? [`Columns that were not read: ${listed(otherHeadings)}.`] : [];
  return { apps: rows.map((row) => appOf(row, file)), daemons: [], notes };
}

function appOf({ line, cells }: Row<Column>, file: string): App {
  const figure = (column: Column, read: (text: string) => Reading, ifBlank?: number): number => {
    const text = cells[column];
    const reading: Reading = text === undefined ? (ifBlank ?? { problem: 'is blank' }) : read(text);
    if (typeof reading === 'number') return reading;
    const problem = text === undefined ? reading.problem : `${quoteValue(text)} ${reading.problem}`;
    throw new InputError({ where: { file, line, key: column }, problem, hint: reading.hint });
  };
  if (cells.app === undefined) throw new InputError({ where: { file, line, key: 'app' }, problem: 'is blank' });

  const request = podRequest({
    memoryBytes: figure('mem', readBytes),
    cpuMillis: figure('cpu', readCpu),
    diskBytes: figure('disk', readBytes, 0),
  });
  const [count, affinity] = [figure('count', readCount), figure('affinity', readCount, 0)];
  return {
    name: (cells.platform === undefined ? cells.app : `${cells.platform}/${cells.app}`).normalize(),
    count,
    request,
    maxPerNode: affinity === 0 ? Infinity : Math.ceil(count / affinity),
    where: { file, line },
  };
}
