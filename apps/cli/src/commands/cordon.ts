import type { Command } from 'commander';
import { examples } from '../help';

export function addCordon(program: Command): void {
  program
    .command('cordon')
    .summary('give a node no new work')
    .description('Give a node no new work, until it is uncordoned. What runs there stays.')
    .argument('<node>', 'the id of the node')
    .option('--json', 'print the answer as JSON')
    .addHelpText('after', examples('berth cordon n2'))
    .action(async (node: string, options: { json?: boolean }) => {
      const { cordon } = await import('../actions/maintenance');
      await cordon(node, options);
    });
}
