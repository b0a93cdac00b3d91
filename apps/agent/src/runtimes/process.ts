import { mkdirSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';
import { handOver } from '../owners/owner-folders';
import { forUser, kindsOf } from '../owners/user-files';
import { inheritedEnvironment } from '../runs/environment';
import type { Invocation } from '../runs/invocation';
import { failed, rejected, StartFailure } from '../runs/verdicts';
import { scratchOf } from '../state/run-store';
import type { RunToStart, RuntimeDriver } from './runtime';

export const processDriver: RuntimeDriver = {
  invocation: (run) => invokeProgram(run.order.command ?? [], run),
};

export async function workdirOf({ order: { workdir }, record: { account }, directory }: RunToStart): Promise<string> {
  if (workdir === undefined) {
    const scratch = scratchOf(directory);
    const made = mkdirSync(scratch, { recursive: true, mode: account ? 0o700 : 0o777 });
    if (made !== undefined) await handOver(scratch, account);
    return scratch;
  }
  const [kind] = await kindsOf([resolve(workdir)], 'folder', account);
  if (kind !== 'folder')
    throw new StartFailure(failed(`Its workdir ${workdir} is not a folder on this node${forUser(account)}.`));
  return resolve(workdir);
}

export async function invokeProgram([program, ...args]: string[], run: RunToStart): Promise<Invocation> {
  if (!program) throw new StartFailure(rejected('It has no command to start as a process.'));
  const cwd = await workdirOf(run);
  const env = { ...inheritedEnvironment(run.record.account), ...run.env };
  await checkProgram(program, cwd, env.PATH ?? '/usr/bin:/bin', run);
  return { program, args, env, cwd };
}

/** The system's own error is the same for a missing program, interpreter or folder, and names none of them. */
async function checkProgram(program: string, cwd: string, searchPath: string, run: RunToStart): Promise<void> {
  const { account } = run.record;
  const isPath = program.includes('/');
  const candidates = (isPath ? [''] : searchPath.split(delimiter)).map((folder) => resolve(cwd, folder, program));
  const kinds = await kindsOf(candidates, 'program', account);
  if (kinds.includes('program')) return;
  const unusable = candidates.find((_, at) => kinds[at] !== 'missing');

  const cannot = `Cannot start "${program}"`;
  if (unusable)
    throw new StartFailure(failed(`${cannot}: ${unusable} is not an executable file${forUser(account)}.`, 126));
  const where = isPath ? `at ${resolve(cwd, program)}` : `in PATH (${searchPath})`;
  const inOwnFolder = isPath && !program.startsWith('/') && run.order.workdir === undefined;
  const hint = /\s/.test(program)
    ? ' Give the program and each argument as items of their own.'
    : inOwnFolder
      ? ' Use berth run --here, or give it a workdir: a run starts in a folder of its own.'
      : '';
  throw new StartFailure(failed(`${cannot}: this node has no such program ${where}${forUser(account)}.${hint}`, 127));
}
