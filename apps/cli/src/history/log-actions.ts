import { archiveLog, exportLog, importLog, openLogFile, reidentify } from '@berth/archive';
import { count, InputError, parseDuration, serviceNames } from '@berth/contracts';
import { archiveFolder, EventLog } from '@berth/event-log';
import { showingProgress } from '../display/progress';
import { printAnswer, say } from '../display/terminal';
import { positionOrMomentOf } from '../flags/moment';
import { withDatabase } from './open-log';
import { rebuildWithProgress } from './rebuild';

export interface JsonOption {
  json?: boolean;
}

export interface ArchiveOptions extends JsonOption {
  through?: string;
}

export async function exportHistory(file: string, options: JsonOption): Promise<void> {
  if (file === '-' && (process.stdout.isTTY || options.json)) {
    throw new InputError({
      problem: 'Name a file for the export.',
      hint: 'For example: berth log export history.jsonl.gz',
    });
  }
  const { logId, last: events } = await withDatabase((database) =>
    showingProgress('Exporting', (report) => exportLog(database, file, report)),
  );
  const done = `Exported ${count(events, 'event')} of log ${logId}`;
  if (file === '-') say(`${done}.`);
  else await printAnswer({ logId, events, file }, [`${done} to ${file}.`], options);
}

export async function importHistory(name: string, options: JsonOption): Promise<void> {
  const file = await openLogFile(name);
  const { logId } = await withDatabase(
    async (database) => {
      const identity = await showingProgress('Importing', (report) => importLog(database, file, report));
      // Running services would draw the lists too, but only some time after this command had ended.
      await rebuildWithProgress(database, serviceNames).catch((error: unknown) => {
        say('The events are imported, but the lists are not ready. `berth replay rebuild` draws them.');
        throw error;
      });
      return identity;
    },
    ['absent', 'older'],
  );
  const line = `Imported ${count(file.last, 'event')} of log ${file.logId}. Its id is now ${logId}.`;
  await printAnswer({ logId, events: file.last, exportedLogId: file.logId }, [line], options);
}

function isMoment(text: string): boolean {
  return /^\d+(-\d\d-\d\d(T[\w:.+-]+)?)?$/i.test(text) || parseDuration(text) !== undefined;
}

export async function archiveHistory(folder: string | undefined, options: ArchiveOptions): Promise<void> {
  // Taken for a folder, it would archive everything, and to a place that nobody backs up.
  if (folder !== undefined && options.through === undefined && isMoment(folder)) {
    throw new InputError({
      problem: `${folder} looks like a moment, but stands where the folder goes.`,
      hint: `Write --through ${folder}, or ./${folder} for a folder of that name.`,
    });
  }
  const directory = folder ?? archiveFolder();
  const moment = positionOrMomentOf('--through', options.through) ?? Infinity;
  const archived = await withDatabase(async (database) => {
    const through = Number.isNaN(Number(moment))
      ? await new EventLog(database).positionAt(new Date(moment))
      : Number(moment);
    return showingProgress('Archiving', (report) => archiveLog(database, { directory, through }, report));
  });
  const { events, through, files, heldBackBy } = archived;
  if (heldBackBy) say(`Later events stay in the database, since ${heldBackBy} has not dealt with them yet.`);
  const line =
    events > 0
      ? `Archived ${count(events, 'event')}, through position ${through}, in:`
      : 'There is nothing to archive.';
  await printAnswer(archived, [line, ...files], options);
}

export async function reidentifyLog(options: JsonOption): Promise<void> {
  const identity = await withDatabase(reidentify, ['older']);
  await printAnswer(identity, [`The log's id is ${identity.logId} from position ${identity.position} on.`], options);
}
