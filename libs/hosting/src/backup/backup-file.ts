/*
 * A backup file is a header, pieces of files, and the SHA-256 of all that. Each of these begins with a line of JSON, and a
 * piece goes on with its bytes. A tar file would need the size of the dump before its first byte.
 */

import { createHash } from 'node:crypto';
import { mkdir, open, type FileHandle } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { clipText, InputError } from '@berth/contracts';
import { errorCode } from '@berth/files';
import { CLUSTER_FILE } from '@berth/launcher';
import * as z from 'zod';
import type { ByteReader } from './byte-reader';
import { DUMP, isBackupPath } from './contents';

const FORMAT = 'berth-backup';
const VERSION = 1;
const LINE_LIMIT = 2048;
export const BACKUP_BEGINS = `{"format":"${FORMAT}"`;

const versioned = z.looseObject({ version: z.int().positive() });
const header = z.object({
  createdAt: z.iso.datetime(),
  logId: z.string(),
  position: z.int(),
  /** The major version that made the dump. */
  postgres: z.int(),
});
const pieceOrEnd = z.union([
  z.object({ path: z.string(), bytes: z.int().nonnegative() }),
  z.object({ sha256: z.string() }),
]);

export type Header = z.infer<typeof header>;

export interface Entry {
  path: string;
  content: AsyncIterable<Buffer> | Iterable<Buffer>;
}

function lineOf(value: object): Buffer {
  return Buffer.from(`${JSON.stringify(value)}\n`);
}

export async function* encodeBackup(about: Header, entries: AsyncIterable<Entry>): AsyncGenerator<Buffer> {
  const hash = createHash('sha256');
  const hashed = (bytes: Buffer): Buffer => {
    hash.update(bytes);
    return bytes;
  };
  yield hashed(lineOf({ format: FORMAT, version: VERSION, ...about }));
  for await (const { path, content } of entries) {
    for await (const piece of content) yield hashed(Buffer.concat([lineOf({ path, bytes: piece.length }), piece]));
  }
  yield lineOf({ sha256: hash.digest('hex') });
}

export function faultIn(file: string, problem: string): InputError {
  return new InputError({
    where: { file },
    problem,
    hint: 'Nothing was restored. Use a whole copy, or another backup.',
  });
}

/** Writes a backup's files into an empty folder. They can be trusted only once this has resolved. */
export async function unpackBackup(file: string, reader: ByteReader, folder: string): Promise<Header> {
  const hash = createHash('sha256');
  const readLine = async <T>(schema: z.ZodType<T>): Promise<[T, Buffer]> => {
    const line = await reader.line(LINE_LIMIT);
    if (line.length < LINE_LIMIT && !line.includes('\n')) throw faultIn(file, 'is cut: its end is missing.');
    try {
      return [schema.parse(JSON.parse(line.toString())), line];
    } catch {
      throw faultIn(file, 'is damaged.');
    }
  };

  const [first, firstLine] = await readLine(versioned);
  hash.update(firstLine);
  if (first.version > VERSION) {
    throw new InputError({
      where: { file },
      problem: `is a backup of version ${first.version}, and this release reads up to version ${VERSION}.`,
      hint: 'Upgrade Berth.',
    });
  }

  const paths: string[] = [];
  let output: FileHandle | undefined;
  try {
    while (true) {
      const [next, line] = await readLine(pieceOrEnd);
      if ('sha256' in next) {
        if (next.sha256 === hash.digest('hex') && (await reader.peek(1)).length === 0) break;
        throw faultIn(file, 'is damaged: it does not match its checksum.');
      }
      hash.update(line);
      if (!output || next.path !== paths.at(-1)) {
        await output?.close();
        output = await create(file, folder, next.path);
        paths.push(next.path);
      }
      for await (const bytes of reader.take(next.bytes)) {
        hash.update(bytes);
        await output.appendFile(bytes);
      }
    }
  } finally {
    await output?.close();
  }

  const lacking = [DUMP, CLUSTER_FILE].find((path) => !paths.includes(path));
  const about = header.safeParse(first);
  if (lacking || !about.success) throw faultIn(file, `is damaged: it lacks ${lacking ?? 'a whole header'}.`);
  return about.data;
}

async function create(file: string, folder: string, path: string): Promise<FileHandle> {
  const refusal = (why: string): InputError => faultIn(file, `is damaged: it names ${clipText(path, 80)}${why}.`);
  if (!isBackupPath(path)) throw refusal(', which no backup holds');
  await mkdir(dirname(join(folder, path)), { recursive: true, mode: 0o700 });
  return open(join(folder, path), 'ax', 0o600).catch((error: unknown) => {
    throw errorCode(error) === 'EEXIST' ? refusal(' twice') : error;
  });
}
