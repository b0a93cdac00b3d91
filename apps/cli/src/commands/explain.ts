import type { Command } from 'commander';
import type { ExplainOptions } from '../actions/explain';
import { examples } from '../help';

export function addExplain(program: Command): void {
  program
    .command('explain')
    .summary('say why a run went where it did, why work waits, or how a node got its score')
    .description(
      'Say why a run went to its node, as things stood when that was decided, or why a workload waits. ' +
        'For a node, show the parts of its reputation and the runs behind them.',
    )
    .argument('[subject]', 'a run, a job, a service or a node')
    .option('--node <node>', 'say what became of this one node, and why')
    .option('--at <position>', 'explain a workload as it stood at this position of the log')
    .option('--json', 'print the answer as JSON')
    .addHelpText('after', examples('berth explain web', 'berth explain web-3f9a61c2-17 --node n2', 'berth explain n2'))
    .action(async (subject: string | undefined, options: ExplainOptions) => {
      const { explain } = await import('../actions/explain');
      await explain(subject, options);
    });
}
