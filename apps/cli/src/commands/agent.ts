import type { Command } from 'commander';
import type { AgentFlags } from '../actions/agent';
import { parseHost, parsePort } from '../flags/listen';
import { joinRepeats } from '../flags/repeated';
import { examples } from '../help';

export function addAgent(program: Command): void {
  program
    .command('agent')
    .summary('run work on this machine, as a node')
    .description('Run a node from its join file. Its runs go on when the agent stops, and the next agent adopts them.')
    .requiredOption('--join <file>', 'the file that `berth token node` made')
    .option('--state-dir <directory>', 'where runs and their output are kept (default: agents/NODE in BERTH_DATA)')
    .option('--label <key=value>', 'a label of this node; repeat it, or use commas', joinRepeats)
    .option('--advertise <address>', 'where proxies and other runs reach its runs (default: the host name)', parseHost)
    .option('--api <url>', 'where runs with a token reach the API, as behind a proxy (default: where the API says)')
    .option('--cpu <quantity>', 'the CPUs to offer (default: all)')
    .option('--memory <quantity>', 'the memory to offer (default: all but a tenth, or 2Gi if that is less)')
    .option('--runtimes <list>', 'which of process, container and wasm to offer (default: all that work)', joinRepeats)
    .option('--grace <duration>', 'how long a run has between SIGTERM and SIGKILL (default: 10s)')
    .option('--cgroup <directory>', 'a delegated cgroup v2 group, beneath which the kernel enforces each run’s limits')
    .option('--run-disk <quantity>', 'the most that a run may keep in its work folder (default: no limit)')
    .option('--protect-disk', 'kill a run that fills the disk of the state directory, as under `berth up`')
    .option('--run-as-owner', 'as root: give each run its owner’s Unix user, and take no work that has none')
    .option('--port <number>', 'a port of loopback on which to answer /metrics, /healthz and /readyz', parsePort)
    .addHelpText(
      'after',
      examples('berth agent --join n2.json', 'berth agent --join n2.json --label disk=ssd --cpu 6 --memory 24Gi'),
    )
    .action(async (flags: AgentFlags) => (await import('../actions/agent')).runAgent(flags));
}
