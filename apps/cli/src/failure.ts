import { inspect } from 'node:util';
import { ApiError } from '@berth/client';
import { InputError, UnreachableError, type ProblemCode } from '@berth/contracts';
import { CommanderError } from 'commander';
import { printableLines } from './display/printable';

/** `berthFailed` is for commands that pass on another program's exit code, which may well be 1, 2 or 3. */
export const exitCodes = {
  done: 0,
  no: 1,
  badInput: 2,
  unreachable: 3,
  bug: 70,
  timedOut: 124,
  berthFailed: 125,
} as const;

/** Any other refusal by the API is bad input. */
const REFUSAL_EXIT_CODES: Partial<Record<ProblemCode, number>> = {
  inUse: exitCodes.no,
  noOutput: exitCodes.no,
  nodeUnreachable: exitCodes.unreachable,
  tooManyRequests: exitCodes.unreachable,
  internal: exitCodes.bug,
};

/** The request was sound, and what it asked for is not so. */
export class AnswerIsNo extends Error {}

function fail(message: string, exitCode: number): number {
  process.stderr.write(`${printableLines(message)}\n`);
  return exitCode;
}

/** Tells the user what went wrong, and returns the exit code that stands for it. */
export function reportFailure(error: unknown): number {
  // Commander has printed its own message. It says 1 for bad usage, and throws after --help and --version too.
  if (error instanceof CommanderError) return error.exitCode === 1 ? exitCodes.badInput : error.exitCode;
  if (error instanceof AnswerIsNo) return fail(error.message, exitCodes.no);
  if (error instanceof InputError) return fail(error.message, exitCodes.badInput);
  if (error instanceof UnreachableError) return fail(error.message, exitCodes.unreachable);
  if (!(error instanceof ApiError)) return fail(`This is a bug in Berth:\n${inspect(error)}`, exitCodes.bug);
  const { code, detail } = error.problem;
  const hint = code === 'unauthorized' ? '\nCheck BERTH_TOKEN, or unset it to use the token of `berth up`.' : '';
  // The API names its parameter, and the user typed a flag.
  return fail(detail.replace(/^(?:at|indexes): /, '--$&') + hint, REFUSAL_EXIT_CODES[code] ?? exitCodes.badInput);
}
