import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';

/** Some supervisors signal each process in turn, and not the group at once. */
const SIGNALLED_WITHIN_MS = 200;
/** A signal that nobody has asked about by then went to the shell alone. */
const REMEMBERED_FOR_MS = 5000;
/** A shell that takes longer to answer has been stopped, and must not hold up the command or its report. */
const ANSWERS_WITHIN_MS = 5000;

/** Prints the name of each signal, and an empty line for each line read. A signal fails `read` as the end of input does. */
function scriptFor(signals: NodeJS.Signals[]): string {
  const traps = signals.map((signal) => `trap 'interrupted=1; echo ${signal}' ${signal.slice('SIG'.length)}`);
  const loop = 'while interrupted=; do if read -r line; then echo; elif [ -z "$interrupted" ]; then exit; fi; done';
  return [...traps, loop].join('\n');
}

/**
 * Tells whether a signal was sent to this whole process group or to this process alone, which Node cannot see. It keeps
 * an idle shell in the group: a signal that the shell gets too was the group's. The shell ends when this process does.
 */
export class GroupListener {
  private readonly unclaimed = new Set<{ signal: string }>();
  private readonly awaitingEcho: (() => void)[] = [];
  private readonly gone: Promise<unknown>;

  private constructor(private readonly shell: ChildProcessWithoutNullStreams) {
    this.gone = new Promise((resolve) => shell.on('error', resolve).on('close', resolve));
    shell.stdin.on('error', () => undefined);
    createInterface(shell.stdout).on('line', (line) => (line ? this.note(line) : this.awaitingEcho.shift()?.()));
  }

  static async start(signals: NodeJS.Signals[]): Promise<GroupListener> {
    const listener = new GroupListener(spawn('/bin/sh', ['-c', scriptFor(signals)], { env: {} }));
    await listener.caughtUp();
    return listener;
  }

  /** Whether the group was sent this signal just now. Each delivery counts for one call only. */
  async got(signal: NodeJS.Signals): Promise<boolean> {
    await sleep(SIGNALLED_WITHIN_MS);
    await this.caughtUp();
    const delivery = [...this.unclaimed].find((seen) => seen.signal === signal);
    return delivery !== undefined && this.unclaimed.delete(delivery);
  }

  /** Waits until the shell has told of every signal so far. It does so before it echoes a line, however busy the machine. */
  async caughtUp(): Promise<void> {
    const echo = new Promise<void>((resolve) => this.awaitingEcho.push(resolve));
    this.shell.stdin.write('\n');
    await Promise.race([echo, this.gone, sleep(ANSWERS_WITHIN_MS, undefined, { ref: false })]);
  }

  private note(signal: string): void {
    const delivery = { signal };
    this.unclaimed.add(delivery);
    setTimeout(() => this.unclaimed.delete(delivery), REMEMBERED_FOR_MS).unref();
  }
}
