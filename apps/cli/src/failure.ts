import { inspect } from 'node:util';
import { CommanderError } from 'commander';

export const exitCodes = { done: 0, no: 1, badInput: 2, unreachable: 3, bug: 70 } as const;

/** Tells the user what went wrong, and returns the exit code that stands for it. */
export async function reportFailure(error: unknown): Promise<number> {
  // Commander has printed its own message, and throws after --help and --version too.
  if (error instanceof CommanderError) return error.exitCode === 0 ? exitCodes.done : exitCodes.badInput;

  const { InputError, UnreachableError } = await import('@berth/contracts');
  if (error instanceof InputError || error instanceof UnreachableError) {
    process.stderr.write(`${error.message}\n`);
    return error instanceof InputError ? exitCodes.badInput : exitCodes.unreachable;
  }
  process.stderr.write(`This is a bug in Berth:\n${inspect(error)}\n`);
  return exitCodes.bug;
}
