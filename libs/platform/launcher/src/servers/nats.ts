import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import settings from '@berth/infra/nats.conf?raw';
import type { ServerAccess } from '../cluster-file';
import { listCredentials, permissionsOf, userOf } from '../credentials';
import { LOOPBACK } from '../ports';
import type { ProcessSpec } from '../processes/supervised-process';
import { writePrivateFile } from '../stored-file';

const ADMIN = 'admin';

export function natsUrl({ port, password }: ServerAccess, user = ADMIN): string {
  return `nats://${user}:${password}@${LOOPBACK}:${port}`;
}

/** A running server reads the file again on SIGHUP, and disconnects the users that are gone from it. */
export function writeNatsSettings(directory: string, { port, password }: ServerAccess): void {
  const users = [
    { user: ADMIN, password },
    ...listCredentials(directory).map((credential) => ({
      user: userOf(credential),
      password: credential.password,
      permissions: permissionsOf(credential),
    })),
  ];
  const additions = `listen: "${LOOPBACK}:${port}"\nauthorization: ${JSON.stringify({ users }, null, 2)}\n`;
  writePrivateFile(join(directory, 'nats', 'nats.conf'), `${settings}\n${additions}`);
}

export function prepareNats(directory: string, program: string, access: ServerAccess): ProcessSpec {
  const cwd = join(directory, 'nats');
  mkdirSync(cwd, { recursive: true, mode: 0o700 });
  return {
    name: 'nats',
    command: program,
    args: ['--config', 'nats.conf'],
    options: { cwd, env: { PATH: process.env.PATH } },
    readyLine: /\[INF\] Server is ready/,
    stopSignal: 'SIGINT',
    beforeEachStart: () => writeNatsSettings(directory, access),
  };
}
