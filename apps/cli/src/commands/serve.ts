import { Argument, type Command } from 'commander';
import { examples } from '../help';
import { parts, type Part } from '../hosting/parts';
import { parsePort } from '../hosting/port-option';

export function addServe(program: Command): void {
  program
    .command('serve')
    .summary('run one part of Berth')
    .description(
      'Run one part of Berth on the servers that BERTH_DATABASE_URL and BERTH_NATS_URL name. ' +
        'The API makes BERTH_TOKEN, if it is set, the token of the operator "admin".',
    )
    .addArgument(new Argument('<part>', 'the part to run').choices(parts))
    .option('--port <number>', 'the port of the API; 0 picks a free one (default: 7070)', parsePort)
    .addHelpText('after', examples('berth serve placement', 'berth serve api --port 8080'))
    .action(async (part: Part, { port }: { port?: number }) => {
      const { serve } = await import('../hosting/serve');
      await serve(part, port);
    });
}
