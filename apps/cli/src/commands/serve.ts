import { parts, type Part } from '@berth/hosting/parts';
import { Argument, type Command } from 'commander';
import type { ServeFlags } from '../actions/serve';
import { addListenOptions, parsePort } from '../flags/listen';
import { examples } from '../help';

export function addServe(program: Command): void {
  const command = program
    .command('serve')
    .summary('run one part of Berth')
    .description(
      'Run one part of Berth on the servers that BERTH_DATABASE_URL and BERTH_NATS_URL name. ' +
        'A second instance of a service is its standby. ' +
        'The API makes BERTH_TOKEN, if it is set, the token of the operator "admin". ' +
        'The API and placement need the same BERTH_ATTACHMENT_KEY for scripts, files and secrets. ' +
        'With --port, a service answers /metrics, /healthz and /readyz, in plain HTTP and to anyone.',
    )
    .addArgument(new Argument('<part>', 'the part to run').choices(parts))
    .option('--port <number>', '0 picks a free one (default: 7070 for the API, and none for a service)', parsePort);
  addListenOptions(command);
  command
    .addHelpText('after', examples('berth serve placement --port 7071', 'berth serve api --listen 0.0.0.0'))
    .action(async (part: Part, flags: ServeFlags) => {
      const { serve } = await import('../actions/serve');
      await serve(part, flags);
    });
}
