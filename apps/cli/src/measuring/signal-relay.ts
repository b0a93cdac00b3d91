import type { ChildProcess } from 'node:child_process';
import { readStat } from '@berth/proc';
import { Witness } from './witness';

const STOP_SIGNALS: NodeJS.Signals[] = ['SIGHUP', 'SIGINT', 'SIGQUIT', 'SIGTERM'];
const RELAYED_SIGNALS: NodeJS.Signals[] = [...STOP_SIGNALS, 'SIGUSR1', 'SIGUSR2', 'SIGALRM'];

/**
 * Sees that a command gets each signal once. A terminal, and many a CI, signals the whole process group, and a second
 * Ctrl-C tells many programs to skip their cleaning up. Node cannot tell who else got a signal, so an idle process in
 * the group bears witness.
 */
export class SignalRelay {
  command?: ChildProcess;
  private firstStop?: NodeJS.Signals;

  private constructor(private readonly witness: Witness) {
    for (const signal of RELAYED_SIGNALS) process.on(signal, () => void this.relay(signal));
  }

  static async start(): Promise<SignalRelay> {
    return new SignalRelay(await Witness.start(RELAYED_SIGNALS));
  }

  /** The first signal that asked the command to stop. The command's death may be heard of before the signal is. */
  async stoppedBy(): Promise<NodeJS.Signals | undefined> {
    await this.witness.caughtUp();
    return this.firstStop;
  }

  private async relay(signal: NodeJS.Signals): Promise<void> {
    if (STOP_SIGNALS.includes(signal)) this.firstStop ??= signal;
    const toGroup = await this.witness.got(signal);
    const pid = this.command?.pid;
    if (pid === undefined || (toGroup && readStat(pid)?.group === readStat(process.pid)?.group)) return;
    this.command?.kill(signal);
  }
}
