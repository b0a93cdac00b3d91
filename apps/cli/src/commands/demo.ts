import type { Command } from 'commander';
import type { DemoFlags } from '../actions/demo';
import { parsePort } from '../flags/listen';
import { examples } from '../help';

export function addDemo(program: Command): void {
  program
    .command('demo')
    .summary('watch Berth at work on a simulated fleet')
    .description(
      'Start the real services in a throw-away directory, with eight simulated nodes, and show each kind of ' +
        'decision within a minute. No command is really run, and your own cluster is left alone.',
    )
    .option('--port <number>', 'the port of the API and the dashboard (default: a free one)', parsePort)
    .option('--once', 'stop after the tour, instead of at Ctrl-C')
    .option('--json', "print the tour's decisions as CloudEvents, one a line")
    .addHelpText('after', examples('berth demo'))
    .action(async (flags: DemoFlags) => {
      const { demo } = await import('../actions/demo');
      await demo(flags);
    });
}
