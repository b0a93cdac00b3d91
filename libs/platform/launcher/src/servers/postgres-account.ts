import { spawnSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { InputError } from '@berth/contracts';

export interface Account {
  uid: number;
  gid: number;
}

/**
 * PostgreSQL refuses to run as root, so root runs it as the owner of its files, or else as `postgres` or `nobody`.
 * Everybody else runs it as themselves, and gets `undefined`.
 */
export function postgresAccount(dataFolder: string): Account | undefined {
  if (process.getuid?.() !== 0) return undefined;
  const owner = statSync(dataFolder, { throwIfNoEntry: false });
  const account = owner?.uid ? { uid: owner.uid, gid: owner.gid } : (lookUp('postgres') ?? lookUp('nobody'));
  if (account) return account;
  throw new InputError({
    problem: 'PostgreSQL does not run as root, and this machine has no user named postgres or nobody.',
    hint: 'Add one of them, or run Berth as an ordinary user.',
  });
}

function lookUp(user: string): Account | undefined {
  const [uid, gid] = ['-u', '-g'].map((flag) => spawnSync('id', [flag, user], { encoding: 'utf8' }));
  return uid?.status === 0 && gid?.status === 0 ? { uid: Number(uid.stdout), gid: Number(gid.stdout) } : undefined;
}
