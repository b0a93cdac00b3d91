// @ts-check
/*
 * The parent of every run that one agent starts. Only a parent learns an exit code, and a pipe needs a reader, so this
 * process outlives its agent until the last of those runs has ended. It decides nothing, and speaks through files,
 * which a later agent can read as well. Node runs it as it is, so it is JavaScript and imports only from Node.
 */
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { Socket } from 'node:net';
import { join } from 'node:path';

/** @import { KeeperRequest, KeeperStatus } from '../runs/keeper' */

const self = identify(process.pid);

process.on('message', (request) => void keep(/** @type {KeeperRequest} */ (request)));

/** @param {KeeperRequest} request */
async function keep(request) {
  const statusFile = join(request.directory, 'status.json');
  const draftFile = `${statusFile}.${process.pid}`;
  /** @type {KeeperStatus} */
  const status = { version: 1, keeper: self };

  /** @param {Partial<KeeperStatus>} change */
  const publish = (change) => {
    try {
      fs.writeFileSync(draftFile, JSON.stringify(Object.assign(status, change)));
      fs.renameSync(draftFile, statusFile);
    } catch {
      // A full disk may have room later. A directory that is gone has no reader left.
      if (fs.existsSync(request.directory)) setTimeout(publish, 1000, {});
    }
    if (process.connected) process.send?.(request.directory, () => undefined);
  };

  try {
    // A link fails where the name exists, so only one keeper starts the run, however often it is asked for.
    fs.writeFileSync(draftFile, JSON.stringify(status));
    fs.linkSync(draftFile, statusFile);
    fs.unlinkSync(draftFile);
  } catch {
    return;
  }

  try {
    await run(request, publish);
  } catch (error) {
    const { code, message } = /** @type {NodeJS.ErrnoException} */ (error);
    publish({ error: { code, message } });
  }
}

/**
 * @param {KeeperRequest} request
 * @param {(change: Partial<KeeperStatus>) => void} publish
 */
async function run({ directory, mark, program, args, env, cwd, segmentBytes }, publish) {
  const pipes = openPipes(directory, mark);
  const drained = pipes.map(({ stream, reader }) => keepOutput(reader, join(directory, stream), segmentBytes));
  let child;
  try {
    child = spawn(program, args, { env, cwd, detached: true, stdio: ['ignore', ...pipes.map(({ writer }) => writer)] });
  } finally {
    for (const { writer } of pipes) fs.closeSync(writer);
  }
  if (child.pid !== undefined) publish({ root: identify(child.pid), startedAtMs: Date.now() });

  const [code, signal] = await once(child, 'exit');
  publish({ exit: { code, signal, atMs: Date.now() } });
  await Promise.all(drained);
  publish({ drained: true });
}

/**
 * Named pipes, because Node's own are sockets, on which a script's `> /dev/stderr` fails.
 * @param {string} directory
 * @param {string} mark
 */
function openPipes(directory, mark) {
  const pipes = ['stdout', 'stderr'].map((stream) => ({ stream, path: join(directory, `pipe-${mark}-${stream}`) }));
  try {
    execFileSync(
      'mkfifo',
      pipes.map(({ path }) => path),
    );
  } catch (cause) {
    throw new Error(`mkfifo could not make its output pipes (${String(cause)})`, { cause });
  }
  return pipes.map(({ stream, path }) => {
    const reader = fs.openSync(path, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
    const writer = fs.openSync(path, fs.constants.O_WRONLY);
    fs.unlinkSync(path);
    return { stream, reader, writer };
  });
}

/**
 * Copies a pipe into files named `PREFIX.OFFSET`, of which the last two are kept.
 * @param {number} fd
 * @param {string} prefix
 * @param {number} segmentBytes
 */
function keepOutput(fd, prefix, segmentBytes) {
  /** @type {string[]} */
  const segments = [];
  let offset = 0;
  let segmentEnd = 0;
  const pipe = new Socket({ fd, writable: false });
  pipe.on('data', (chunk) => {
    try {
      if (offset >= segmentEnd) {
        segments.push(`${prefix}.${offset}`);
        segmentEnd = offset + segmentBytes;
        for (const old of segments.splice(0, segments.length - 2)) fs.rmSync(old, { force: true });
      }
      fs.appendFileSync(segments.at(-1) ?? prefix, chunk);
    } catch {
      // On a full disk the output has a gap, and the run goes on.
      segmentEnd = 0;
    }
    offset += chunk.length;
  });
  return once(pipe, 'close').catch(() => undefined);
}

/**
 * The same pair that `readStat` of `@berth/proc` gives, which this script cannot import.
 * @param {number} pid
 */
function identify(pid) {
  const stat = fs.readFileSync(`/proc/${pid}/stat`, 'latin1');
  return { pid, startTicks: Number(stat.slice(stat.lastIndexOf(')') + 2).split(' ')[19]) };
}
