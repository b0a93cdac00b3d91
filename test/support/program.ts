import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

export const builtProgram = fileURLToPath(new URL('../../dist/berth.cjs', import.meta.url));
/** For an API that a test starts from its source. */
export const threadProgram = new URL('../../dist/chunks/past-thread.js', import.meta.url);

export interface Finished {
  /** `null` if a signal ended it. */
  code: number | null;
  stdout: string;
  stderr: string;
}

export interface RunOptions {
  env?: NodeJS.ProcessEnv;
  cwd?: string;
  input?: string;
  /** Another installation of `berth` than the one in dist/. */
  program?: string;
  /** A command that runs it, such as `ip netns exec NAME`. */
  under?: string[];
}

export interface Running {
  pid: number;
  /** What it has printed so far. */
  output: Omit<Finished, 'code'>;
  finished: Promise<Finished>;
  isRunning(): boolean;
  stop(signal?: NodeJS.Signals): Promise<Finished>;
}

/**
 * The variables of whoever runs the tests, less those that name their own Berth. The tests' servers need no more
 * certificates either, and reading a machine's would add 70 ms to each start of Node.
 */
export function inheritedEnv(): NodeJS.ProcessEnv {
  const isKept = (name: string) => name === 'BERTH_CACHE' || !/^(?:BERTH_|NODE_EXTRA_CA_CERTS$)/.test(name);
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => isKept(name)));
}

/** Starts the built program. */
export function spawnBerth(args: string[], options: RunOptions = {}): Running {
  const { env, cwd, input, program = builtProgram, under = [] } = options;
  const [command, ...rest] = [...under, process.execPath, program, ...args];
  const child = spawn(command, rest, { cwd, env: { ...inheritedEnv(), ...env } });
  child.stdin.on('error', () => undefined).end(input);
  const output = { stdout: '', stderr: '' };
  child.stdout.setEncoding('utf8').on('data', (text) => (output.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (output.stderr += text));
  const finished = once(child, 'close').then(([code]) => ({ code, ...output }));
  return {
    pid: child.pid!,
    output,
    finished,
    isRunning: () => child.exitCode === null && child.signalCode === null,
    stop(signal = 'SIGTERM') {
      child.kill(signal);
      return finished;
    },
  };
}

/** Polls until `look` gives something truthy. Unlike `expect.poll`, it also works in hooks and benchmarks. */
export async function until<T>(what: string, look: () => T | Promise<T>, timeoutMs = 90_000): Promise<NonNullable<T>> {
  for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; await sleep(50)) {
    const found = await look();
    if (found) return found;
  }
  throw new Error(`Gave up waiting for ${what}.`);
}
