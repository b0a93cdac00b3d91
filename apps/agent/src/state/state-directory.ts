import { once } from 'node:events';
import { accessSync, constants, mkdirSync, statSync } from 'node:fs';
import { createServer, type Server } from 'node:net';
import { join, resolve } from 'node:path';
import { cursor, type Cursor } from '@berth/client/link';
import { InputError, messageOf } from '@berth/contracts';
import { errorCode, readJson, writeJson } from '@berth/files';
import { readBootId } from '@berth/proc';
import * as z from 'zod';

const stateFile = z.object({ version: z.literal(1), node: z.string().optional(), cursor: cursor.optional() });

/** The folder in which one agent at a time keeps what must outlast it. */
export class StateDirectory {
  private constructor(
    readonly path: string,
    private readonly node: string,
    /** Names this very folder in this boot of this machine. A copy of it, or a reboot, has another. */
    readonly home: string,
    readonly savedCursor: Cursor | undefined,
    private readonly lock: Server,
  ) {}

  static async open(directory: string, node: string): Promise<StateDirectory> {
    const path = resolve(directory);
    const folder = makeFolder(path);
    const bootId = readBootId();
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
      const state = new StateDirectory(path, node, `${bootId}/${folder}`, saved?.cursor, lock);
      if (!saved) state.saveCursor(undefined);
      return state;
    } catch (error) {
      lock.close();
      throw error;
    }
  }

  saveCursor(cursor: Cursor | undefined): void {
    writeJson(join(this.path, 'state.json'), { version: 1, node: this.node, cursor });
  }

  async close(): Promise<void> {
    await once(this.lock.close(), 'close');
  }
}

/** Returns the folder's device and inode, which are the same by whatever path it is reached. */
function makeFolder(path: string): string {
  try {
    mkdirSync(join(path, 'runs'), { recursive: true, mode: 0o700 });
    accessSync(path, constants.W_OK);
    const { dev, ino } = statSync(path, { bigint: true });
    return `${dev}-${ino}`;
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
