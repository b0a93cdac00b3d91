import { Option, type Command } from 'commander';
import type { LogsOptions } from '../actions/logs';
import { forEachId } from '../each-id';
import { joinRepeats } from '../flags/repeated';
import { examples } from '../help';

export function addLogs(program: Command): void {
  const command = program
    .command('logs')
    .summary('show the output of a run, a job or a service')
    .description(
      'Fetch standard output and standard error from the nodes, each to the same stream here. ' +
        'Where there are several tasks or replicas, each line says whose it is.',
    )
    .argument('<work...>', "a run's id, a job's id, number or name, or a service's name")
    .option('-f, --follow', 'keep showing output until the run or the job ends, or the service is deleted')
    .option('--index, --indexes <indexes>', 'only these tasks or replicas, such as 7 or 1-3,7', joinRepeats)
    .addOption(new Option('--failed', 'only the tasks that failed').conflicts('follow'))
    .option('-n, --tail <lines>', 'only the last lines of each run')
    .option('--since <time>', 'only from this time on: 2026-01-31T12:00:00Z, or 10m for ten minutes ago')
    .option('-t, --timestamps', 'begin each line with the time at which it was written')
    .addHelpText(
      'after',
      examples(
        'berth logs web-3f9a61c2-17 --follow',
        'berth logs web --tail 20 --timestamps --follow',
        'berth logs sweep --failed',
      ),
    )
    .action(async (ids: string[], options: LogsOptions) => {
      if (options.follow && ids.length > 1) command.error('error: --follow takes one run, job or service');
      const { checkLogsOptions, logs } = await import('../actions/logs');
      const checked = checkLogsOptions(options);
      await forEachId(ids, (id) => logs(id, checked));
    });
}
