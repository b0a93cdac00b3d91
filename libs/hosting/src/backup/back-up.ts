import { createReadStream } from 'node:fs';
import { readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { InputError, messageOf, UnreachableError } from '@berth/contracts';
import { ARCHIVE_FOLDER, isDatabaseAway, schemaState, type Database } from '@berth/event-log';
import { errorCode, fileProblem, writeOutput } from '@berth/files';
import {
  dumpDatabase,
  getServer,
  postgresServerOf,
  postgresUrl,
  ProcessRecords,
  readClusterFile,
  readConnection,
  storedPostgresVersion,
  Supervisor,
  type Dialogue,
  type ServerAccess,
} from '@berth/launcher';
import { sql } from 'kysely';
import { refuseRootForOwner } from '../directory-owner';
import { archiveFiles } from './archive-files';
import { BACKUP_BEGINS, encodeBackup, type Entry, type Header } from './backup-file';
import { DUMP, settingsPaths } from './contents';
import { connected, withLoneDatabase } from './lone-database';
import { refuseHalfRestored } from './swap';

/** Where `berth replay rebuild` draws lists that nobody reads yet. */
const STAGING_SCHEMAS = 'berth_rebuild_*';
const DEADLOCK = '40P01';

export interface BackupRequest {
  directory: string;
  /** `-` is standard output. */
  file: string;
  dialogue: Dialogue;
  signal: AbortSignal;
}

export interface BackedUp extends Header {
  sizeBytes: number;
  /** The archive's files that the backup lacks, since no whole copy was found. */
  missing: string[];
}

interface Source {
  program: string;
  version: number;
  access: ServerAccess;
}

/** One moment of the database. */
interface Snapshot {
  logId: string;
  position: number;
  archivedThrough: number;
  dump: AsyncIterable<Buffer>;
}

export function ownServerRefusal(): InputError {
  return new InputError({
    problem: 'This cluster keeps its log in a PostgreSQL of your own, which BERTH_DATABASE_URL names.',
    hint:
      'Back that up with pg_dump, and restore it with pg_restore and `berth log reidentify`: ' +
      'see "Your own servers" in docs/backup.md. For the database of a `berth up`, unset the variable.',
  });
}

/** Backs up the cluster of a data directory. If it is not up, its database is started for the while. */
export async function backUp(request: BackupRequest): Promise<BackedUp> {
  const { directory } = request;
  const isUp = new ProcessRecords(directory).launcher() !== undefined;
  if (!isUp) {
    refuseRootForOwner(directory);
    refuseHalfRestored(directory);
  }
  const [cluster, version] = [readClusterFile(directory), storedPostgresVersion(directory)];
  const inUse = isUp ? readConnection(directory)?.database : undefined;
  // An earlier release wrote the same URL without its parameters.
  if (cluster && inUse !== undefined && !postgresUrl(cluster.postgres).startsWith(inUse)) throw ownServerRefusal();
  if (!cluster || version === undefined) {
    throw new InputError({
      problem: `${directory} holds no database of Berth.`,
      hint: 'Set BERTH_DATA to the directory of a `berth up`. For a PostgreSQL of your own, use pg_dump.',
    });
  }
  if (request.file !== '-') await refuseToReplaceOther(request.file);
  const program = await getServer(postgresServerOf(directory), request.dialogue);
  const from = (access: ServerAccess): Promise<BackedUp> => backUpFrom({ program, version, access }, request);
  if (isUp) return from(cluster.postgres);

  const supervisor = await Supervisor.claim(directory, {}, 'berth backup');
  try {
    return await withLoneDatabase(supervisor, { directory, program, password: cluster.postgres.password }, from);
  } finally {
    await supervisor.stop();
  }
}

/** A slip of the shell's completion must not cost a join file, or the cluster's own. */
async function refuseToReplaceOther(file: string): Promise<void> {
  const present = await stat(file).catch(() => undefined);
  if (!present?.isFile()) return;
  const begins = await text(createReadStream(file, { end: BACKUP_BEGINS.length - 1 })).catch((error: unknown) => {
    throw fileProblem(file, 'read', error);
  });
  // An empty file passes, such as one from mktemp.
  if (BACKUP_BEGINS.startsWith(begins)) return;
  throw new InputError({
    where: { file },
    problem: 'is not a backup of Berth, so it was not replaced.',
    hint: 'Name another file, or delete this one first.',
  });
}

async function backUpFrom(source: Source, request: BackupRequest): Promise<BackedUp> {
  const ended = new AbortController();
  const signal = AbortSignal.any([request.signal, ended.signal]);
  try {
    return await connected(source.access, (database) => writeBackup(database, source, { ...request, signal }));
  } catch (cause) {
    if (!isDatabaseAway(cause)) throw cause;
    const problem = `The database did not answer, so there is no backup: ${messageOf(cause)}.`;
    throw new UnreachableError({ problem, hint: 'Try again once Berth is up, or has stopped.' }, { cause });
  } finally {
    ended.abort();
  }
}

async function writeBackup(database: Database, source: Source, request: BackupRequest): Promise<BackedUp> {
  const { directory, file, signal } = request;
  // An earlier release's tables are dumped as they are. A later one's are refused here: it may keep more than we know of.
  if ((await schemaState(database)) === 'absent') throw new InputError({ problem: `${directory} holds no log yet.` });
  const { logId, position, archivedThrough, dump } = await takeSnapshot(database, source, signal).catch(
    (error: unknown) => {
      // A rebuild that swaps its tables in locks them in another order.
      if (errorCode(error) !== DEADLOCK) throw error;
      return takeSnapshot(database, source, signal);
    },
  );
  const header = { createdAt: new Date().toISOString(), logId, position, postgres: source.version };
  const result: BackedUp = { ...header, sizeBytes: 0, missing: [] };

  async function* entries(): AsyncGenerator<Entry> {
    yield { path: DUMP, content: dump };
    for (const path of settingsPaths(directory)) yield { path, content: await readIfPresent(join(directory, path)) };
    for await (const { name, path } of archiveFiles(database, directory, archivedThrough)) {
      if (path === undefined) result.missing.push(name);
      else yield { path: `${ARCHIVE_FOLDER}/${name}`, content: createReadStream(path) };
    }
  }
  async function* content(): AsyncGenerator<Buffer> {
    for await (const piece of encodeBackup(header, entries())) {
      signal.throwIfAborted();
      result.sizeBytes += piece.length;
      yield piece;
    }
  }
  // The program then leaves a failed write to this command, which may have a database to stop.
  if (file === '-') process.stdout.on('error', () => undefined);
  await writeOutput(file, content());
  return result;
}

/** The dump sees what this transaction sees, so it needs exactly the archive's files up to `archivedThrough`. */
function takeSnapshot(database: Database, source: Source, signal: AbortSignal): Promise<Snapshot> {
  return database.session(async (db) => {
    const { rows: tables } = await sql<{ name: string }>`
      select tablename as name from pg_tables where schemaname = current_schema() order by 1`.execute(db);
    const transaction = db.transaction().setIsolationLevel('repeatable read');
    return transaction.execute(async (trx) => {
      // The locks come before the snapshot, to which a table that was swapped or emptied since would look empty.
      await sql`lock table ${sql.join(tables.map(({ name }) => sql.id(name)))} in access share mode`.execute(trx);
      const { rows } = await sql<Omit<Snapshot, 'dump'> & { id: string }>`
        select pg_export_snapshot() as id, log_id as "logId", position,
          (select coalesce(max(last), 0) from archived_blocks) as "archivedThrough"
        from log_head`.execute(trx);
      const [{ id, ...head }] = rows as [(typeof rows)[number]];
      // By its first output, pg_dump has the snapshot and locks of its own.
      return { ...head, dump: await begun(dumpDatabase({ ...source, signal }, id, STAGING_SCHEMAS)) };
    });
  });
}

/** Resolves to all of a stream, once its first piece has come. */
async function begun(stream: AsyncGenerator<Buffer, void>): Promise<AsyncIterable<Buffer>> {
  const first = await stream.next();
  return (async function* () {
    if (!first.done) yield first.value;
    yield* stream;
  })();
}

/** A credential may be revoked at any moment. */
async function readIfPresent(file: string): Promise<Buffer[]> {
  try {
    return [await readFile(file)];
  } catch (error) {
    if (errorCode(error) === 'ENOENT') return [];
    throw fileProblem(file, 'read', error);
  }
}
