import { MARK_VARIABLE } from '../enclosures/run-mark';
import { findPerl, programPath } from '../programs';
import type { Invocation } from '../runs/invocation';
import type { Account } from '../state/run-record';

/**
 * What to spawn so that a program runs as this user, or without one as the agent's. The folder is entered, the program
 * is looked for and the variables take effect only once root's rights are gone. So the result is safe to hand to a
 * process of root's, which the invocation that came in is not.
 */
export function asUser<Given extends Invocation>(invocation: Given, account: Account | undefined): Given {
  if (!account) return invocation;
  const { program, args, env, cwd } = invocation;
  const perl = findPerl();
  if (!perl) throw new Error('there is no perl with which to become its user');
  const variables = Object.entries(env).map(
    ([name, value], at) => [`BERTH_VARIABLE_${at}`, `${name}=${value}`] as const,
  );
  const groups = [...new Set([account.gid, ...account.groups])].join(' ');
  return {
    ...invocation,
    program: perl,
    args: [programPath('become.pl'), String(account.uid), groups, cwd, program, ...args],
    env: { ...Object.fromEntries(variables), [MARK_VARIABLE]: env[MARK_VARIABLE] ?? '' },
    cwd: '/',
  };
}

/** A program that works on files with this user's rights, and complains in English. */
export function fileTool(account: Account | undefined, program: string, ...args: string[]): Invocation {
  const env = { PATH: `/usr/bin:/bin:${process.env.PATH ?? ''}`, LC_ALL: 'C' };
  return asUser({ program, args, env, cwd: '/' }, account);
}

/** The same for a fixed shell script. */
export function fileScript(account: Account | undefined, script: string, ...args: string[]): Invocation {
  return fileTool(account, '/bin/sh', '-c', script, 'sh', ...args);
}
