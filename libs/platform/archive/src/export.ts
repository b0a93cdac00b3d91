import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { EventLog, type Database } from '@berth/event-log';
import { writeOutput } from '@berth/files';
import { encodeLog, type Extent } from './log-file';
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
  await writeOutput(file, content());
  return extent;
}
