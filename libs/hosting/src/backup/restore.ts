import { copyFileSync, existsSync, mkdirSync, readdirSync, rmdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { reidentify } from '@berth/archive';
import { InputError, UnreachableError } from '@berth/contracts';
import { ARCHIVE_FOLDER, archivedThrough, migrate, schemaState, type Database } from '@berth/event-log';
import { fileProblem, flushSync } from '@berth/files';
import {
  CLUSTER_FILE,
  getServer,
  loadDump,
  postgresAccount,
  postgresForDump,
  readClusterFile,
  removeConnection,
  renewClusterFile,
  storedPostgresVersion,
  Supervisor,
  type Dialogue,
  type Network,
} from '@berth/launcher';
import { refuseRootForOwner } from '../directory-owner';
import { archiveFiles } from './archive-files';
import { DUMP, pathsIn, SETTINGS, settingsPaths } from './contents';
import { connected, withLoneDatabase } from './lone-database';
import { openSource, unpack, type Source } from './source';
import { swapIn } from './swap';

const DRAFT = 'restore-draft';
const DATABASE = 'postgres';

export interface RestoreRequest {
  directory: string;
  /** A backup, or a dump of the database. `-` is standard input. */
  file: string;
  /** Whether a cluster that the directory holds may be moved aside. */
  replace: boolean;
  /** The major version for the new database. By default, the first one found that can load the dump. */
  postgres?: number;
  dialogue: Dialogue;
  signal: AbortSignal;
}

export interface Restored {
  /** The log's new id. */
  logId: string;
  restoredLogId: string;
  /** The last one that the file holds. */
  position: number;
  /** When the backup was made. A bare dump does not say. */
  createdAt?: string;
  postgres?: number;
  /** The folder with what the directory held before. */
  replaced?: string;
  /** The archive's files of which no whole copy was found. */
  missing: string[];
  /** Whether the secrets and ports are new, since neither the file nor the directory had any. */
  newSettings: boolean;
  /** How the cluster last listened. */
  network: Network;
}

type RestoredLog = Pick<Restored, 'logId' | 'restoredLogId' | 'position' | 'missing'>;

/** Builds the whole cluster in a draft, and only then changes the directory. The local agent's runs stay as they are. */
export async function restore(request: RestoreRequest): Promise<Restored> {
  const { directory } = request;
  refuseRootForOwner(directory);
  const source = await openSource(request.file, request.signal);
  // The claim and the database make these, and a restore that fails takes them away again.
  const logs = join(directory, 'logs');
  const made = [logs, join(directory, 'processes'), directory].filter((path) => !existsSync(path));
  const supervisor = await Supervisor.claim(directory, {}, 'berth restore');
  const draft = join(directory, DRAFT);
  let restored: Restored | undefined;
  try {
    refuseToReplace(request, source);
    rmSync(draft, { recursive: true, force: true });
    mkdirSync(draft, { mode: 0o700 });
    const drafted = await fillDraft(supervisor, draft, source, request);
    request.signal.throwIfAborted();
    restored = { ...drafted, replaced: install(directory, draft, source, drafted.newSettings) };
    return restored;
  } catch (error) {
    throw fileProblem(directory, 'written', error);
  } finally {
    rmSync(draft, { recursive: true, force: true, maxRetries: 5 });
    if (!restored && made.includes(logs)) rmSync(logs, { recursive: true, force: true });
    await supervisor.stop();
    if (!restored) made.forEach(removeIfEmpty);
  }
}

/** A bare dump replaces only the database. */
function refuseToReplace({ directory, replace }: RestoreRequest, { kind }: Source): void {
  const occupied = existsSync(join(directory, DATABASE)) || (kind === 'backup' && settingsPaths(directory).length > 0);
  if (!occupied || replace) return;
  throw new InputError({
    problem: `${directory} holds a cluster already, so nothing was restored.`,
    hint: 'Add --replace to move that one aside, or set BERTH_DATA to an empty directory.',
  });
}

async function fillDraft(
  supervisor: Supervisor,
  draft: string,
  source: Source,
  request: RestoreRequest,
): Promise<Restored> {
  const { directory, postgres: chosen, signal } = request;
  const header = await unpack(source, draft);
  if (header && chosen !== undefined && chosen < header.postgres) {
    throw new InputError({
      where: { key: '--postgres' },
      problem: `must be ${header.postgres} or later, since that version made the backup.`,
    });
  }
  const known = readClusterFile(header ? draft : directory);
  const { postgres, network } = known ?? (await renewClusterFile(draft));
  const account = postgresAccount(join(draft, DATABASE, 'data'));
  const program = await getServer(postgresForDump(account, header?.postgres, chosen), request.dialogue);

  const lone = { directory: draft, program, password: postgres.password };
  const log = await withLoneDatabase(supervisor, lone, async (access) => {
    const format = source.kind === 'plain' ? 'plain' : 'custom';
    await loadDump({ program, access, signal }, join(draft, DUMP), format, account).catch((error: unknown) => {
      throw error instanceof UnreachableError ? loadFailure(source, error) : error;
    });
    return connected(access, (database) => takeOver(database, source, draft, directory));
  });
  const version = storedPostgresVersion(draft);
  return { ...log, createdAt: header?.createdAt, postgres: version, newSettings: !known, network };
}

function loadFailure({ name, kind }: Source, { message }: Error): InputError {
  const causes = kind === 'backup' ? 'The disk may be full' : 'The file may be cut, or need a later --postgres';
  return new InputError({
    where: { file: name },
    problem: `could not be loaded, since ${message}`,
    hint: `Nothing was restored. ${causes}.`,
  });
}

/** Makes a database that was just loaded fit to start on. */
async function takeOver(database: Database, source: Source, draft: string, directory: string): Promise<RestoredLog> {
  const { db, sql } = database;
  const [{ hasLog }] = await sql<[{ hasLog: boolean }]>`select to_regclass('log_head') is not null as "hasLog"`;
  const head = hasLog ? await db.selectFrom('log_head').select(['log_id', 'position']).executeTakeFirst() : undefined;
  if (!head || (await schemaState(database)) === 'absent') {
    throw new InputError({ where: { file: source.name }, problem: 'holds no log of Berth, so nothing was restored.' });
  }
  await migrate(database);

  const missing: string[] = [];
  for await (const { name, path } of archiveFiles(database, directory, await archivedThrough(database))) {
    if (!path && !existsSync(join(draft, ARCHIVE_FOLDER, name))) missing.push(name);
  }
  // A bare dump's files may still be where they were written.
  const local = [draft, directory].flatMap((parent) => pathsIn(parent, ARCHIVE_FOLDER));
  await sql`update archived_blocks set directory = ${join(directory, ARCHIVE_FOLDER)}
    where ${ARCHIVE_FOLDER} || '/' || file in (select jsonb_array_elements_text(${JSON.stringify(local)}::text::jsonb))`;
  // The leaders are gone, and this machine's clock may be behind the ends of their leases.
  await db.updateTable('leases').set({ holder: null }).execute();
  // So are the archive's readers, for whom retention would wait.
  await sql`delete from archive_readers`;
  const { logId } = await reidentify(database);
  // A dump holds no statistics, and without them the first queries would be planned badly.
  await sql`analyze`;
  return { logId, restoredLogId: head.log_id, position: head.position, missing };
}

/** The archive's other files stay, since the replaced cluster or a bare dump may need them. */
function install(directory: string, draft: string, { kind }: Source, newSettings: boolean): string | undefined {
  const archived = pathsIn(draft, ARCHIVE_FOLDER);
  for (const path of [...settingsPaths(draft), ...archived]) flushSync(join(draft, path));
  // The streams hold decisions and reports of the history that is being given up.
  rmSync(join(directory, 'nats', 'store', 'jetstream'), { recursive: true, force: true });
  removeConnection(directory);

  const settings = kind === 'backup' ? SETTINGS : newSettings ? [CLUSTER_FILE] : [];
  const replaced = swapIn(directory, draft, [DATABASE, ...settings, ...archived]);
  // It has the password of the replaced database.
  if (replaced && settings.length === 0) copyFileSync(join(directory, CLUSTER_FILE), join(replaced, CLUSTER_FILE));
  return replaced;
}

function removeIfEmpty(folder: string): void {
  if (existsSync(folder) && readdirSync(folder).length === 0) rmdirSync(folder);
}
