import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { InputError } from '@berth/contracts';
import { eventOf } from '@berth/event-log';
import fc from 'fast-check';
import { afterAll, expect, it } from 'vitest';
import { encodeLog, openLogFile, requireWhole } from './log-file';

const sample = readFileSync(new URL('../../../../test/samples/log-v1.jsonl', import.meta.url));
const lines = sample.toString().split(/(?<=\n)/);
const folder = mkdtempSync(join(tmpdir(), 'berth-log-file-'));
const file = join(folder, 'log.jsonl');

async function read(content: string | Buffer) {
  writeFileSync(file, content);
  const opened = await openLogFile(file);
  requireWhole(opened);
  const events = [];
  for await (const rows of opened.pages) events.push(...rows.map(eventOf));
  return events;
}

/** The sample, written again with sound checksums after a change. */
async function rewritten(change: (rows) => void, first = 1) {
  writeFileSync(file, sample);
  const { pages, ...extent } = await openLogFile(file);
  const rows = [];
  for await (const page of pages) rows.push(...page);
  change(rows);
  let text = '';
  for await (const piece of encodeLog({ ...extent, first }, [rows.slice(first - 1)])) text += piece.text;
  return text;
}

afterAll(() => rmSync(folder, { recursive: true }));

it('writes what it has read, byte for byte', async () => {
  expect(await rewritten(() => undefined)).toBe(sample.toString());
});

it.each([
  ['a byte order mark', `\uFEFF${sample}`],
  ['CRLF', sample.toString().replaceAll('\n', '\r\n')],
  ['an empty last line', `${sample}\n`],
  ['gzip', gzipSync(sample)],
])('reads a file with %s', async (_, content) => {
  const events = await read(content);
  expect(events).toHaveLength(lines.length - 1);
  expect(events).toEqual(await read(sample));
});

it('names the line of any changed byte', async () => {
  const places = fc.nat(sample.length - 1).filter((at) => sample[at] !== 0x0a);
  const check = fc.asyncProperty(places, fc.integer({ min: 0, max: 6 }), async (at, bit) => {
    const changed = Buffer.from(sample);
    changed[at] ^= 1 << bit;
    const line = sample.toString('latin1', 0, at).split('\n').length;
    await expect(read(changed)).rejects.toThrow(`${file}:${line}: `);
  });
  await fc.assert(check, { seed: 1, numRuns: 60 });
});

it.each([sample, gzipSync(sample)])('refuses a file that is cut anywhere (%#)', async (whole) => {
  const check = fc.asyncProperty(fc.integer({ min: 1, max: whole.length - 1 }), async (length) => {
    await expect(read(whole.subarray(0, length))).rejects.toThrow(/:\d+: is cut/);
  });
  await fc.assert(check, { seed: 1, numRuns: 30, examples: [[whole.length - 1]] });
});

it.each([
  ['is cut between lines', lines.slice(0, 11).join(''), `:12: is cut: it ends after event 10 of ${lines.length - 1}.`],
  ['lacks a line', lines.toSpliced(5, 1).join(''), ':6: was altered: the checksum of event 5 does not match.'],
  ['is there twice', `${sample}${sample}`, `:${lines.length + 1}: goes on after its last event`],
  ['is empty', '', ':1: is empty.'],
  ['is of another kind', 'kind: job\n', ':1: is not a file from `berth log export`.'],
  ['is in UTF-16', Buffer.from(`\uFEFF${sample}`, 'utf16le'), ':1: is in UTF-16'],
  ['has no lines', Buffer.alloc(17 * 2 ** 20, 'a'), ':1: has a line that is longer than any event.'],
  ['is of a later version', '{"format":"berth-log","version":2}\n', ':1: has version 2 of the format.\nUpgrade Berth'],
])('refuses a file that %s', async (_, content, message) => {
  const error = await read(content).catch((error) => error);
  expect(error).toBeInstanceOf(InputError);
  expect(error.message).toContain(file + message);
});

it("refuses a later release's events, and a part of an archive", async () => {
  await expect(read(await rewritten((rows) => (rows[2].schema_version = 99)))).rejects.toThrow(
    ':4: has an event of schema version 99',
  );
  await expect(read(await rewritten((rows) => (rows[2].type = 'berth.new')))).rejects.toThrow(
    ':4: has an event of type "berth.new"',
  );
  await expect(read(await rewritten(() => undefined, 5))).rejects.toThrow('begins at event 5');
});
