// @ts-check
/*
 * The parent of every run that one agent starts, or of its reaper. Only a parent learns an exit code, and a pipe needs a
 * reader, so this process outlives its agent until the last of those runs has ended. It decides nothing, and puts
 * what it sees in files, which a later agent can read. Node runs it as it is, so it is JavaScript and imports no package.
 */
import { spawn } from 'node:child_process';
import fs from 'node:fs';
import { Socket } from 'node:net';
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import { openCopy } from './copy-output.mjs';
import { earlierOutput, keepOutput } from './keep-output.mjs';
import { identify, runApart } from './launch.mjs';
import { RunDirectory } from './run-directory.mjs';
import { IdleWorkers } from './workers.mjs';

/** @import { Invocation } from '../runs/invocation' */
/** @import { KeeperMessage, KeeperRequest, UndoRequest } from '../runs/keeper' */
/** @import { KeeperStatus } from '../runs/keeper-status' */

/** News of a start or an exit waits so long for the end of the output, so that a short task takes one message. */
const NEWS_WAITS_MS = 20;

const self = identify(process.pid);
const idle = new IdleWorkers();

/**
 * By a run's mark, what lets it go on while the agent holds it. With the agent gone, nobody else would.
 * @type {Map<string, Invocation>}
 */
const undos = new Map();
process.on('disconnect', () => {
  idle.close();
  for (const { program, args, env, cwd } of undos.values()) {
    spawn(program, args, { env, cwd, stdio: 'ignore' }).on('error', () => undefined);
  }
});

// One start in each pass of the event loop, so that a burst does not hold up the output and the ends of other runs.
let lastStart = Promise.resolve();
process.on('message', (message) => {
  const request = /** @type {KeeperRequest | UndoRequest} */ (message);
  if ('program' in request) lastStart = lastStart.then(() => setImmediate()).then(() => void keep(request));
  else if (request.undo) undos.set(request.mark, request.undo);
  else undos.delete(request.mark);
});

/** @param {KeeperRequest} request */
async function keep(request) {
  const { mark } = request;
  /** @type {KeeperStatus} */
  const status = { version: 1, keeper: self };
  const directory = takeOn(request, status);
  if (!directory) return;
  let saved = true;
  /** @type {NodeJS.Timeout | undefined} */
  let timer;
  const tellNow = () => {
    clearTimeout(timer);
    timer = undefined;
    tell({ mark, status, saved });
  };

  /** @param {Partial<KeeperStatus>} change */
  const publish = (change) => {
    saved = directory.save(Object.assign(status, change));
    // While no agent runs, the directory may already have been copied to its new place.
    if (!saved || !process.connected) directory.saveSpare(status);
    if (status.drained ?? status.error) tellNow();
    else timer ??= setTimeout(tellNow, NEWS_WAITS_MS);
  };

  try {
    await run(request, directory, publish);
  } catch (error) {
    const { code, message } = /** @type {NodeJS.ErrnoException} */ (error);
    publish({ error: { code, message } });
  }
  // With no agent to do it, a run that has filled the disk would keep `berth up`, and so any agent, from starting.
  const isShort = () => !process.connected && directory.freeBytes() < request.minFreeBytes;
  if (isShort() || (!process.connected && !saved)) await directory.remove(request.scratch);
  if (isShort()) await directory.remove(request.ballast);
  // A full disk may have room later. A directory that is gone has no reader left.
  while (!saved && fs.existsSync(directory.file('run.json'))) {
    await sleep(1000);
    saved = directory.save(status);
  }
  directory.close();
}

/**
 * Undefined if another keeper has the run, or this one cannot put on record that it has.
 * @param {KeeperRequest} request
 * @param {KeeperStatus} status
 */
function takeOn(request, status) {
  let directory;
  try {
    directory = new RunDirectory(request);
    directory.claim(status);
    return directory;
  } catch (error) {
    if (!fs.existsSync(directory?.file('status.json') ?? '')) {
      const { code } = /** @type {NodeJS.ErrnoException} */ (error);
      const message = `its keeper cannot write to the state directory (${code})`;
      tell({ mark: request.mark, status: { ...status, error: { message } }, saved: false });
    }
    directory?.close();
    return undefined;
  }
}

/**
 * @param {KeeperRequest} request
 * @param {RunDirectory} directory
 * @param {(change: Partial<KeeperStatus>) => void} publish
 */
async function run({ program, args, env, cwd, reaper, segmentBytes, copies = [], stdin, again }, directory, publish) {
  const streams = copies[0]?.joined ? ['stdout'] : ['stdout', 'stderr'];
  /** @type {Awaited<ReturnType<typeof openCopy>>[]} */
  const files = [];
  /** @type {Promise<void>[]} */
  let drains = [];

  /**
   * @param {string} stream
   * @param {number | undefined} reader
   */
  const drain = async (stream, reader) => {
    const pipe = new Socket({ fd: reader, writable: false });
    const earlier = again ? earlierOutput(directory, stream) : undefined;
    const kept = keepOutput(pipe, directory, stream, segmentBytes, earlier);
    const copyFault = await files.find((file) => file.stream === stream)?.fill(pipe);
    if (copyFault) publish({ copyFault });
    await kept;
  };

  try {
    for (const copy of copies) files.push(await openCopy(copy, idle));
    const openPipes = () => directory.openPipes(streams);
    const launch = { program, args, env, cwd, reaper, stdin, pipes: streams.length, openPipes };
    const start = { startedAtMs: Date.now(), startedSteadyMs: steadyNowMs() };
    const end = await runApart(launch, idle, (root, pipes) => {
      publish({ root, pipes: pipes.flatMap(({ name }) => name ?? []), ...start });
      drains = streams.map((stream, at) => drain(stream, pipes[at]?.reader));
      // A fault counts once they are awaited. Until then it would end the keeper, with every other run's output.
      for (const drained of drains) drained.catch(() => undefined);
    });
    publish(end ? { exit: { ...end, atMs: Date.now(), steadyMs: steadyNowMs() } } : { orphaned: true });
  } finally {
    if (drains.length === 0) for (const file of files) file.abandon();
  }
  await Promise.all(drains);
  publish({ drained: true });
}

/** @param {KeeperMessage} message */
function tell(message) {
  if (process.connected) process.send?.(message, () => undefined);
}

/** The same clock as `steadyNowMs` of the agent. */
function steadyNowMs() {
  return Number(process.hrtime.bigint() / 1000n) / 1000;
}
