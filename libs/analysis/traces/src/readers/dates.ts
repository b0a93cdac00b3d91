import { parseMoment, type CellKind } from './cells';

const DATE =
  /^(?<a>\d{1,4})(?<mark>[-./])(?<b>\d\d?)\k<mark>(?<c>\d{1,4}),?[ T]+(?<hour>\d\d?):(?<minute>\d\d)(?::(?<second>\d\d(?:[.,]\d+)?))? ?(?<half>[AP]M)?(?<zone>Z|[+-]\d\d:\d\d)?$/i;

/** Any earlier figure is no time since 1970, but perhaps a spreadsheet's count of days. */
const EARLIEST_MS = Date.UTC(2000, 0, 1);

type Order = 'dayFirst' | 'monthFirst';

/** How a column's dates such as 05/06/2022 are meant, if one of them shows it or it makes no difference. */
function orderOf(column: string[]): Order | undefined {
  const days = new Set(column.flatMap((text) => /^\d\d?[-/]\d\d?[-/]/.exec(text) ?? []));
  const pairs = [...days].map((day) => day.split(/[-/]/).map(Number));
  if (pairs.some(([first = 0]) => first > 12)) return 'dayFirst';
  return days.size === 1 || pairs.some(([, second = 0]) => second > 12) ? 'monthFirst' : undefined;
}

/** A time with no zone is read as UTC, since only the gaps between times matter. */
function parseDate(text: string, order: Order | undefined): number | undefined {
  const {
    a = '',
    mark,
    b = '',
    c = '',
    hour = '',
    minute,
    second = '0',
    half,
    zone = 'Z',
  } = DATE.exec(text)?.groups ?? {};
  const written = { yearFirst: [a, b, c], dayFirst: [c, b, a], monthFirst: [c, a, b] };
  const meant = a.length === 4 ? 'yearFirst' : mark === '.' ? 'dayFirst' : order;
  if (!minute || !meant) return undefined;
  const [year = '', month = '', day = ''] = written[meant].map((part) => part.padStart(2, '0'));
  const hours = half ? String((Number(hour) % 12) + (/p/i.test(half) ? 12 : 0)) : hour;
  const minuteMs = Date.parse(
    `${year.padStart(4, '20')}-${month}-${day}T${hours.padStart(2, '0')}:${minute}${zone.toUpperCase()}`,
  );
  return Number.isNaN(minuteMs) ? undefined : minuteMs + 1000 * Number(second.replace(',', '.'));
}

/** The times of one table, as Nextflow writes them or a spreadsheet writes them again. */
export function timesLike(column: string[]): CellKind {
  const order = orderOf(column);
  return {
    parse(text, separator) {
      const timeMs = parseDate(text, order) ?? parseMoment(text, separator);
      return timeMs !== undefined && timeMs >= EARLIEST_MS ? timeMs : undefined;
    },
    wanted: 'a time with its year first, such as 2026-01-31 12:00:00, or all the digits of milliseconds since 1970',
    hint: 'A spreadsheet may have shortened it. Use the file that Nextflow wrote, or import this column as text.',
  };
}
