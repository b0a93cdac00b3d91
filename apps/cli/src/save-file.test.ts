import { execFileSync } from 'node:child_process';
import { lstat, mkdtemp, readFile, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { saveFile } from './save-file';

let folder: string;
beforeAll(async () => void (folder = await mkdtemp(join(tmpdir(), 'berth-save-'))));
afterAll(() => rm(folder, { recursive: true }));

it('writes through a link, and leaves it a link', async () => {
  const [page, link] = [join(folder, 'page.html'), join(folder, 'latest.html')];
  await writeFile(page, 'old');
  await symlink(page, link);
  await saveFile(link, 'new');
  expect([await readFile(page, 'utf8'), (await lstat(link)).isSymbolicLink()]).toEqual(['new', true]);
});

it('writes into a pipe, and leaves it a pipe', async () => {
  const pipe = join(folder, 'pipe');
  execFileSync('mkfifo', [pipe]);
  const [text] = await Promise.all([readFile(pipe, 'utf8'), saveFile(pipe, 'new')]);
  expect([text, (await lstat(pipe)).isFIFO()]).toEqual(['new', true]);
});
