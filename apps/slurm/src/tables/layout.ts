import { failure, printable } from '../terminal';

/* The tables of `squeue` and `sinfo`, which `-o '%.10i %j'` or `-O JobID:10,Name` lays out. */

export interface Field<Row> {
  /** For `-o`. */
  letter?: string;
  /** For `-O`, in lower case and with spaces between. */
  names: string;
  title: string;
  show: (row: Row) => string | number;
}

export interface Column<F> {
  field: F;
  /** 0 is as wide as each value. */
  width: number;
  alignsRight: boolean;
  suffix: string;
}

export interface Layout<F> {
  prefix: string;
  columns: Column<F>[];
}

type AnyField = Field<never>;

const NAMED_WIDTH = 20;

function unknownField(typed: string): never {
  throw failure(`Invalid format specification, or one that Berth does not have: ${typed}`);
}

function fieldOfLetter<F extends AnyField>(letter: string, fields: readonly F[]): F {
  return fields.find((field) => field.letter === letter) ?? unknownField(letter);
}

export function layoutOfLetters<F extends AnyField>(format: string, fields: readonly F[]): Layout<F> {
  const every = fields.flatMap(({ letter }) => (letter === undefined ? [] : [`%${letter}`])).join('|');
  const layout: Layout<F> = { prefix: '', columns: [] };
  for (const [text, dot, width, letter] of (format === '%all' ? every : format).matchAll(
    /%%|%(\.?)(\d*)(.)|[^%]+|%/gs,
  )) {
    const last = layout.columns.at(-1);
    const literal = text === '%%' ? '%' : text;
    if (letter !== undefined)
      layout.columns.push({
        field: fieldOfLetter(letter, fields),
        width: Number(width),
        alignsRight: !!dot,
        suffix: '',
      });
    else if (last) last.suffix += literal;
    else layout.prefix += literal;
  }
  return layout;
}

export function layoutOfNames<F extends AnyField>(format: string, fields: readonly F[]): Layout<F> {
  const items = format.split(',').filter(Boolean);
  const columns = items.map((item): Column<F> => {
    const [, name = '', dot, width = NAMED_WIDTH, suffix = ''] = /^([^:]*)(?::(\.?)(\d*)(.*))?$/s.exec(item) ?? [];
    const field =
      fields.find(({ names }) => names.split(' ').includes(name.trim().toLowerCase())) ?? unknownField(name);
    return { field, width: Number(width), alignsRight: !!dot, suffix };
  });
  return { prefix: '', columns };
}

export function linesOf<Row>(
  { prefix, columns }: Layout<Field<Row>>,
  rows: readonly Row[],
  withHeader: boolean,
): string[] {
  const lineOf = (textOf: (field: Field<Row>) => string): string =>
    columns.reduce((line, { field, width, alignsRight, suffix }) => {
      const text = textOf(field).slice(0, width || undefined);
      return line + (alignsRight ? text.padStart(width) : text.padEnd(width)) + suffix;
    }, prefix);
  const lines = rows.map((row) => lineOf(({ show }) => printable(String(show(row)))));
  return withHeader ? [lineOf(({ title }) => title), ...lines] : lines;
}

/** Sorts by a list such as `P,-t`, in which each letter is a field's. Numbers are compared as numbers. */
export function sortedBy<Row>(
  rows: readonly Row[],
  order: string,
  fields: readonly (Field<Row> & { rank?: (row: Row) => number })[],
): Row[] {
  const keys = [...order.matchAll(/([+-]?)([A-Za-z])/g)].map(([, sign, letter = '']) => {
    const { show, rank = show } = fieldOfLetter(letter, fields);
    return { rank, direction: sign === '-' ? -1 : 1 };
  });
  return rows
    .map((row) => ({ row, ranks: keys.map(({ rank }) => rank(row)) }))
    .sort((a, b) => {
      const at = a.ranks.findIndex((rank, place) => rank !== b.ranks[place]);
      return at < 0 ? 0 : ((a.ranks[at] ?? 0) < (b.ranks[at] ?? 0) ? -1 : 1) * (keys[at]?.direction ?? 1);
    })
    .map(({ row }) => row);
}
