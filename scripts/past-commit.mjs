// Unpacks an earlier commit of Berth, so that its code can be built beside today's.
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, symlinkSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { root } from './checkout.mjs';

/** The full hash of a commit, or undefined if this clone does not have it. */
export function findCommit(name) {
  const query = ['rev-parse', '--verify', '--quiet', '--end-of-options', `${name}^{commit}`];
  const { status, stdout } = spawnSync('git', query, { cwd: root, encoding: 'utf8' });
  return status === 0 ? stdout.trim() : undefined;
}

export function lockedPackages(folder) {
  return JSON.parse(readFileSync(join(folder, 'package-lock.json'), 'utf8')).packages;
}

/**
 * Gives a folder under .cache that holds the commit's files. There `@berth/*` names the commit's own libraries, and
 * every other package is found in today's node_modules, further up.
 */
export function unpackCommit(commit) {
  const folder = join(root, '.cache/commits', commit);
  if (existsSync(folder)) return folder;

  mkdirSync(dirname(folder), { recursive: true });
  const partial = mkdtempSync(`${folder}-`);
  const archive = execFileSync('git', ['archive', commit], { cwd: root, maxBuffer: Infinity });
  execFileSync('tar', ['-x', '-C', partial], { input: archive });
  for (const [path, { link, resolved }] of Object.entries(lockedPackages(partial))) {
    if (!link) continue;
    mkdirSync(join(partial, dirname(path)), { recursive: true });
    symlinkSync(relative(dirname(path), resolved), join(partial, path));
  }
  renameSync(partial, folder);
  return folder;
}
