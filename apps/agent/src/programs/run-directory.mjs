// @ts-check
/* For the keeper: where it puts a run's status and output. */
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';

/** @import { KeeperRequest } from '../runs/keeper' */
/** @import { KeeperStatus } from '../runs/keeper-status' */

/** One sector, which a disk writes whole or not at all. Only a status with a long message takes more. */
const STATUS_LENGTH = 512;

/** A run's directory, held open so that it is still found after a rename. */
export class RunDirectory {
  moves = 0;

  /** @param {KeeperRequest} request */
  constructor({ directory, mailFolder, mark }) {
    this.fd = fs.openSync(directory, 'r');
    this.mailFolder = mailFolder;
    this.mark = mark;
  }

  /** @param {string} name */
  file(name) {
    return `/proc/self/fd/${this.fd}/${name}`;
  }

  freeBytes() {
    try {
      const { bavail, bsize } = fs.statfsSync(this.file('.'));
      return bavail * bsize;
    } catch {
      return Infinity;
    }
  }

  /** @param {string} name */
  async remove(name) {
    await fs.promises.rm(this.file(name), { recursive: true, force: true }).catch(() => undefined);
  }

  /**
   * Named pipes, because Node's own are sockets, on which a script's `> /dev/stderr` fails.
   * @param {string[]} streams
   */
  openPipes(streams) {
    const folder = fs.realpathSync.native(this.file('.'));
    const paths = streams.map((stream) => join(folder, `pipe-${this.mark}-${stream}`));
    try {
      execFileSync('mkfifo', paths);
    } catch (cause) {
      throw new Error(`mkfifo could not make its output pipes (${String(cause)})`, { cause });
    }
    return paths.map((path) => {
      const reader = fs.openSync(path, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
      const writer = fs.openSync(path, fs.constants.O_WRONLY);
      fs.unlinkSync(path);
      return { reader, writer };
    });
  }

  /** A late write then fails, and does not reach whichever directory is given the descriptor next. */
  close() {
    fs.closeSync(this.fd);
    this.fd = -1;
  }

  /** Goes over to the directory that a later agent has named, after a move to another disk. */
  follow() {
    if (process.connected) return;
    try {
      const link = join(this.mailFolder, this.mark);
      if (!fs.existsSync(link) || !isPrivate(this.mailFolder)) return;
      const [target, held] = [fs.statSync(link, { bigint: true }), fs.fstatSync(this.fd, { bigint: true })];
      if (target.dev === held.dev && target.ino === held.ino) return;
      const before = this.fd;
      this.fd = fs.openSync(link, 'r');
      fs.closeSync(before);
      this.moves++;
    } catch {
      // The link or its target has just been removed.
    }
  }

  /**
   * Throws EEXIST if the run has a status: a link fails where the name exists, so only one keeper starts the run,
   * however often it is asked for.
   * @param {KeeperStatus} status
   */
  claim(status) {
    const draft = this.file(`status.json.${process.pid}`);
    fs.writeFileSync(draft, textOf(status));
    fs.linkSync(draft, this.file('status.json'));
    fs.unlinkSync(draft);
  }

  /**
   * Returns whether the status is saved. It only ever grows, so it is written over the last, which needs no new file.
   * @param {KeeperStatus} status
   */
  save(status) {
    this.follow();
    try {
      const fd = fs.openSync(this.file('status.json'), fs.constants.O_WRONLY | fs.constants.O_CREAT);
      try {
        fs.writeFileSync(fd, textOf(status));
      } finally {
        fs.closeSync(fd);
      }
      return true;
    } catch {
      return false;
    }
  }

  /** @param {KeeperStatus} status */
  saveSpare(status) {
    try {
      fs.mkdirSync(this.mailFolder, { recursive: true, mode: 0o700 });
      if (!isPrivate(this.mailFolder)) return;
      const file = join(this.mailFolder, `${this.mark}.json`);
      fs.writeFileSync(`${file}.${process.pid}`, JSON.stringify(status));
      fs.renameSync(`${file}.${process.pid}`, file);
    } catch {
      // The machine has no such place, or it is full.
    }
  }
}

/** @param {KeeperStatus} status */
function textOf(status) {
  return JSON.stringify(status).padEnd(STATUS_LENGTH);
}

/** @param {string} path */
function isPrivate(path) {
  const folder = fs.lstatSync(path);
  return folder.isDirectory() && folder.uid === process.getuid?.() && (folder.mode & 0o077) === 0;
}
