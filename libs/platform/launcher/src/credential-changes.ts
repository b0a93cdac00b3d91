import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { hostname, userInfo } from 'node:os';
import { join } from 'node:path';
import { firstVersion, formatTime, natsUserChange, type NatsUserChange } from '@berth/contracts';
import { readStoredFile, writeStoredFile } from './stored-file';

/* A NATS user is made and revoked with no API. Each change waits in a file of its own until the log has it. */

export const CREDENTIALS_FOLDER = 'credentials';

const changeFile = natsUserChange.extend({ version: firstVersion });
const SERIAL_DIGITS = 9;

/** The names of the waiting changes, oldest first. Each begins with a serial number, which no clock can upset. */
export function waitingChanges(directory: string): string[] {
  const folder = folderOf(directory);
  return (existsSync(folder) ? readdirSync(folder) : []).filter((name) => /^\d+-.*\.json$/.test(name)).sort();
}

export function noteChange(directory: string, change: Omit<NatsUserChange, 'id' | 'changedAt' | 'changedBy'>): void {
  const id = randomUUID();
  const serial = Number.parseInt(waitingChanges(directory).at(-1) ?? '0') + 1;
  const note = { version: 1, id, ...change, changedAt: formatTime(Date.now()), changedBy: `${login()}@${hostname()}` };
  mkdirSync(folderOf(directory), { recursive: true, mode: 0o700 });
  writeStoredFile(join(folderOf(directory), `${String(serial).padStart(SERIAL_DIGITS, '0')}-${id}.json`), note);
}

/** Undefined if another process has logged it meanwhile. */
export function readChange(directory: string, name: string): NatsUserChange | undefined {
  const file = join(folderOf(directory), name);
  try {
    return readStoredFile(file, changeFile, 'Delete the file. The log will then lack the event that it stands for.');
  } catch (error) {
    if (existsSync(file)) throw error;
    return undefined;
  }
}

export function forgetChange(directory: string, name: string): void {
  rmSync(join(folderOf(directory), name), { force: true });
}

/** A container's user may have a number and no name. */
function login(): string {
  try {
    return userInfo().username;
  } catch {
    return String(process.getuid?.());
  }
}

function folderOf(directory: string): string {
  return join(directory, CREDENTIALS_FOLDER, 'unlogged');
}
