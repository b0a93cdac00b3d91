import { ApiError, exitCodeAfter, interruption, type ApiClient } from '@berth/client';
import { InputError, SECOND_MS, UnreachableError, type Applied } from '@berth/contracts';
import { connect, patiently } from '../connect';
import { printAnswer, say } from '../display/terminal';
import { exitCodes } from '../failure';
import { requireJob } from '../find-job';
import { interactiveOf } from '../runs/interactive-flags';
import { flagProblems, jobDocument } from '../runs/job-document';
import type { JobFlags } from '../runs/job-flags';
import { isRelativeProgram, noteOnLocalFiles } from '../runs/local-files';

const CANCEL_WITHIN_MS = 10 * SECOND_MS;

export interface RunOptions extends JobFlags {
  wait?: boolean;
  json?: boolean;
}

/** Returns the exit code. */
export async function run(command: string[], options: RunOptions): Promise<number> {
  const sweep = options.eachLine === undefined ? undefined : await readSweep(command, options);
  const document = jobDocument(command, { ...options, after: options.after && (await idsOf(options.after)) }, sweep);
  if ((options.file ?? options.stdin) !== undefined)
    await (await import('../runs/sent-files')).readSentFiles(document, options);
  const note = noteOnLocalFiles(command, options);
  // Listening begins before the submission, so that no moment is left in which Ctrl-C would abandon the job.
  const interrupted = options.wait ? interruption() : undefined;

  const { client, applied } = await submit(document);
  const id = applied.items[0]?.id ?? '';
  if (!interrupted) {
    if (note) say(note);
    await printAnswer(applied, [id], options);
    return exitCodes.done;
  }

  try {
    const mode = interactiveOf(options);
    if (mode) return await (await import('../runs/interactive-job')).joinJob(client, id, mode, interrupted);
    const isSeveral = (sweep ?? options.indexes) !== undefined || Number(options.tasks) > 1;
    const watch = isSeveral
      ? (await import('../runs/watch-tasks')).watchTasks
      : (await import('../runs/watch-job')).watchJob;
    const exitCode = await watch(patiently(client).with({ signal: interrupted }), id).catch((error: unknown) => {
      if (!interrupted.aborted) throw error;
      return cancel(client, id, interrupted);
    });
    // Of a program that is missing, the node says the same.
    if (note && exitCode !== exitCodes.done && !interrupted.aborted && !isRelativeProgram(command)) say(note);
    return exitCode;
  } catch (error) {
    if (error instanceof UnreachableError) say(`The job may still run. To stop it: berth delete job ${id}`);
    throw error;
  }
}

async function submit(document: object): Promise<{ client: ApiClient; applied: Applied }> {
  try {
    const client = connect();
    return { client, applied: await client.apply([document]) };
  } catch (error) {
    if (error instanceof ApiError && error.problem.errors) throw flagProblems(error.problem.errors);
    // The schemas take long to load, so the job is checked here only if the API could not do it.
    (await import('../runs/check-job')).checkJob(document);
    throw error;
  }
}

async function idsOf(jobs: string[]): Promise<string[]> {
  const client = connect();
  const ids: string[] = [];
  for (const job of jobs) ids.push((await requireJob(client, job)).id);
  return ids;
}

async function readSweep(command: string[], flags: JobFlags): Promise<string[]> {
  const { eachLine = '', stdin } = flags;
  if (eachLine === '-' && (stdin === '-' || interactiveOf(flags)))
    throw new InputError({
      where: { key: '--each-line' },
      problem: 'cannot read standard input, which goes to the job',
    });
  const { noteOnLines, readSweepLines } = await import('../runs/sweep-lines');
  const lines = await readSweepLines(eachLine);
  const note = noteOnLines(command, lines);
  if (note) say(note);
  return lines;
}

async function cancel(client: ApiClient, id: string, interrupted: AbortSignal): Promise<number> {
  await client.with({ patienceMs: CANCEL_WITHIN_MS }).call('deleteJob', { params: { id } });
  if (interrupted.reason !== 'SIGPIPE') say(`Cancelled job ${id}.`);
  return exitCodeAfter(interrupted);
}
