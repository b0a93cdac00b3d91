import { existsSync, lstatSync, mkdirSync, readdirSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { uptime } from 'node:os';
import { join } from 'node:path';
import { DAY_MS, SECOND_MS } from '@berth/contracts';
import { readJson } from '@berth/files';
import type { KeeperStatus } from './keeper-status';

/*
 * A folder in memory, through which a keeper and a later agent reach each other when the state directory has moved or
 * cannot be written. It may be missing or be emptied at any time, so nothing else depends on it.
 *
 * MARK.json  A spare copy of a run's status, from its keeper.
 * MARK       A link to where the run's directory is now, from the agent.
 */

const uid = process.getuid?.();
export const MAIL_FOLDER = `/dev/shm/berth-keepers-v1-${uid}`;

const UNCLAIMED_FOR_MS = 30 * DAY_MS;

export function readSpareStatus(mark: string): KeeperStatus | undefined {
  return inMailFolder(() => readJson(join(MAIL_FOLDER, `${mark}.json`)) as KeeperStatus | undefined);
}

/** Has the run's keeper write to `directory` from now on. */
export function redirectKeeper(mark: string, directory: string): void {
  inMailFolder(() => {
    rmSync(join(MAIL_FOLDER, mark), { force: true });
    symlinkSync(realpathSync.native(directory), join(MAIL_FOLDER, mark));
  });
}

export function discardMail(mark: string): void {
  inMailFolder(() => [mark, `${mark}.json`].forEach((name) => rmSync(join(MAIL_FOLDER, name), { force: true })));
}

/** Drops what no agent has come for, as happens when a state directory is deleted. */
export function discardOldMail(): void {
  // Nothing in memory is older than this boot, whatever the clock says.
  if (uptime() * SECOND_MS < UNCLAIMED_FOR_MS) return;
  inMailFolder(() => {
    for (const path of readdirSync(MAIL_FOLDER).map((name) => join(MAIL_FOLDER, name))) {
      const entry = lstatSync(path, { throwIfNoEntry: false });
      if (!entry || (entry.isSymbolicLink() && existsSync(path))) continue;
      if (Date.now() - entry.mtimeMs > UNCLAIMED_FOR_MS) rmSync(path, { force: true });
    }
  });
}

/** Any user can make a folder of this name, so it is used only if it is this user's alone. */
function inMailFolder<T>(use: () => T): T | undefined {
  try {
    if (!existsSync(MAIL_FOLDER)) mkdirSync(MAIL_FOLDER, { mode: 0o700 });
    const folder = lstatSync(MAIL_FOLDER);
    return folder.isDirectory() && folder.uid === uid && (folder.mode & 0o077) === 0 ? use() : undefined;
  } catch {
    return undefined;
  }
}
