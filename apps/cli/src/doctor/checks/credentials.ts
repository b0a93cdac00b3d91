import { existsSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ApiError } from '@berth/client';
import { count, DAY_MS, formatDuration } from '@berth/contracts';
import { dataDirectory } from '@berth/files';
import { failure, needs, ok, Skipped, some, troublesOr, warning, type Verdict } from '../check';
import type { Cluster } from '../cluster';
import type { Node } from '../node';

const WARN_BEFORE_MS = 14 * DAY_MS;

const SECRET_FILES = [
  'cluster.json',
  'connection.json',
  'join.json',
  'nats-users.conf',
  'nats/nats.conf',
  'tls/authority-key.pem',
  'tls/server-key.pem',
];

function anyoneMayEnter(folder: string): boolean {
  return (statSync(folder).mode & 0o001) !== 0 && (folder === dirname(folder) || anyoneMayEnter(dirname(folder)));
}

/** A file that only a group can read, or that only its folder protects, is one step from being public. */
function judgeModes(files: string[]): Verdict {
  const loose = files.filter((file) => statSync(file).mode & 0o066);
  if (loose.length === 0) return ok(`Only the owner can read ${count(files.length, 'file')} with credentials.`);
  const open = loose.filter((file) => statSync(file).mode & 0o004 && anyoneMayEnter(dirname(realpathSync(file))));
  const chmod = `Run \`chmod 600\` on ${loose.length > 1 ? `those ${loose.length} files` : 'it'}.`;
  if (open.length === 0)
    return warning(`The mode of ${some(loose)} lets others than the owner at a credential.`, chmod);
  return failure(
    `Every user of this machine can read the credentials in ${some([...new Set([...open, ...loose])])}.`,
    `${chmod} If you do not trust them all, replace the credentials too.`,
  );
}

/** `berth token` keeps NATS passwords in the data directory even when the servers are your own. */
export function checkSecretFiles(cluster: Cluster): Verdict | [] {
  if (cluster.onlyApiHas('nats')) return [];
  const directory = dataDirectory();
  const folder = join(directory, 'credentials');
  const issued = existsSync(folder) ? readdirSync(folder).filter((name) => name.endsWith('.json')) : [];
  const files = [
    ...SECRET_FILES.map((name) => join(directory, name)),
    ...issued.map((name) => join(folder, name)),
  ].filter(existsSync);
  return files.length > 0 ? judgeModes(files) : [];
}

export async function checkJoinFile(subject: Node): Promise<Verdict[]> {
  const { node, expiresAt } = await subject.readJoinFile();
  const modes = judgeModes([subject.flags.join]);
  if (expiresAt === undefined || Date.parse(expiresAt) - Date.now() >= WARN_BEFORE_MS) return [modes];
  const advice = `On the server, run \`berth token node ${node} --expires DURATION\`, and put the new file here.`;
  return [modes, warning(`By the join file, the credential of ${node} is good only until ${expiresAt}.`, advice)];
}

export async function checkToken(cluster: Cluster): Promise<Verdict> {
  const client = await cluster.client();
  try {
    const { name, role } = await client.call('whoami', {});
    return ok(`The API accepts the token, which is that of the ${role} ${name}.`);
  } catch (error) {
    if (!ApiError.is(error, 'unauthorized')) throw new Skipped('The API cannot read the database.');
    return failure(
      `The API refuses the token. ${error.message}`,
      'Check BERTH_TOKEN, or have an operator make a new one with `berth token`.',
    );
  }
}

export async function checkExpiries(cluster: Cluster): Promise<Verdict[]> {
  const listing = (await cluster.client()).call('tokens', {});
  const { items } = await needs(listing, "The API lists credentials only for an operator's token.");
  const expired = items.filter(({ status }) => status === 'expired').map(({ role, name }) => `${role} ${name}`);
  const expiring = items.flatMap(({ role, name, status, expiresAt }) => {
    const leftMs = expiresAt === undefined ? Infinity : Math.max(0, Date.parse(expiresAt) - Date.now());
    return status === 'active' && leftMs < WARN_BEFORE_MS ? `${role} ${name} in ${formatDuration(leftMs)}` : [];
  });
  const renew = 'Make each anew with `berth token ROLE NAME`, and hand it out';
  return troublesOr(
    [
      expired.length > 0 && warning(`Expired: ${some(expired)}.`, `${renew}, or else end it with --revoke.`),
      expiring.length > 0 && warning(`About to expire: ${some(expiring)}.`, `${renew}.`),
    ],
    `No credential expires within ${count(WARN_BEFORE_MS / DAY_MS, 'day')}, of ${items.length} in all.`,
  );
}
