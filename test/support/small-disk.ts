import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, rmdirSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { TestContext } from 'vitest';

/**
 * Mounts a tmpfs until the test ends, or skips the test where that is not allowed. Call it before setting up whatever
 * uses the disk, so that it is taken down last.
 */
export function smallDisk(test: TestContext, options = 'size=8m'): string {
  const folder = mkdtempSync(join(tmpdir(), 'berth-disk-'));
  const { status, stderr, error } = spawnSync('mount', ['-t', 'tmpfs', '-o', `${options},mode=755`, 'tmpfs', folder]);
  test.onTestFinished(() => {
    if (status === 0) execFileSync('umount', ['--lazy', folder]);
    rmdirSync(folder);
  });
  test.skip(status !== 0, `a tmpfs cannot be mounted here: ${error?.message ?? String(stderr).trim()}`);
  return folder;
}
