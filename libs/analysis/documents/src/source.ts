import { isUtf8 } from 'node:buffer';
import { createReadStream } from 'node:fs';
import { formatBytes, InputError, limits } from '@berth/contracts';
import { causeOf } from '@berth/files';

/** A user's file, as text. */
export interface Source {
  /** What messages call it. */
  file: string;
  text: string;
}

export function readSource(path: string): Promise<Source> {
  return readSourceWithin(path, limits.fileBytes);
}

/** Reads a file, or standard input for `-`, and stops as soon as it is past the limit. */
export async function readSourceWithin(path: string, limitBytes: number): Promise<Source> {
  const file = path === '-' ? '<stdin>' : path;
  const refusal = (problem: string, hint?: string): InputError => new InputError({ where: { file }, problem, hint });

  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of (path === '-' ? process.stdin : createReadStream(path)) as AsyncIterable<Buffer>) {
      size += chunk.length;
      if (size > limitBytes) break;
      chunks.push(chunk);
    }
  } catch (error) {
    throw refusal(`cannot be read: ${causeOf(error)}`);
  }
  if (size > limitBytes)
    throw refusal(`is past the limit of ${formatBytes(limitBytes)}`, 'Split it into several files.');

  const bytes = Buffer.concat(chunks);
  if (!isUtf8(bytes) || bytes.includes(0)) throw refusal('is not UTF-8 text', 'Save it with the encoding UTF-8.');
  return { file, text: new TextDecoder().decode(bytes) };
}
