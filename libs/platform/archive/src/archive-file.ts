import { createHash } from 'node:crypto';
import { createReadStream, existsSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { sha256Of, type ArchivedBlocksTable, type EventLog } from '@berth/event-log';
import { flush, writeOutput } from '@berth/files';
import { encodeLog, openLogFile, type Extent } from './log-file';

type Block = Omit<ArchivedBlocksTable, 'directory' | 'file'>;

function fileName({ logId, first, last }: Extent, suffix = ''): string {
  return `${[first, last].map((position) => String(position).padStart(12, '0')).join('-')}-${logId}${suffix}.jsonl.gz`;
}

/** Each page is a gzip member of its own, so that it can be read without those before it. `blocks` is told of each. */
async function* membersOf(log: EventLog, extent: Extent, blocks: Block[]): AsyncGenerator<Buffer> {
  const pages = log.rowPages({ after: extent.first - 1, through: extent.last, logId: extent.logId });
  let [start, first] = [0, extent.first];
  for await (const { text, through: last } of encodeLog(extent, pages)) {
    const member = await promisify(gzip)(text);
    if (last >= first) blocks.push({ first, last, start, bytes: member.length, sha256: sha256Of(member) });
    [start, first] = [start + member.length, last + 1];
    yield member;
  }
}

async function digestOf(content: AsyncIterable<Buffer>): Promise<string> {
  const hash = createHash('sha256');
  for await (const piece of content) hash.update(piece);
  return hash.digest('hex');
}

/**
 * A file is never changed. One of this name may be left from an interrupted attempt, and is then used as it is. If it
 * differs, it may belong to the history that a restore has set aside, so the new one takes another name.
 */
async function write(log: EventLog, directory: string, extent: Extent): Promise<{ file: string; blocks: Block[] }> {
  let file = fileName(extent);
  if (existsSync(join(directory, file))) {
    const blocks: Block[] = [];
    const digest = await digestOf(membersOf(log, extent, blocks));
    if (digest === (await digestOf(createReadStream(join(directory, file))))) {
      await flush(directory);
      return { file, blocks };
    }
    file = fileName(extent, `-${digest.slice(0, 16)}`);
  }
  const blocks: Block[] = [];
  await writeOutput(join(directory, file), membersOf(log, extent, blocks));
  return { file, blocks };
}

/** Puts some events in a file, and says where each block of them lies. */
export async function writeArchiveFile(
  log: EventLog,
  directory: string,
  extent: Extent,
): Promise<{ path: string; blocks: ArchivedBlocksTable[] }> {
  const { file, blocks } = await write(log, directory, extent);
  const path = join(directory, file);
  // The file is about to be the only copy, so all of it is read back.
  await finished(Readable.from((await openLogFile(path)).pages).resume());
  return { path, blocks: blocks.map((block) => ({ ...block, directory, file })) };
}
