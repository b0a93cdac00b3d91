import { access, constants, mkdir, stat } from 'node:fs/promises';
import { delimiter, resolve } from 'node:path';
import { inheritedEnvironment } from '../runs/environment';
import type { Invocation } from '../runs/keeper';
import { failed, rejected, StartFailure } from '../runs/verdicts';
import { scratchOf } from '../state/run-store';
import type { RunToStart, RuntimeDriver } from './runtime';

export const processDriver: RuntimeDriver = {
  invocation: (run) => invokeProgram(run.order.command ?? [], run),
};

export async function workdirOf({ order: { workdir }, directory }: RunToStart): Promise<string> {
  if (workdir === undefined) {
    await mkdir(scratchOf(directory), { recursive: true });
    return scratchOf(directory);
  }
  const found = await stat(workdir).catch(() => undefined);
  if (!found?.isDirectory()) throw new StartFailure(failed(`Its workdir ${workdir} is not a folder on this node.`));
  return resolve(workdir);
}

export async function invokeProgram([program, ...args]: string[], run: RunToStart): Promise<Invocation> {
  if (!program) throw new StartFailure(rejected('It has no command to start as a process.'));
  const cwd = await workdirOf(run);
  const env = { ...inheritedEnvironment(), ...run.env };
  await checkProgram(program, cwd, env.PATH ?? '/usr/bin:/bin');
  return { program, args, env, cwd };
}

/** The system's own error is the same for a missing program, interpreter or folder, and names none of them. */
async function checkProgram(program: string, cwd: string, searchPath: string): Promise<void> {
  const isPath = program.includes('/');
  const candidates = (isPath ? [''] : searchPath.split(delimiter)).map((folder) => resolve(cwd, folder, program));
  let unusable: string | undefined;
  for (const candidate of candidates) {
    const found = await stat(candidate).catch(() => undefined);
    if (!found) continue;
    if (found.isFile() && (await isExecutable(candidate))) return;
    unusable ??= candidate;
  }

  const cannot = `Cannot start "${program}"`;
  if (unusable) throw new StartFailure(failed(`${cannot}: ${unusable} is not an executable file.`, 126));
  const where = isPath ? `at ${resolve(cwd, program)}` : `in PATH (${searchPath})`;
  const hint = /\s/.test(program) ? ' Give the program and each argument as items of their own.' : '';
  throw new StartFailure(failed(`${cannot}: this node has no such program ${where}.${hint}`, 127));
}

function isExecutable(path: string): Promise<boolean> {
  return access(path, constants.X_OK).then(
    () => true,
    () => false,
  );
}
