import type { Command } from 'commander';
import type { EventsOptions } from '../actions/events';
import { joinRepeats } from '../flags/repeated';
import { examples } from '../help';

export function addEventFilters(command: Command): Command {
  return command
    .option('--from <position>', 'begin at this position')
    .option('--since <time>', 'only from this time on: 2026-01-31T12:00:00Z, or 10m for ten minutes ago')
    .option('--until <time>', 'only up to this time')
    .option('--type <types>', 'only these types, separated by commas, such as run.assigned', joinRepeats)
    .option('--node <node>', 'only events about this node')
    .option('--workload <name>', 'only events about this service or job name, or the job of this id')
    .option('--decisions', 'only what the services decided');
}

export function addEvents(program: Command): void {
  addEventFilters(program.command('events'))
    .summary('show the event log')
    .description('Show the event log in order: all of it, unless it is filtered.')
    .option('-f, --follow', 'keep showing events as they happen')
    .option('--json', 'print one CloudEvent on each line')
    .addHelpText('after', examples('berth events --decisions --follow', 'berth events --node n2 --since 1h --json'))
    .action(async (options: EventsOptions) => {
      const { events } = await import('../actions/events');
      await events(options);
    });
}
