import type { Command } from 'commander';
import type { DoctorFlags } from '../actions/doctor';
import { joinRepeats } from '../flags/repeated';
import { examples } from '../help';

export function addDoctor(program: Command): void {
  program
    .command('doctor')
    .summary('check a cluster or a node, and say what to do')
    .description(
      'Check the servers, versions, clocks, disks and credentials of the cluster that BERTH_DATA, BERTH_API, ' +
        'BERTH_DATABASE_URL and BERTH_NATS_URL lead to, or with --join check this machine as a node. ' +
        'It changes nothing, and exits 1 if it finds a failure.',
    )
    .option('--join <file>', 'check this machine as the node of this join file')
    .option('--state-dir <directory>', 'as for `berth agent` (default: that of the agent that runs)')
    .option('--cgroup <directory>', 'likewise')
    .option('--runtimes <list>', 'likewise', joinRepeats)
    .option('--json', 'print the findings as JSON')
    .addHelpText('after', examples('berth doctor', 'berth doctor --join n2.json'))
    .action(async (flags: DoctorFlags) => (await import('../actions/doctor')).doctor(flags));
}
