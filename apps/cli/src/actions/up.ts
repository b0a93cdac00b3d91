import { count } from '@berth/contracts';
import { dataDirectory } from '@berth/files';
import { LocalCluster } from '@berth/hosting/cluster';
import { stopRequested } from '@berth/hosting/process';
import { externalServers, getServerPrograms, readClusterFile, READY_MESSAGE, type ListenFlags } from '@berth/launcher';
import { thisProgramAsHost } from '../cluster-host';
import { say } from '../display/terminal';
import { terminalDialogue } from '../display/terminal-dialogue';

export interface UpOptions extends ListenFlags {
  port?: number;
  agent: boolean;
}

export async function up(options: UpOptions): Promise<void> {
  const directory = dataDirectory();
  // A directory from a later release is refused here, before anything in it is touched.
  readClusterFile(directory);
  const external = externalServers();
  const programs = await getServerPrograms(directory, external, terminalDialogue(false));

  const cluster = new LocalCluster({ ...options, directory, programs, external }, thisProgramAsHost());
  await cluster.claim();
  const stop = stopRequested();
  // Once the terminal has hung up, a failed write must not cut the stop short.
  process.stderr.removeAllListeners('error').on('error', () => undefined);
  try {
    const started = await Promise.race([cluster.start(), stop]);
    if (started) {
      const node = started.node ? `with this machine as node ${started.node}` : 'with no agent';
      say(`Berth is up at ${started.api}, ${node}.`);
      say(`Its data and logs are in ${directory}. Ctrl-C stops it.`);
      for (const part of started.broken)
        say(`But ${part} is not working. See "When a decider throws" in docs/faults.md.`);
      if (options.insecure) say('There is no TLS: whoever can watch the network can read every credential.');
      if (process.connected) process.send?.(READY_MESSAGE);
    }
    await stop;
    say('Stopping.');
    const runs = await cluster.countLocalRuns();
    if (runs) say(`This leaves ${count(runs, 'run')} going on this machine, for the next \`berth up\` to adopt.`);
  } finally {
    await cluster.stop();
  }
}
