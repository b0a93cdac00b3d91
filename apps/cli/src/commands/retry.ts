import type { Command } from 'commander';
import type { RetryOptions } from '../actions/retry';
import { forEachId } from '../each-id';
import { joinRepeats } from '../flags/repeated';
import { examples } from '../help';

export function addRetry(program: Command): void {
  program
    .command('retry')
    .summary("run a job's failed tasks again")
    .description(
      "Run a job's failed tasks again as a new job, under their own indexes, and print its id. " +
        'It has the same name, so the name now stands for it.',
    )
    .argument('<job...>', "a job's id, number or name")
    .option('--index, --indexes <indexes>', 'these tasks instead, such as 7 or 1-3,7', joinRepeats)
    .option('--json', 'print the answer as JSON')
    .addHelpText('after', examples('berth retry sweep', 'berth wait $(berth retry 412 --index 7,81)'))
    .action(async (jobs: string[], options: RetryOptions) => {
      const { retry } = await import('../actions/retry');
      await forEachId(jobs, (job) => retry(job, options));
    });
}
