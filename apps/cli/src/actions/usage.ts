import { formatHours, totalUsage, usageCsv, usageFigures, usageQuery, type UsageRow } from '@berth/contracts';
import { stringify } from 'csv-stringify/sync';
import { connect } from '../connect';
import { table } from '../display/table';
import { print, say, write } from '../display/terminal';
import { checkFlags } from '../flags/check';
import { momentOf } from '../flags/moment';

export interface UsageOptions {
  by?: string;
  team?: string;
  since?: string;
  until?: string;
  json?: boolean;
  csv?: boolean;
}

const FIGURES = {
  cpuHours: 'cpu hours',
  memoryGiBHours: 'memory gib hours',
  gpuHours: 'gpu hours',
  wasteGiBHours: 'waste gib hours',
} as const;

export async function usage({ json, csv, since, until, ...rest }: UsageOptions): Promise<void> {
  const period = { since: momentOf('--since', since), until: momentOf('--until', until) };
  const query = checkFlags(usageQuery, { ...rest, ...period });
  const { items } = await connect().call('usage', { query });
  if (json) await print([JSON.stringify(items)]);
  else if (csv) await write(process.stdout, usageCsv(items, stringify));
  else if (items.length === 0) say('No work has held anything in that time.');
  else await print(usageTable(items, query.by));
}

function usageTable(rows: UsageRow[], by: string): string[] {
  const figures = usageFigures.map((key) => [FIGURES[key], (row: UsageRow) => formatHours(row[key])] as const);
  return table(
    { [by]: ({ id }) => id, ...Object.fromEntries(figures) },
    rows.length > 1 ? [...rows, totalUsage(rows)] : rows,
  );
}
