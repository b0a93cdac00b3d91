import { createHash } from 'node:crypto';
import { open, stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { InputError, messageOf, MiB } from '@berth/contracts';
import { dataDirectory } from '@berth/files';
import type { Database } from './database';
import type { EventQuery } from './event-query';
import { rowOfRecord, type EventRecord } from './event-record';
import { eventOf, rowOf, type EventRow } from './stored-event';
import type { ArchivedBlocksTable as Block } from './tables';

/* Reads the events that have been moved to files. The database knows where each block of them lies. */

/** In the data directory. */
export const ARCHIVE_FOLDER = 'archive';

/** The last archived position, or 0. */
export async function archivedThrough({ sql }: Database): Promise<number> {
  const [{ last }] = await sql<[{ last: number }]>`select coalesce(max(last), 0) as last from archived_blocks`;
  return last;
}

export function sha256Of(bytes: Uint8Array): string {
  return createHash('sha256').update(bytes).digest('hex');
}

/** The archived events that a query asks for. */
export async function readArchived({ sql }: Database, query: EventQuery): Promise<EventRow[]> {
  const { through = Infinity, limit, logId = null } = query;
  const rows: EventRow[] = [];
  for (let { after } = query; after < through && rows.length < limit;) {
    const [block] = await sql<Block[]>`
      select * from archived_blocks where last > ${after} and coalesce((select log_id from log_head) = ${logId}, true)
      order by last limit 1`;
    if (!block) break;
    const lines = linesOf(await readBlock(block)).slice(after + 1 - block.first, through + 1 - block.first);
    rows.push(...lines.map(parseLine).filter((row) => passes(row, query)));
    after = block.last;
  }
  return rows.slice(0, limit);
}

/** The last archived event in a range that passes a test. Only blocks that hold the `clue` are parsed. */
export async function findArchived(
  { sql }: Database,
  { after = 0, through = Infinity }: { after?: number; through?: number },
  clue: string,
  test: (row: EventRow) => boolean,
): Promise<EventRow | undefined> {
  for (let last = Math.min(through, Number.MAX_SAFE_INTEGER); ;) {
    const [block] = await sql<Block[]>`
      select * from archived_blocks where last >= least(${last}::bigint, (select max(last) from archived_blocks))
      order by last limit 1`;
    if (!block || last < block.first || block.last <= after) return undefined;
    const text = await readBlock(block);
    const lines = text.includes(clue)
      ? linesOf(text).slice(Math.max(0, after + 1 - block.first), last + 1 - block.first)
      : [];
    const found = lines.map(parseLine).findLast(test);
    if (found) return found;
    last = block.first - 1;
  }
}

function passes(row: EventRow, { source, types, node, workload, since, until }: EventQuery): boolean {
  return (
    (source === undefined || row.source === source) &&
    (types === undefined || types.includes(row.type)) &&
    (node === undefined || row.node === node) &&
    (since === undefined || row.recorded_at >= since) &&
    (until === undefined || row.recorded_at <= until) &&
    (workload === undefined || rowOf(eventOf(row)).workload === workload)
  );
}

function linesOf(text: Buffer): string[] {
  return text.toString().split('\n').slice(0, -1);
}

function parseLine(line: string): EventRow {
  return rowOfRecord(JSON.parse(line) as EventRecord);
}

/** Where new files go, unless a command names a folder. */
export function archiveFolder(): string {
  return resolve(process.env.BERTH_ARCHIVE || join(dataDirectory(), ARCHIVE_FOLDER));
}

type Written = Pick<Block, 'directory' | 'file'>;

/** Where to look for a file, in order. It may have been moved, or lie elsewhere here than on the machine that wrote it. */
export function placesOf({ directory, file }: Written, data = dataDirectory()): string[] {
  const folders = [process.env.BERTH_ARCHIVE, directory, join(data, ARCHIVE_FOLDER)];
  return folders.flatMap((folder) => (folder ? join(folder, file) : []));
}

/** The first place that has the file, or else the first of all. */
export async function locate(written: Written): Promise<string> {
  const places = placesOf(written);
  for (const path of places) if (await stat(path).catch(() => undefined)) return path;
  return places[0] ?? written.file;
}

async function readBlock(block: Block): Promise<Buffer> {
  const file = await locate(block);
  const holds = `It holds the archived events ${block.first} to ${block.last}.`;
  let bytes = Buffer.alloc(block.bytes);
  try {
    const handle = await open(file);
    const { bytesRead } = await handle.read(bytes, 0, bytes.length, block.start).finally(() => handle.close());
    bytes = bytes.subarray(0, bytesRead);
  } catch (error) {
    const missing = (error as NodeJS.ErrnoException).code === 'ENOENT';
    throw new InputError({
      where: { file },
      problem: `${missing ? 'is missing' : `cannot be read: ${messageOf(error)}`}. ${holds}`,
      hint: 'Put it there, or set BERTH_ARCHIVE to the folder that has it.',
    });
  }
  if (sha256Of(bytes) !== block.sha256) {
    throw new InputError({
      where: { file },
      problem: `is cut or altered between bytes ${block.start} and ${block.start + block.bytes}. ${holds}`,
      hint: 'Replace it with a copy from a backup.',
    });
  }
  return promisify(gunzip)(bytes, { chunkSize: MiB });
}
