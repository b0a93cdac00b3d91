import { accessSync, closeSync, constants, fchmodSync, fstatSync, openSync, statSync, writeSync } from 'node:fs';
import { dirname } from 'node:path';
import { InputError, joinFile, messageOf, type JoinFile } from '@berth/contracts';
import { readStoredFile } from '@berth/launcher';

export function readJoinFile(file: string): JoinFile {
  const hint = `Make a join file with \`berth token node NAME --out FILE\`.`;
  const join = readStoredFile(file, joinFile, hint);
  if (join) return join;
  throw new InputError({ where: { file }, problem: 'does not exist.', hint });
}

/**
 * Checks that a credential can be written, and returns what writes it: to standard output if there is no file. A file
 * is written in place, since the user may name a link or a pipe.
 */
export function openCredentialFile(file?: string): (credential: string | object) => void {
  if (file === undefined) return (credential) => void process.stdout.write(textOf(credential));
  tryToWrite(file, () => {
    const existing = statSync(file, { throwIfNoEntry: false });
    if (existing?.isDirectory()) throw new Error('it is a directory');
    accessSync(existing ? file : dirname(file), constants.W_OK);
  });
  return (credential) =>
    tryToWrite(file, () => {
      const descriptor = openSync(file, 'w', 0o600);
      if (fstatSync(descriptor).isFile()) fchmodSync(descriptor, 0o600);
      writeSync(descriptor, textOf(credential));
      closeSync(descriptor);
    });
}

function textOf(credential: string | object): string {
  return `${typeof credential === 'string' ? credential : JSON.stringify(credential, null, 2)}\n`;
}

function tryToWrite(file: string, action: () => void): void {
  try {
    action();
  } catch (error) {
    throw new InputError({ where: { file }, problem: `cannot be written: ${messageOf(error)}.` });
  }
}
