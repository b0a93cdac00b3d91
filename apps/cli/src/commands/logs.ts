import type { Command } from 'commander';
import { examples } from '../help';

export function addLogs(program: Command): void {
  program
    .command('logs')
    .summary("show a run's output")
    .description("Fetch a run's standard output and standard error from its node, each to the same stream here.")
    .argument('<run>', 'the id of a run, or of a job or service that has one run')
    .option('-f, --follow', 'keep showing output until the run ends')
    .addHelpText('after', examples('berth logs web-3f9a61c2-17 --follow'))
    .action(async (id: string, options: { follow?: boolean }) => {
      const { logs } = await import('../actions/logs');
      await logs(id, options);
    });
}
