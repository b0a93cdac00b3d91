import { readFileSync } from 'node:fs';
import { replaceFileSync } from './replace-file';
import { errorCode } from './system-error';

/** Undefined where there is no such file. */
export function readJson(file: string): unknown {
  try {
    return JSON.parse(readFileSync(file, 'utf8'));
  } catch (error) {
    if (errorCode(error) === 'ENOENT') return undefined;
    throw error;
  }
}

/** Durably replaces a private file that no other process writes. */
export function writeJson(file: string, value: unknown): void {
  replaceFileSync(file, JSON.stringify(value), { soleWriter: true });
}
