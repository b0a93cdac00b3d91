import type { Command } from 'commander';
import { examples } from '../help';
import { addModelOptions } from '../stragglers/model-options';

export function addTrain(program: Command): void {
  const command = program
    .command('train')
    .summary('train a network for the learned redundancy policy')
    .description(
      'Teach a small Q-network, in the simulator, how many extras a job should start with. It is saved as it goes.',
    )
    .option('--out <file>', 'where to save it (default: the file being resumed, or network.json)')
    .option('--resume <file>', 'go on from a saved file, with the settings that it holds')
    .option('--episodes <number>', 'how many more episodes of 1,000 jobs (default: 200)')
    .option('--load <load>', 'the share of slots that jobs would fill with no extras (default: 0.5)')
    .option('--state <number>', 'which figures the network is told, from 1 to 6 (default: 2)')
    .option('--seed <number>', 'the same seed gives the same network (default: 1)')
    .option('--document <file>', 'also write a policy document for berth apply, which puts the network to live use')
    .option('--json', 'print the result as JSON');
  addModelOptions(command)
    .addHelpText(
      'after',
      examples('berth train --load 0.7 --out busy.json', 'berth train --resume busy.json --episodes 100'),
    )
    .action(async (options: object) => {
      const { train } = await import('../stragglers/train');
      await train(options);
    });
}
