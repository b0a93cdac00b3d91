import { cpSync, existsSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { bundle } from '../../scripts/bundle.mjs';
import { findCommit, unpackCommit } from '../../scripts/past-commit.mjs';

/**
 * Builds the `berth` of an earlier commit, without its dashboard and SDK, and keeps it in .cache. Undefined if this
 * clone does not have the commit.
 */
export async function releasedProgram(name: string): Promise<string | undefined> {
  const commit = findCommit(name);
  if (!commit) return undefined;
  const folder = unpackCommit(commit);
  const [dist, partial] = [join(folder, 'dist'), join(folder, 'dist-partial')];
  if (!existsSync(dist)) {
    rmSync(partial, { recursive: true, force: true });
    await bundle({
      absWorkingDir: folder,
      entryPoints: { berth: 'apps/cli/src/main.ts' },
      outdir: partial,
      chunkNames: 'chunks/[name]-[hash]',
      splitting: true,
    });
    cpSync(join(folder, 'apps/agent/src/programs'), join(partial, 'chunks/programs'), { recursive: true });
    renameSync(partial, dist);
  }
  return join(dist, 'berth.js');
}
