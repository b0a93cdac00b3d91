import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

/** The directory of `berth up`: `BERTH_DATA`, or else `berth` among the user's own data. */
export function dataDirectory(): string {
  const { BERTH_DATA, XDG_DATA_HOME } = process.env;
  return resolve(BERTH_DATA || join(XDG_DATA_HOME || join(homedir(), '.local', 'share'), 'berth'));
}

/** For what can be fetched or made again. Root's lies outside its home, which the account that runs PostgreSQL cannot enter. */
export function cacheDirectory(): string {
  const { BERTH_CACHE, XDG_CACHE_HOME } = process.env;
  if (BERTH_CACHE) return resolve(BERTH_CACHE);
  return process.getuid?.() === 0 ? '/var/cache/berth' : join(XDG_CACHE_HOME || join(homedir(), '.cache'), 'berth');
}
