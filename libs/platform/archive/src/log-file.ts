import { createReadStream } from 'node:fs';
import { crc32 } from 'node:zlib';
import { eventSchemas, InputError, MiB, quoteValue } from '@berth/contracts';
import { recordOfRow, rowOfRecord, SCHEMA_VERSION, type EventRecord, type EventRow } from '@berth/event-log';
import { fileProblem } from '@berth/files';
import * as z from 'zod';
import { linesOf, Unreadable } from './lines';
import { historyChanged } from './services';

/*
 * The format of exports and of archive files: a header and then one event on each line, in JSON. Each line ends with
 * a checksum of itself and of all lines before it, so the first that was changed, dropped or moved gives itself away.
 */

const FORMAT = 'berth-log';
const VERSION = 1;
const SEAL_LENGTH = sealOf(0).length;
const NOT_A_LOG = 'is not a file from `berth log export`';

const anyHeader = z.object({ format: z.literal(FORMAT), version: z.int() });
const extent = z.object({ logId: z.string(), first: z.int().min(1), last: z.int().min(1) });

/** Which events a file holds. */
export type Extent = z.infer<typeof extent>;

export interface LogFile extends Extent {
  /** For messages. */
  name: string;
  /** Throws at the first line that is wrong or missing, so nothing may be trusted until it has ended. */
  pages: AsyncIterable<EventRow[]>;
}

function sealOf(crc: number): string {
  return `,"crc":"${crc.toString(16).padStart(8, '0')}"}`;
}

/** The header, and then the lines of each page with the position of its last event. */
export async function* encodeLog(
  { logId, first, last }: Extent,
  pages: AsyncIterable<EventRow[]>,
): AsyncGenerator<{ text: string; through: number }> {
  let crc = 0;
  const lineOf = (value: object): string => {
    const body = JSON.stringify(value).slice(0, -1);
    crc = crc32(body, crc);
    return `${body}${sealOf(crc)}\n`;
  };
  let through = first - 1;
  yield { text: lineOf({ format: FORMAT, version: VERSION, logId, first, last }), through };
  for await (const rows of pages) {
    through += rows.length;
    yield { text: rows.map((row) => lineOf(recordOfRow(row))).join(''), through };
  }
  if (through !== last) throw historyChanged();
}

/** Checks a file's lines, in their order. */
class Decoder {
  /** Of the line that is being read. */
  line = 1;
  extent: Extent | undefined;
  private crc = 0;
  private position = 0;

  take(raw: string): EventRow | undefined {
    // Drops a byte order mark and a carriage return too.
    const text = raw.trim();
    let row: EventRow | undefined;
    if (!this.extent) this.header(text);
    else if (text !== '') row = this.event(text, this.extent);
    this.line++;
    return row;
  }

  end(): void {
    if (!this.extent) throw new Unreadable('is empty');
    const { last } = this.extent;
    if (this.position < last) throw new Unreadable(`is cut: it ends after event ${this.position} of ${last}`);
  }

  private header(text: string): void {
    const { version } = anyHeader.safeParse(parseJson(text)).data ?? {};
    if (version === undefined) throw new Unreadable(NOT_A_LOG);
    if (version > VERSION) throw new TooNew(`has version ${version} of the format`);
    this.extent = extent.safeParse(this.unseal(text)).data;
    if (!this.extent) throw new Unreadable(NOT_A_LOG);
    this.position = this.extent.first - 1;
  }

  private event(text: string, { last }: Extent): EventRow {
    if (this.position === last) throw new Unreadable(`goes on after its last event, ${last}`);
    const record = this.unseal(text) as EventRecord | undefined;
    if (record?.position !== this.position + 1) throw new Unreadable(`lacks event ${this.position + 1}`);
    if (record.schemaVersion > SCHEMA_VERSION)
      throw new TooNew(`has an event of schema version ${record.schemaVersion}`);
    if (!Object.hasOwn(eventSchemas, record.type)) throw new TooNew(`has an event of type ${quoteValue(record.type)}`);
    this.position++;
    return rowOfRecord(record);
  }

  private unseal(text: string): unknown {
    this.crc = crc32(text.slice(0, -SEAL_LENGTH), this.crc);
    if (text.endsWith(sealOf(this.crc))) return parseJson(text);
    const expected = this.extent ? `event ${this.position + 1}` : 'the header';
    throw new Unreadable(`was altered: the checksum of ${expected} does not match`);
  }
}

class TooNew extends Unreadable {}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

async function* decode(name: string, bytes: AsyncIterable<Buffer>, decoder: Decoder): AsyncGenerator<EventRow[]> {
  try {
    for await (const lines of linesOf(bytes)) yield lines.flatMap((line) => decoder.take(line) ?? []);
    decoder.end();
  } catch (error) {
    if (!(error instanceof Unreadable)) throw fileProblem(name, 'read', error);
    const hint =
      error instanceof TooNew ? 'Upgrade Berth to read it.' : 'Use an unchanged copy, or export the log again.';
    throw new InputError({ where: { file: name, line: decoder.line }, problem: `${error.message}.`, hint });
  }
}

/** Reads the header of a file, or with `-` of standard input. It needs no database. */
export async function openLogFile(file: string): Promise<LogFile> {
  const name = file === '-' ? 'standard input' : file;
  const decoder = new Decoder();
  const rest = decode(name, file === '-' ? process.stdin : createReadStream(file, { highWaterMark: MiB }), decoder);
  // The first page begins with the header, or it throws.
  const { value: page } = (await rest.next()) as { value: EventRow[] };
  async function* pages(): AsyncGenerator<EventRow[]> {
    if (page.length > 0) yield page;
    for await (const rows of rest) if (rows.length > 0) yield rows;
  }
  return { ...(decoder.extent as Extent), name, pages: pages() };
}

/** An archive file, other than the first, cannot stand for a log. */
export function requireWhole({ name, first }: LogFile): void {
  if (first === 1) return;
  throw new InputError({
    where: { file: name },
    problem: `begins at event ${first}, so it is only a part of an archive.`,
    hint: '`berth log export` writes the whole history, the archived part included.',
  });
}
