import { readFile, stat } from 'node:fs/promises';
import { socketPathOf, type Address } from './database-url';

const FIELD = String.raw`((?:\\.|[^:\\])*)`;
/** `host:port:database:user:password`, in which a backslash escapes the next character. */
const ENTRY = new RegExp(`^${Array.from({ length: 5 }, () => FIELD).join(':')}`);
const OPEN_TO_OTHERS = 0o077;

const unescaped = (field: string): string => field.replace(/\\(.)/g, '$1');

/** The first matching password in a file such as `~/.pgpass`. Like libpq, it ignores a file that others may read. */
export async function passwordIn(
  file: string,
  address: Address,
  { database, user }: { database: string; user: string },
): Promise<string> {
  const text = await stat(file)
    .then(({ mode }) => (mode & OPEN_TO_OTHERS ? '' : readFile(file, 'utf8')))
    .catch(() => '');
  const hosts = socketPathOf(address) ? [address.host, 'localhost'] : [address.host];
  const wanted = [hosts, [String(address.port)], [database], [user]];
  for (const line of text.split(/\r?\n/)) {
    const fields = ENTRY.exec(line)?.slice(1) ?? [];
    const matches = wanted.every((values, at) => fields[at] === '*' || values.includes(unescaped(fields[at] ?? '')));
    if (matches) return unescaped(fields[4] ?? '');
  }
  return '';
}
