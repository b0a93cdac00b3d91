// Every command loads this file, and `promises` is loaded only when it is used.
import { closeSync, fsyncSync, openSync, promises, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';

/*
 * A file is replaced atomically by writing a draft beside it and renaming the draft over it: a reader, or a process that
 * starts after a crash, finds either the old file or the new one. To survive a power cut as well, the draft is flushed
 * to disk before the rename, and the directory after it.
 */

const OWNER_ONLY = 0o600;

export interface ReplaceOptions {
  /** The new file's permissions, before the umask. By default only its owner may read it. */
  mode?: number;
  /** False skips both flushes, for a file that need not survive a power cut. */
  durable?: boolean;
  /** No other process writes this file. Its draft then has a fixed name, so crashes do not leave drafts to pile up. */
  soleWriter?: boolean;
}

/** Replaces one of Berth's own files, atomically. A symbolic link of that name is itself replaced. */
export function replaceFileSync(file: string, content: string | Buffer, options: ReplaceOptions = {}): void {
  const { mode = OWNER_ONLY, durable = true } = options;
  const draft = draftOf(file, options);
  try {
    writeFileSync(draft, content, { mode, flush: durable });
    renameSync(draft, file);
  } catch (error) {
    discard(draft);
    throw error;
  }
  if (durable) flushSync(dirname(file));
}

/**
 * Replaces a file that a user has named, atomically. A symbolic link is followed. A pipe or a device is written to
 * instead, since a rename would destroy it.
 */
export async function replaceFile(
  file: string,
  content: string | AsyncIterable<string | Buffer>,
  options: ReplaceOptions = {},
): Promise<void> {
  const { mode = OWNER_ONLY, durable = true } = options;
  const target = await regularFileAt(file);
  if (target === undefined) return promises.writeFile(file, content, { mode });

  const draft = draftOf(target, options);
  try {
    await promises.writeFile(draft, content, { mode });
    if (durable) await flush(draft);
    await promises.rename(draft, target);
  } catch (error) {
    discard(draft);
    throw error;
  }
  if (durable) await flush(dirname(target));
}

/** Waits until a file's content, or a directory's list of names, is on disk. */
export async function flush(path: string): Promise<void> {
  const handle = await promises.open(path);
  await handle.sync().finally(() => handle.close());
}

export function flushSync(path: string): void {
  const descriptor = openSync(path, 'r');
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

function draftOf(file: string, { soleWriter }: ReplaceOptions): string {
  return soleWriter ? `${file}.draft` : `${file}.${process.pid}.tmp`;
}

function discard(draft: string): void {
  try {
    rmSync(draft, { force: true });
  } catch {
    // The caller must hear why the write failed, and not why the clean-up did.
  }
}

/** Where a name leads, through any links. Undefined for a pipe, a device or an open descriptor. */
async function regularFileAt(file: string): Promise<string | undefined> {
  if (/^\/(dev\/(std|fd\/)|proc\/)/.test(file)) return undefined;
  const target = await promises.realpath(file).catch(() => file);
  const present = await promises.lstat(target).catch(() => undefined);
  return !present || present.isFile() ? target : undefined;
}
