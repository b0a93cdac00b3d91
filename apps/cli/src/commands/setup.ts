import { dataDirectory } from '@berth/files';
import type { Command } from 'commander';
import { examples } from '../help';

export function addSetup(program: Command): void {
  program
    .command('setup')
    .summary('get PostgreSQL and nats-server, if they are missing')
    .description(
      'Find PostgreSQL and nats-server, and get what is missing from Debian or conda-forge. ' +
        "A command that changes anything outside Berth's cache is shown first, and needs your yes.",
    )
    .option('-y, --yes', 'agree to those commands')
    .addHelpText('after', examples('berth setup --yes'))
    .action(async ({ yes = false }: { yes?: boolean }) => {
      const { externalServers, getServerPrograms } = await import('@berth/launcher');
      const { terminalDialogue } = await import('../display/terminal-dialogue');
      const { postgres, nats } = await getServerPrograms(dataDirectory(), externalServers(), terminalDialogue(yes));
      console.log(`PostgreSQL   ${postgres ?? 'the one in BERTH_DATABASE_URL'}`);
      console.log(`nats-server  ${nats ?? 'the one in BERTH_NATS_URL'}`);
    });
}
