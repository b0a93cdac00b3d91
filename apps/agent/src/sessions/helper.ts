import { spawnSync } from 'node:child_process';
import { closeSync, constants, openSync } from 'node:fs';
import { MARK_VARIABLE } from '../enclosures/run-mark';
import { findPerl, programPath } from '../programs';
import type { Invocation } from '../runs/invocation';

/** Those whose numbers for `ioctl` are the ones in `streams.pl`. */
const ARCHITECTURES: NodeJS.Architecture[] = ['x64', 'ia32', 'arm64', 'arm', 'riscv64', 'loong64', 's390x'];

/** The command that starts `streams.pl`, if this machine can. */
export function findHelper(): string[] | undefined {
  const perl = findPerl();
  return perl === undefined ? undefined : [perl, programPath('streams.pl')];
}

/** Finds out by opening one. */
export function hasTerminals([perl = '', ...script]: string[]): boolean {
  if (!ARCHITECTURES.includes(process.arch)) return false;
  try {
    const master = openSync('/dev/ptmx', constants.O_RDWR | constants.O_NOCTTY);
    const stdio = ['ignore', 'ignore', 'ignore', master] as const;
    const { status } = spawnSync(perl, [...script, 'open', '0', '0'], { env: {}, stdio: [...stdio] });
    closeSync(master);
    return status === 0;
  } catch {
    return false;
  }
}

/** What to spawn so that a program has these three paths as its standard streams. */
export function withStreams<Given extends Invocation>(invocation: Given, helper: string[], paths: string[]): Given {
  const { program, args, env } = invocation;
  const [perl = '', ...script] = helper;
  const variables = Object.entries(env).map(
    ([name, value], at) => [`BERTH_VARIABLE_${at}`, `${name}=${value}`] as const,
  );
  return {
    ...invocation,
    program: perl,
    args: [...script, 'enter', ...paths, program, ...args],
    env: { ...Object.fromEntries(variables), [MARK_VARIABLE]: env[MARK_VARIABLE] ?? '' },
  };
}
