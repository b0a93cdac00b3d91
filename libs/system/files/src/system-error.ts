import { getSystemErrorMap } from 'node:util';
import { InputError, messageOf } from '@berth/contracts';

/** `ENOENT`, for example. */
export function errorCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

/** `no such file or directory`, without the call and the path that Node adds. */
export function causeOf(error: unknown): string {
  return systemWording(error) ?? messageOf(error);
}

/** Turns the system's refusal of a file into an error for the user. Any other error is given back as it is. */
export function fileProblem(file: string, verb: 'read' | 'written', error: unknown): unknown {
  const { syscall, code = '' } = error as NodeJS.ErrnoException;
  const cause = systemWording(error);
  // The content may be streaming from a server, whose failure is not the file's.
  const ofSocket = /^E(CONN|TIMEDOUT)/.test(code);
  return syscall && cause && !ofSocket
    ? new InputError({ where: { file }, problem: `cannot be ${verb}: ${cause}` })
    : error;
}

function systemWording(error: unknown): string | undefined {
  return getSystemErrorMap().get((error as NodeJS.ErrnoException).errno ?? 0)?.[1];
}
