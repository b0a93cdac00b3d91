import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm, symlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { isAlive, readStat } from '.';

it('reads a process whose name holds brackets and spaces, and tells it from another with its id', async () => {
  const folder = await mkdtemp(join(tmpdir(), 'berth-proc-'));
  onTestFinished(() => rm(folder, { recursive: true }));
  const program = join(folder, 'a) Z 1 (b');
  await symlink('/bin/sh', program);
  const child = spawn(program, ['-c', 'read stop'], { detached: true });
  onTestFinished(() => void child.kill());

  const stat = readStat(child.pid);
  expect(stat).toMatchObject({ parent: process.pid, group: child.pid, session: child.pid, dead: false });
  expect([isAlive(stat), isAlive({ ...stat, startTicks: stat.startTicks - 1 })]).toEqual([true, false]);

  child.stdin.end();
  await once(child, 'exit');
  expect(isAlive(stat)).toBe(false);
});
