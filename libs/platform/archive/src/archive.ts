import { mkdir } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { InputError, type ServiceName } from '@berth/contracts';
import { archivedThrough, EventLog, sha256Of, type ArchivedBlocksTable, type Database } from '@berth/event-log';
import { fileProblem, flush } from '@berth/files';
import { sql } from 'kysely';
import { writeDurably } from './durable-file';
import { encodeLog, openLogFile, type Extent } from './log-file';
import { retainState } from './retain';
import type { OnProgress } from './services';

const EVENTS_PER_FILE = 100_000;

export interface ArchiveRequest {
  directory: string;
  /** The last position to archive. */
  through: number;
}

export interface Archived {
  /** How many were moved. */
  events: number;
  /** Where the archive now ends. */
  through: number;
  files: string[];
  /** The service that has not recorded or published as far as was asked. */
  heldBackBy?: ServiceName;
}

/** The service that is furthest behind, in its lists or in publishing, and how far it has come. */
async function slowestService(database: Database): Promise<{ service: ServiceName; position: number }> {
  const [slowest] = await database.sql<[{ service: ServiceName; position: number }]>`
    select service, least(position, case when relayed < decided then relayed end) as position
    from checkpoints join leases using (service) order by 2, 1 limit 1`;
  return slowest;
}

function fileName({ logId, first, last }: Extent): string {
  return `${[first, last].map((position) => String(position).padStart(12, '0')).join('-')}-${logId}.jsonl.gz`;
}

/** Each page is a gzip member of its own, so that it can be read without those before it. */
async function writeBlocks(log: EventLog, directory: string, extent: Extent): Promise<ArchivedBlocksTable[]> {
  const file = fileName(extent);
  const pages = log.rowPages({ after: extent.first - 1, through: extent.last, logId: extent.logId });
  const blocks: ArchivedBlocksTable[] = [];
  async function* members(): AsyncGenerator<Buffer> {
    let [start, first] = [0, extent.first];
    for await (const { text, through: last } of encodeLog(extent, pages)) {
      const member = await promisify(gzip)(text);
      if (last >= first)
        blocks.push({ first, last, directory, file, start, bytes: member.length, sha256: sha256Of(member) });
      [start, first] = [start + member.length, last + 1];
      yield member;
    }
  }
  await writeDurably(join(directory, file), members());
  // The file is about to be the only copy, so all of it is read back.
  await finished(Readable.from((await openLogFile(join(directory, file))).pages).resume());
  return blocks;
}

/** Deletes the events that a file now holds, in the same commit that says where they are. */
async function moveOut(database: Database, { first, last }: Extent, blocks: ArchivedBlocksTable[]): Promise<void> {
  await database.session((db) =>
    db.transaction().execute(async (trx) => {
      await sql`lock table archived_blocks in exclusive mode`.execute(trx);
      await trx
        .insertInto('archived_blocks')
        .values(blocks)
        .onConflict((conflict) => conflict.doNothing())
        .execute();
      const { rows } = await sql<{ moved: number }>`
        with moved as (delete from events where position between ${first} and ${last} returning position, report_key, outcome_key),
        keys as (insert into archived_keys select * from moved where report_key is not null or outcome_key is not null)
        select count(*) as moved from moved`.execute(trx);
      if (rows[0]?.moved === last - first + 1) return;
      throw new InputError({ problem: 'Another `berth log archive` is under way.', hint: 'Let it finish.' });
    }),
  );
}

/**
 * Moves the start of the log to files, behind a snapshot of each service. Each file is committed by itself, so an
 * interrupted archiving loses nothing, and the next one carries on.
 */
export async function archiveLog(
  database: Database,
  request: ArchiveRequest,
  onProgress?: OnProgress,
): Promise<Archived> {
  const log = new EventLog(database);
  const { logId, position: head } = await log.head();
  const [after, slowest] = [await archivedThrough(database), await slowestService(database)];
  const through = Math.max(after, Math.min(request.through, slowest.position));
  const heldBackBy = through < Math.min(request.through, head) ? slowest.service : undefined;
  const archived: Archived = { events: through - after, through, files: [], heldBackBy };
  if (through === after) return archived;

  const directory = resolve(request.directory);
  try {
    await mkdir(directory, { recursive: true, mode: 0o700 });
    await flush(dirname(directory));
  } catch (error) {
    throw fileProblem(directory, 'written', error);
  }
  // Folding and writing each count for half.
  const report = (done: number): void => onProgress?.(Math.floor(done / 2), archived.events);
  await retainState(database, { logId, through }, (position) => report(Math.max(0, position - after)));
  for (let first = after + 1; first <= through; first += EVENTS_PER_FILE) {
    const extent = { logId, first, last: Math.min(through, first + EVENTS_PER_FILE - 1) };
    await moveOut(database, extent, await writeBlocks(log, directory, extent));
    archived.files.push(join(directory, fileName(extent)));
    report(archived.events + extent.last - after);
  }
  return archived;
}
