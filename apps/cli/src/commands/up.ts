import type { Command } from 'commander';
import type { UpOptions } from '../actions/up';
import { addListenOptions, parsePort } from '../flags/listen';
import { examples } from '../help';

export function addUp(program: Command): void {
  const command = program
    .command('up')
    .summary('start all of Berth on this machine')
    .description(
      'Start PostgreSQL, NATS, the services, the API and an agent, and keep them running until Ctrl-C. ' +
        'Everything is kept in the directory that BERTH_DATA names. ' +
        'With --listen, other machines reach the API and NATS, over TLS.',
    )
    .option('--port <number>', 'the port of the API; 0 picks a free one (default: the last one, or 7070)', parsePort)
    .option('--no-agent', 'run no work on this machine');
  addListenOptions(command);
  command
    .addHelpText('after', examples('berth up', 'BERTH_DATA=./trial berth up --port 0', 'berth up --listen 0.0.0.0'))
    .action(async (options: UpOptions) => {
      const { up } = await import('../actions/up');
      await up(options);
    });
}
