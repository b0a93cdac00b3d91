import { InputError } from '@berth/contracts';
import { Option, type Command } from 'commander';
import type { Variables } from '../flags/check';
import { examples } from '../help';

/** `--profile $UNSET --memory 8Gi` would otherwise run "8Gi", and blame the node for its failure. */
function refuseSwallowedFlags(self: Command): void {
  const flags: unknown[] = self.options.map(({ long }) => long);
  const starved = self.options.find((option) => flags.includes(self.getOptionValue(option.attributeName())));
  if (!starved) return;
  throw new InputError({
    where: { key: starved.long },
    problem: 'has no value before the next flag.',
    hint: 'Put a variable that may be empty in quotes.',
  });
}

function variablesOf(self: Command): Variables {
  const taken = self.options.filter((option) => self.getOptionValueSource(option.attributeName()) === 'env');
  return Object.fromEntries(taken.map((option) => [option.attributeName(), option.envVar]));
}

export function addMeasure(program: Command): void {
  program
    .command('measure')
    .summary('run a command here, and report how it went')
    .description(
      'Run a command here, inside any CI or scheduler, and report its result, peak memory and CPU. Its input, output, ' +
        'signals and exit code pass through. If Berth cannot be reached, there is only a warning, and the report goes ' +
        'with the next.',
    )
    .usage('--workload <name> [options] -- <command...>')
    .argument('<command...>', 'the program and its arguments; no shell reads them')
    .requiredOption('--workload <name>', 'the name of the work; give the same work the same one')
    .option('--family <name>', 'what Berth learns under (default: the workload, without dates, ids and long numbers)')
    .option('--profile <name>', 'the profile whose advice this run counts towards')
    .option('--memory <quantity>', 'the memory cap that it runs under, such as 8Gi; reported, not enforced')
    .option('--cpu <quantity>', 'the CPUs that it has, such as 2 or 500m; reported, not enforced')
    .addOption(new Option('--node <id>', "the machine's id (default: made from the host name)").env('BERTH_NODE'))
    .option('--branch <name>', "the branch (default: from the CI's variables)")
    .option('--group-id <id>', "the workflow run or pipeline (default: from the CI's variables)")
    .option('--run-id <id>', 'an id that no other run on this node has (default: the group and a random part)')
    .option('--input-bytes <quantity>', 'the size of its input, such as 3Gi, for a tight profile to learn from')
    .option('--input-key <text>', 'a name for its input, for the same purpose')
    .addOption(
      new Option('--report-within <duration>', 'how long to wait for Berth after the command (default: 3s)').env(
        'BERTH_REPORT_WITHIN',
      ),
    )
    .addOption(
      new Option('--keep-in <dir>', 'where reports wait while Berth is away (default: in the data directory)').env(
        'BERTH_KEEP_IN',
      ),
    )
    .passThroughOptions()
    .addHelpText('after', examples('berth measure --workload unit-tests --profile ci -- make test'))
    .action(async (command: string[], flags: object, self: Command) => {
      refuseSwallowedFlags(self);
      const { measure } = await import('../actions/measure');
      await measure(command, flags, variablesOf(self));
    });
}
