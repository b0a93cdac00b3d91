import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { LogFile } from './log-file';

it('keeps the newest lines in two files of bounded size, across restarts too', () => {
  const folder = mkdtempSync(join(tmpdir(), 'berth-log-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const path = join(folder, 'api.log');

  for (let line = 100; line < 200; line++) new LogFile(path, 12).write(String(line));

  expect(readdirSync(folder)).toEqual(['api.log', 'api.log.1']);
  expect(readFileSync(`${path}.1`, 'utf8')).toBe('196\n197\n198\n');
  expect(readFileSync(path, 'utf8')).toBe('199\n');
});
