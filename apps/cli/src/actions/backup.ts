import { basename } from 'node:path';
import { count, formatBytes, InputError } from '@berth/contracts';
import { dataDirectory } from '@berth/files';
import { backUp, ownServerRefusal, restore, type Restored } from '@berth/hosting/backup';
import { stopRequested } from '@berth/hosting/process';
import { externalServers, LOOPBACK, needsTls, OLDEST_POSTGRES, type Network } from '@berth/launcher';
import { showingWait } from '../display/progress';
import { printAnswer, say } from '../display/terminal';
import { terminalDialogue } from '../display/terminal-dialogue';
import { AnswerIsNo } from '../failure';

const NAMES_SHOWN = 5;

export interface BackupOptions {
  json?: boolean;
}

export interface RestoreOptions extends BackupOptions {
  replace?: boolean;
  postgres?: number;
  yes?: boolean;
}

export async function backUpCluster(file: string, options: BackupOptions): Promise<void> {
  if (file === '' || (file === '-' && (process.stdout.isTTY || options.json))) {
    throw new InputError({ problem: 'Name a file for the backup.', hint: 'For example: berth backup berth.backup' });
  }
  const request = { directory: localDirectory(), file, dialogue: terminalDialogue(false) };
  const backup = await interruptible('Backing up', 'No backup was made.', (signal) => backUp({ ...request, signal }));

  const { logId, position, sizeBytes, missing } = backup;
  const done = `Backed up ${count(position, 'event')} of log ${logId}, in ${formatBytes(sizeBytes)}`;
  if (file === '-') say(`${done}.`);
  else await printAnswer({ file, ...backup }, [`${done}, to ${file}.`], options);
  refuseToCallWhole('The backup', missing);
}

export async function restoreCluster(file: string, options: RestoreOptions): Promise<void> {
  const { replace = false, postgres, yes = false } = options;
  if (file === '-' && process.stdin.isTTY) throw new InputError({ problem: 'Name the file to restore.' });
  if (postgres !== undefined && postgres < OLDEST_POSTGRES) {
    throw new InputError({ where: { key: '--postgres' }, problem: `must be ${OLDEST_POSTGRES} or later.` });
  }
  const request = { directory: localDirectory(), file, replace, postgres, dialogue: terminalDialogue(yes) };
  const restoring = interruptible('Restoring', 'Nothing was restored.', (signal) => restore({ ...request, signal }));
  // A pipe that was refused before its end would keep the program waiting.
  const restored = await restoring.finally(() => file === '-' && process.stdin.destroy());

  const { directory } = request;
  const { network, ...answer } = restored;
  await printAnswer({ directory, ...answer, start: startCommand(network) }, describe(directory, restored), options);
  refuseToCallWhole('The restored cluster', restored.missing);
}

/** These commands work on a directory, so a variable that names another cluster is more likely a mistake than not. */
function localDirectory(): string {
  if (externalServers().databaseUrl) throw ownServerRefusal();
  if (process.env.BERTH_API?.trim() && !process.env.BERTH_DATA) {
    throw new InputError({
      problem: 'This command works on a data directory, which BERTH_API does not name.',
      hint: 'Run it on the machine of `berth up`, and set BERTH_DATA or unset BERTH_API.',
    });
  }
  return dataDirectory();
}

/** Ctrl-C lets the work clear up after itself, since it may have a draft to delete and a database to stop. */
async function interruptible<T>(doing: string, undone: string, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const stopping = new AbortController();
  void stopRequested().then(() => stopping.abort());
  try {
    return await showingWait(doing, () => work(stopping.signal));
  } catch (error) {
    throw stopping.signal.aborted ? new AnswerIsNo(`Interrupted. ${undone}`) : error;
  }
}

function describe(directory: string, restored: Restored): string[] {
  const { position, restoredLogId, createdAt, logId, postgres, replaced, newSettings, network } = restored;
  const when = createdAt ? `, as of ${createdAt},` : '';
  return [
    `Restored ${count(position, 'event')} of log ${restoredLogId}${when} into ${directory}, on PostgreSQL ${postgres}.`,
    `The log's id is now ${logId}.`,
    ...(replaced ? [`What the directory held is in ${replaced}. Delete that once you are sure.`] : []),
    ...(newSettings ? ['A dump holds no credentials of nodes, so make the join files again.'] : []),
    `Start it with: ${startCommand(network)}`,
  ];
}

/** `berth up` does not remember its flags, and the old join files work only with the same ones. */
function startCommand({ listen, advertised, tls }: Network): string {
  const ownCertificate = tls && basename(tls.caFile ?? '') !== 'authority.pem';
  return [
    'berth up',
    ...(listen === LOOPBACK ? [] : [`--listen ${listen}`]),
    ...(advertised === listen ? [] : [`--advertise ${advertised}`]),
    ...(ownCertificate ? [`--tls-cert FILE --tls-key FILE${tls.caFile ? ' --tls-ca FILE' : ''}`] : []),
    ...(!tls && needsTls({ listen }) ? ['--insecure'] : []),
  ].join(' ');
}

function refuseToCallWhole(subject: string, missing: string[]): void {
  if (missing.length === 0) return;
  const names = [...missing.slice(0, NAMES_SHOWN), ...(missing.length > NAMES_SHOWN ? ['…'] : [])];
  throw new AnswerIsNo(
    [
      `${subject} lacks ${count(missing.length, 'file')} of the archive, of which no whole copy was found:`,
      ...names,
    ].join('\n  ') +
      '\nThose events cannot be read. Put the files in `archive` in the data directory, or set BERTH_ARCHIVE to their folder.',
  );
}
