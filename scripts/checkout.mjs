// What a fresh clone needs before it can run. This file imports no package, since none may be installed yet.
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('..', import.meta.url));
export const program = fileURLToPath(new URL('../dist/berth.cjs', import.meta.url));

/** Runs a command with its output on standard error, and ends this process if it fails. */
export function run(command, ...args) {
  const { status, error } = spawnSync(command, args, { cwd: root, stdio: ['inherit', 2, 2] });
  if (error) throw error;
  if (status !== 0) process.exit(status ?? 1);
}

export function build() {
  // A script inherits the flags of the npm that runs it, such as those of `npm install --global` or `npm pack --dry-run`.
  const here = ['--global=false', '--dry-run=false', '--include=dev', '--prefix', root];
  const installed = spawnSync('npm', ['ls', ...here], { cwd: root }).status === 0;
  if (!installed) run('npm', 'ci', '--ignore-scripts', ...here);
  run(process.execPath, 'scripts/build.mjs');
}

export function buildAndGetServers() {
  build();
  run(process.execPath, program, 'setup', '--yes');
}
