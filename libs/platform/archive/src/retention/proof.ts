import { randomUUID } from 'node:crypto';
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { InputError, SECOND_MS, serviceNames } from '@berth/contracts';
import {
  askReaders,
  EventLog,
  forgetSilentReaders,
  readerAnswers,
  type Database,
  type Part,
  type Probe,
  type ReaderAnswer,
} from '@berth/event-log';
import { fileProblem } from '@berth/files';
import { prepareFolder, requireRoom } from '../folder';

const PARTS: readonly Part[] = ['api', ...serviceNames];
/** A process that is silent for so long has lost its lease and its connections, and no longer counts as running. */
const ANSWER_WITHIN_MS = 15 * SECOND_MS;
const LOOK_EVERY_MS = 100;

function listOf(items: Iterable<string>): string {
  return new Intl.ListFormat('en-GB').format(items);
}

function absentFrom(answers: readonly ReaderAnswer[]): Part[] {
  return PARTS.filter((part) => !answers.some((answer) => answer.part === part));
}

async function answersTo(database: Database, probe: Probe, signal: AbortSignal): Promise<ReaderAnswer[]> {
  await askReaders(database, probe);
  // Looks are counted, so that this process's own stall is not held against the others.
  for (let look = 0; look < ANSWER_WITHIN_MS / LOOK_EVERY_MS; look++) {
    await sleep(LOOK_EVERY_MS, undefined, { signal });
    const answers = await readerAnswers(database);
    if (answers.every((answer) => answer.probe === probe.file) && absentFrom(answers).length === 0) return answers;
  }
  await forgetSilentReaders(database, probe);
  return readerAnswers(database);
}

/** Throws unless the folder has room, and every running instance of every part has just read a new file in it. */
export async function proveFolder(database: Database, directory: string, signal: AbortSignal): Promise<void> {
  const { logId } = await new EventLog(database).head();
  await prepareFolder(directory, logId);
  await requireRoom(directory);

  const file = `probe-${logId}-${randomUUID()}.tmp`;
  const path = join(directory, file);
  let answers: ReaderAnswer[];
  try {
    await writeFile(path, file, { mode: 0o600 }).catch((error: unknown) => {
      throw fileProblem(directory, 'written', error);
    });
    answers = await answersTo(database, { directory, file }, signal);
  } finally {
    await rm(path, { force: true });
  }

  const blind = new Set(
    answers.flatMap(({ part, host, problem }) => (problem ? `${part} on ${host} (${problem})` : [])),
  );
  if (blind.size > 0) {
    throw new InputError({
      problem: `${directory} cannot be read by ${listOf(blind)}.`,
      hint: 'Set BERTH_ARCHIVE, for every part, to one folder on shared storage, and run them as one user.',
    });
  }
  const absent = absentFrom(answers);
  if (absent.length > 0) {
    throw new InputError({
      problem: `No instance of ${listOf(absent)} has shown that it can read ${directory}.`,
      hint: 'Start every part, with this release.',
    });
  }
}
