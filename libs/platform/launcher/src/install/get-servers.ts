import { InputError, messageOf } from '@berth/contracts';
import type { Account } from '../servers/postgres-account';
import { findNats, findPostgres, OLDEST_POSTGRES } from './find-programs';
import { fromCondaForge, installedFromDebian, unpackedFromDebian, type Source } from './sources';

/** How the launcher talks to whoever runs it while it gets a server. */
export interface Dialogue {
  say(text: string): void;
  /** Whether to run the commands that were just shown. */
  confirm(): Promise<boolean>;
}

export interface WantedServer {
  title: string;
  find(): string | undefined;
  /** In order of preference, with `undefined` for those that this machine cannot use. */
  sources(): (Source | undefined)[];
  /** The variable that names a server to use instead. */
  variable: string;
}

export const natsServer: WantedServer = {
  title: 'nats-server',
  find: findNats,
  sources: () => [unpackedFromDebian('nats-server', 'usr/sbin'), fromCondaForge('nats-server')],
  variable: 'BERTH_NATS_URL',
};

export function postgresServer(account: Account | undefined, version?: number): WantedServer {
  return {
    title: version ? `PostgreSQL ${version}` : `PostgreSQL (${OLDEST_POSTGRES} or later)`,
    find: () => findPostgres(version, account),
    sources: () => [
      fromCondaForge('postgresql', version),
      installedFromDebian(version ? `postgresql-${version}` : 'postgresql'),
    ],
    variable: 'BERTH_DATABASE_URL',
  };
}

/** The path of the server's program, which is installed first if it is missing. */
export async function getServer(server: WantedServer, dialogue: Dialogue): Promise<string> {
  const present = server.find();
  if (present) return present;
  const instead = `set ${server.variable} to a server that you already have`;
  for (const source of server.sources()) {
    if (!source) continue;
    if (source.systemCommands) {
      const commands = source.systemCommands.map((command) => command.join(' '));
      dialogue.say([`${server.title} is missing. These commands install it:`, ...commands].join('\n  '));
      if (!(await dialogue.confirm())) {
        throw new InputError({
          problem: `${server.title} was not installed, since that needs your yes.`,
          hint: `Run \`berth setup --yes\`, or ${instead}.`,
        });
      }
    }
    dialogue.say(`Getting ${server.title} ${source.description}.`);
    await source.install().catch((error: unknown) => dialogue.say(messageOf(error)));
    const installed = server.find();
    if (installed) return installed;
  }
  throw new InputError({
    problem: `${server.title} is missing, and Berth could not get it with apt-get or micromamba.`,
    hint: `Install it with this machine's package manager, or ${instead}.`,
  });
}
