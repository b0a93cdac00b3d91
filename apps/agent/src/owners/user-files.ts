import { execFile } from 'node:child_process';
import { access, constants, open, stat } from 'node:fs/promises';
import { MiB, SECOND_MS } from '@berth/contracts';
import { lastLine } from '../machine/run-tool';
import type { Invocation } from '../runs/invocation';
import type { Account } from '../state/run-record';
import { fileScript } from './as-user';

/* Looks at the paths that a document names: with the rights of the run's user, or without one with the agent's. */

/** `folder` is one that may be entered. What cannot be seen is `missing`. */
export type PathKind = 'folder' | 'program' | 'other' | 'missing';

const KINDS = `for path; do
  if [ ! -e "$path" ]; then echo missing
  elif [ -d "$path" ] && [ -x "$path" ]; then echo folder
  elif [ -f "$path" ] && [ -x "$path" ]; then echo program
  else echo other; fi
done`;

const READ_START = `if [ -e "$1" ] && [ ! -f "$1" ]; then echo 'it is not a file' >&2; exit 1; fi; head -c "$2" < "$1"`;

/** The tasks of an array start within moments of each other, and all ask the same. */
const USABLE_FOR_MS = 100;
const lately = new Map<string, Promise<PathKind[]>>();

/** If none is of the `wanted` kind, the answer is always a fresh one. */
export async function kindsOf(paths: string[], wanted: PathKind, account: Account | undefined): Promise<PathKind[]> {
  const key = [account?.name, ...paths].join('\0');
  const known = await lately.get(key)?.catch(() => undefined);
  if (known?.includes(wanted)) return known;
  const looking = lookAt(paths, account);
  lately.set(key, looking);
  setTimeout(() => lately.delete(key), USABLE_FOR_MS).unref();
  return looking;
}

async function lookAt(paths: string[], account: Account | undefined): Promise<PathKind[]> {
  if (!account) return Promise.all(paths.map(kindOf));
  const lines = await outputOf(fileScript(account, KINDS, ...paths));
  return lines.toString().trim().split('\n') as PathKind[];
}

/** Up to `maxBytes` of an ordinary file. Rejects with the cause. */
export async function readStart(path: string, maxBytes: number, account: Account | undefined): Promise<Buffer> {
  if (account) return outputOf(fileScript(account, READ_START, path, String(maxBytes)));
  const found = await stat(path);
  if (!found.isFile()) throw new Error('it is not a file');
  const file = await open(path);
  const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(maxBytes)).finally(() => file.close());
  return buffer.subarray(0, bytesRead);
}

/** For a message about a path, which root may well see. */
export function forUser(account: Account | undefined): string {
  return account ? ` for user ${account.name}` : '';
}

async function kindOf(path: string): Promise<PathKind> {
  const found = await stat(path).catch(() => undefined);
  if (!found) return 'missing';
  const allowed = await access(path, constants.X_OK).then(
    () => true,
    () => false,
  );
  if (allowed && found.isDirectory()) return 'folder';
  return allowed && found.isFile() ? 'program' : 'other';
}

function outputOf({ program, args, env, cwd }: Invocation): Promise<Buffer> {
  const limits = { timeout: 30 * SECOND_MS, killSignal: 'SIGKILL', maxBuffer: 16 * MiB } as const;
  return new Promise((resolve, reject) => {
    execFile(program, args, { env, cwd, encoding: 'buffer', ...limits }, (error, stdout, stderr) => {
      if (error) reject(new Error(lastLine(stderr.toString())?.split(': ').at(-1) ?? 'the file system gave no answer'));
      else resolve(stdout);
    });
  });
}
