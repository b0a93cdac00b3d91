import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { EventLog, eventOf, type Database, type StoredEvent } from '@berth/event-log';
import { fileProblem } from '@berth/files';
import { writeDurably } from './durable-file';
import { encodeLog, openLogFile, requireWhole, type Extent } from './log-file';
import type { OnProgress } from './services';

/** Writes the whole history as it stands now to a file, compressed if its name ends in `.gz`, or with `-` to standard output. */
export async function exportLog(database: Database, file: string, onProgress?: OnProgress): Promise<Extent> {
  const log = new EventLog(database);
  const { logId, position: last } = await log.head();
  const extent = { logId, first: 1, last };
  async function* content(): AsyncGenerator<string | Buffer> {
    for await (const { text, through } of encodeLog(extent, log.rowPages({ through: last, logId }))) {
      yield /\.gz$/i.test(file) ? await promisify(gzip)(text) : text;
      onProgress?.(through, last);
    }
  }
  if (file !== '-') await writeDurably(file, content());
  else {
    // Not `pipeline`, whose listener would keep the program from ending quietly on a closed pipe.
    for await (const piece of content()) {
      const error = await new Promise((resolve) => process.stdout.write(piece, resolve));
      if (error) throw fileProblem('standard output', 'written', error);
    }
  }
  return extent;
}

/** The events of an export, a page at a time, with no database. */
export async function* readExport(file: string): AsyncGenerator<StoredEvent[]> {
  const opened = await openLogFile(file);
  requireWhole(opened);
  for await (const rows of opened.pages) yield rows.map(eventOf);
}
