import { closeSync, fchmodSync, fstatSync, openSync, writeSync } from 'node:fs';
import { InputError, joinFile, messageOf, type JoinFile } from '@berth/contracts';
import { readStoredFile } from '@berth/launcher';

export function readJoinFile(file: string): JoinFile {
  const hint = `Make a join file with \`berth token node NAME --out FILE\`.`;
  const join = readStoredFile(file, joinFile, hint);
  if (join) return join;
  throw new InputError({ where: { file }, problem: 'does not exist.', hint });
}

/** Prints it if there is no file. A file is written in place, since the user may name a link or a pipe. */
export function writeJoinFile(join: JoinFile, file?: string): void {
  const text = `${JSON.stringify(join, null, 2)}\n`;
  if (file === undefined) {
    process.stdout.write(text);
    return;
  }
  try {
    const descriptor = openSync(file, 'w', 0o600);
    if (fstatSync(descriptor).isFile()) fchmodSync(descriptor, 0o600);
    writeSync(descriptor, text);
    closeSync(descriptor);
  } catch (error) {
    throw new InputError({ where: { file }, problem: `cannot be written: ${messageOf(error)}.` });
  }
}
