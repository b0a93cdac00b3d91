import type { Command } from 'commander';
import { examples } from '../help';
import { parsePort } from '../hosting/port-option';
import type { UpOptions } from '../hosting/up';

export function addUp(program: Command): void {
  program
    .command('up')
    .summary('start all of Berth on this machine')
    .description(
      'Start PostgreSQL, NATS, the services, the API and an agent, and keep them running until Ctrl-C. ' +
        'Everything is kept in the directory that BERTH_DATA names.',
    )
    .option('--port <number>', 'the port of the API; 0 picks a free one (default: the last one, or 7070)', parsePort)
    .option('--no-agent', 'run no work on this machine')
    .addHelpText('after', examples('berth up', 'BERTH_DATA=./trial berth up --port 0'))
    .action(async (options: UpOptions) => {
      const { up } = await import('../hosting/up');
      await up(options);
    });
}
