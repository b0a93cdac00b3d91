import { once } from 'node:events';
import { accessSync, closeSync, constants, mkdirSync, openSync, readlinkSync, realpathSync, statSync } from 'node:fs';
import { createServer, type Server } from 'node:net';
import { join, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { cursor, type Cursor } from '@berth/client/link';
import { InputError, messageOf } from '@berth/contracts';
import { errorCode, readJson, writeJson } from '@berth/files';
import { readBootId } from '@berth/proc';
import * as z from 'zod';

const place = z.object({ home: z.string(), path: z.string(), formerHomes: z.array(z.string()) });
/** Where the directory was last opened, from which the next agent tells a move from a copy. */
type Place = z.infer<typeof place>;

const stateFile = z.object({
  version: z.literal(1),
  node: z.string().optional(),
  cursor: cursor.optional(),
  place: place.optional(),
});

/** The folder in which one agent at a time keeps what must outlast it. */
export class StateDirectory {
  /** Leads to the folder even after it is renamed, but only in this process and until `close`. */
  readonly path: string;
  /** Names this very folder in this boot of this machine. A copy of it, or a reboot, has another. */
  readonly home: string;
  /** The homes that it had in this boot before it was moved to another disk. Their runs are still its own. */
  readonly formerHomes: readonly string[];

  private constructor(
    private readonly fd: number,
    private readonly node: string,
    private readonly place: Place,
    public savedCursor: Cursor | undefined,
    private readonly lock: Server,
  ) {
    this.path = `/proc/self/fd/${fd}`;
    this.home = place.home;
    this.formerHomes = place.formerHomes;
  }

  static async open(directory: string, node: string): Promise<StateDirectory> {
    const path = resolve(directory);
    const folder = makeFolder(path);
    const home = `${readBootId()}/${folder}`;
    const lock = await takeLock(path, folder);
    try {
      const saved = readState(join(path, 'state.json'));
      if (saved?.node !== undefined && saved.node !== node) {
        throw new InputError({
          where: { file: path },
          problem: `is the state directory of node ${saved.node}, not of ${node}.`,
          hint: 'Give each node a state directory of its own.',
        });
      }
      const here = { home, path: realpathSync(path), formerHomes: formerHomesOf(home, saved?.place) };
      const state = new StateDirectory(openSync(path, 'r'), node, here, saved?.cursor, lock);
      if (!isDeepStrictEqual(here, saved?.place)) state.savePlace();
      return state;
    } catch (error) {
      lock.close();
      throw error;
    }
  }

  saveCursor(cursor: Cursor | undefined): void {
    this.place.path = readlinkSync(this.path);
    writeJson(join(this.path, 'state.json'), { version: 1, node: this.node, cursor, place: this.place });
    this.savedCursor = cursor;
  }

  async close(): Promise<void> {
    if (readlinkSync(this.path) !== this.place.path) this.savePlace();
    closeSync(this.fd);
    await once(this.lock.close(), 'close');
  }

  private savePlace(): void {
    try {
      this.saveCursor(this.savedCursor);
    } catch {
      // An agent must start on a full disk, to free it. The place is saved again with the next cursor.
    }
  }
}

/** To move a folder to another disk is to copy it and delete it. So it was moved if the original is gone. */
function formerHomesOf(home: string, before: Place | undefined): string[] {
  if (before?.home === home) return before.formerHomes;
  const [bootId, folder] = before?.home.split('/') ?? [];
  if (!before || bootId !== readBootId()) return [];
  try {
    if (identify(before.path) === folder) return [];
  } catch (error) {
    if (errorCode(error) !== 'ENOENT' && errorCode(error) !== 'ENOTDIR') return [];
  }
  return [...before.formerHomes, before.home];
}

/** A folder's device and inode, which are the same by whatever path it is reached. */
function identify(path: string): string {
  const { dev, ino } = statSync(path, { bigint: true });
  return `${dev}-${ino}`;
}

function makeFolder(path: string): string {
  try {
    mkdirSync(join(path, 'runs'), { recursive: true, mode: 0o700 });
    accessSync(path, constants.W_OK);
    return identify(path);
  } catch (error) {
    throw new InputError({
      where: { file: path },
      problem: `cannot be the agent's state directory (${messageOf(error)}).`,
      hint: 'Name a folder that this user can write to.',
    });
  }
}

/** An abstract socket, which the kernel frees when its process dies, so a crash leaves no stale lock. */
async function takeLock(path: string, folder: string): Promise<Server> {
  const lock = createServer((socket) => socket.destroy()).listen(`\0berth-agent-${folder}`);
  try {
    await once(lock, 'listening');
    return lock;
  } catch (error) {
    if (errorCode(error) !== 'EADDRINUSE') throw error;
    throw new InputError({
      where: { file: path },
      problem: 'is in use by another agent.',
      hint: 'Stop that agent, or give this one a state directory of its own.',
    });
  }
}

function readState(file: string): z.infer<typeof stateFile> | undefined {
  try {
    return stateFile.optional().parse(readJson(file));
  } catch {
    throw new InputError({
      where: { file },
      problem: 'is damaged, or was written by a newer Berth: this one reads version 1.',
      hint: 'Upgrade Berth, or give the agent another state directory.',
    });
  }
}
