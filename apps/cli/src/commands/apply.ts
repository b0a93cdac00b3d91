import type { Command } from 'commander';
import type { ApplyOptions } from '../actions/apply';
import { collectRepeats } from '../flags/repeated';
import { examples } from '../help';

export function addApply(program: Command): void {
  program
    .command('apply')
    .summary('submit services, jobs, schedules, profiles, teams and policy from a file')
    .description('Apply the documents of a YAML or JSON file: all of them, or none.')
    .requiredOption(
      '-f, --file <file>',
      'the file, or - for standard input; repeat it to apply several files as one',
      collectRepeats,
    )
    .option('--dry-run', 'apply nothing, and show what would start, stop, move or wait')
    .option('--wait', 'show progress until the services run and the jobs end; exit 1 if a roll halts or a job fails')
    .option('--timeout <duration>', 'with --wait: give up after this long, and exit 124')
    .option('--json', 'print the answer as JSON')
    .addHelpText(
      'after',
      examples('berth apply -f web.yaml', 'berth apply -f web.yaml --dry-run', './make-jobs | berth apply -f -'),
    )
    .action(async (options: ApplyOptions) => {
      const { apply } = await import('../actions/apply');
      process.exitCode = await apply(options);
    });
}
