import { lstat, mkdir, mkdtemp, readdir, readFile, rm, stat, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { expect, it, onTestFinished } from 'vitest';
import { replaceFile, replaceFileSync } from './replace-file';

it('replaces the file behind a link only with a whole one, which only its owner may read', async () => {
  const folder = await mkdtemp(join(tmpdir(), 'berth-durable-'));
  onTestFinished(() => rm(folder, { recursive: true }));
  const [file, link] = [join(folder, 'history'), join(folder, 'latest')];
  await writeFile(file, 'old', { mode: 0o644 });
  await symlink('history', link);
  const failing = Readable.from(['half', 'way']).map((piece) =>
    piece === 'half' ? piece : Promise.reject(new Error('cut')),
  );

  await expect(replaceFile(link, failing)).rejects.toThrow('cut');
  expect([await readFile(file, 'utf8'), await readdir(folder)]).toEqual(['old', ['history', 'latest']]);

  await replaceFile(link, Readable.from(['new']));
  expect([await readFile(file, 'utf8'), (await stat(file)).mode & 0o777]).toEqual(['new', 0o600]);
  expect((await lstat(link)).isSymbolicLink()).toBe(true);
});

it('gives one of its own files to the owner alone, and leaves no draft whether it succeeds or fails', async () => {
  const folder = await mkdtemp(join(tmpdir(), 'berth-durable-'));
  onTestFinished(() => rm(folder, { recursive: true }));
  const [file, taken] = [join(folder, 'state'), join(folder, 'taken')];
  await writeFile(file, 'old', { mode: 0o644 });
  await writeFile(`${file}.draft`, 'left by a crash', { mode: 0o600 });
  await mkdir(taken);

  replaceFileSync(file, 'new', { soleWriter: true });
  expect(() => replaceFileSync(taken, 'new')).toThrow('EISDIR');

  expect([await readFile(file, 'utf8'), (await stat(file)).mode & 0o777]).toEqual(['new', 0o600]);
  expect(await readdir(folder)).toEqual(['state', 'taken']);
});
