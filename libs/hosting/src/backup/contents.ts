/* What a backup holds, by its path in the data directory. No other path is ever written to a backup or read from one. */

import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { ARCHIVE_FOLDER } from '@berth/event-log';
import { ATTACHMENT_KEY_FILE, CLUSTER_FILE, CREDENTIALS_FOLDER, NATS_USERS_FILE, TLS_FOLDER } from '@berth/launcher';

export const DUMP = 'database.dump';

const SETTINGS_FILES = [CLUSTER_FILE, ATTACHMENT_KEY_FILE, NATS_USERS_FILE];
const SETTINGS_FOLDERS = [CREDENTIALS_FOLDER, TLS_FOLDER];
/** What join files, attachments and the administrator's token rely on. */
export const SETTINGS = [...SETTINGS_FILES, ...SETTINGS_FOLDERS];

const FILE_NAME = /^(?!\.\.?$)[^\0]{1,255}$/;

export function isBackupPath(path: string): boolean {
  const [first = '', ...rest] = path.split('/');
  if (rest.length === 0) return [DUMP, ...SETTINGS_FILES].includes(first);
  const isKnown = SETTINGS_FOLDERS.includes(first) || (first === ARCHIVE_FOLDER && rest.length === 1);
  return isKnown && rest.every((name) => FILE_NAME.test(name));
}

/** The paths of a folder's entries, from the directory. None if there is no such folder. */
export function pathsIn(directory: string, folder: string, recursive = false): string[] {
  const parent = join(directory, folder);
  const names = existsSync(parent) ? readdirSync(parent, { recursive, encoding: 'utf8' }) : [];
  return names.map((name) => `${folder}/${name}`);
}

/** Leaves out the draft of a file that is being replaced. */
export function settingsPaths(directory: string): string[] {
  return [...SETTINGS_FILES, ...SETTINGS_FOLDERS.flatMap((folder) => pathsIn(directory, folder, true))].filter(
    (path) => !path.endsWith('.tmp') && statSync(join(directory, path), { throwIfNoEntry: false })?.isFile(),
  );
}
