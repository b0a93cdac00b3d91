/*
 * Slurm's commands, on Berth's HTTP API. Workflow engines call them thousands of times, so they load no schemas and no
 * NATS client. Take only types, constants and plain functions from the libraries.
 */

import { inspect } from 'node:util';
import { ApiError } from '@berth/client';
import { InputError, UnreachableError } from '@berth/contracts';
import { sacct } from './commands/sacct';
import { sacctmgr } from './commands/sacctmgr';
import { sbatch } from './commands/sbatch';
import { scancel } from './commands/scancel';
import { scontrol } from './commands/scontrol';
import { sinfo } from './commands/sinfo';
import { squeue } from './commands/squeue';
import type { CommandName } from './names';
import { Failure, failure, say, signed, speakAs } from './terminal';

/** Gives the exit code. */
type Command = (words: string[]) => Promise<number>;

/** Only this one starts processes and sessions. */
const srun: Command = async (words) => (await import('./commands/srun')).srun(words);

const commands: Record<CommandName, Command> = { sbatch, squeue, sacct, scancel, sinfo, scontrol, sacctmgr, srun };

export async function main(name: CommandName): Promise<void> {
  speakAs(name);
  // `squeue | head` closes the pipe once it has seen enough.
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (process.stdout.listenerCount('error') === 1) process.exit(error.code === 'EPIPE' ? undefined : 1);
  });
  try {
    process.exitCode = await commands[name](process.argv.slice(2));
  } catch (error) {
    const { message, exitCode } = failureOf(error);
    if (message) say(message);
    process.exitCode = exitCode;
  }
}

function failureOf(error: unknown): Failure {
  if (error instanceof Failure) return error;
  if (error instanceof ApiError || error instanceof InputError || error instanceof UnreachableError)
    return failure(error.message);
  return new Failure(signed(`error: This is a bug in Berth:\n${inspect(error)}`));
}
