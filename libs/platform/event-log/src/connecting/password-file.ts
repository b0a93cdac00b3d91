import { readFileSync, statSync } from 'node:fs';
import { socketPathOf, type Address } from './database-url';

const FIELD = String.raw`((?:\\.|[^:\\])*)`;
/** `host:port:database:user:password`, in which a backslash escapes the next character. */
const ENTRY = new RegExp(`^${Array.from({ length: 5 }, () => FIELD).join(':')}`);
const OPEN_TO_OTHERS = 0o077;

const unescaped = (field: string): string => field.replace(/\\(.)/g, '$1');

/** It blocks, because the driver throws past every caller if its socket closes while it waits for a password. */
function privateText(file: string): string {
  try {
    return statSync(file).mode & OPEN_TO_OTHERS ? '' : readFileSync(file, 'utf8');
  } catch {
    return '';
  }
}

/** The first matching password in a file such as `~/.pgpass`. Like libpq, it ignores a file that others may read. */
export function passwordIn(
  file: string,
  address: Address,
  { database, user }: { database: string; user: string },
): string {
  const hosts = socketPathOf(address) ? [address.host, 'localhost'] : [address.host];
  const wanted = [hosts, [String(address.port)], [database], [user]];
  for (const line of privateText(file).split(/\r?\n/)) {
    const fields = ENTRY.exec(line)?.slice(1) ?? [];
    const matches = wanted.every((values, at) => fields[at] === '*' || values.includes(unescaped(fields[at] ?? '')));
    if (matches) return unescaped(fields[4] ?? '');
  }
  return '';
}
