import { setTimeout as sleep } from 'node:timers/promises';
import { connectBus } from '@berth/bus';
import { InputError, nodeId, quoteValue, UnreachableError } from '@berth/contracts';
import {
  announceCredentials,
  dataDirectory,
  ensureCredential,
  findCredential,
  joinFileOf,
  readClusterFile,
  readConnection,
  removeCredential,
  serverUrls,
  type Holder,
} from '@berth/launcher';
import { writeJoinFile } from './join-file';
import { say } from '../display/terminal';

const RELOAD_WITHIN_MS = 20_000;

type Admission = 'admitted' | 'refused' | 'no answer';

export async function issueNodeToken(name: string, out?: string): Promise<void> {
  const holder = nodeHolder(name);
  const directory = dataDirectory();
  const [cluster, connection] = [readClusterFile(directory), readConnection(directory)];
  if (!cluster || !connection || !announceCredentials(directory)) {
    throw new UnreachableError({
      problem: `Berth is not up in ${directory}.`,
      hint: 'Start it with `berth up`, or set BERTH_DATA to the directory of one that is up.',
    });
  }
  if (connection.nats !== serverUrls(cluster).natsUrl) {
    throw new InputError({
      problem: 'Berth cannot add users to the NATS server that BERTH_NATS_URL names.',
      hint: 'Add the user on that server, and write the join file by hand: see docs/running.md.',
    });
  }
  const join = joinFileOf(ensureCredential(directory, holder), cluster);
  await reloadUntil('admitted', directory, join.nats);
  writeJoinFile(join, out);
  if (out !== undefined) say(`Wrote the join file of ${name}. Give it to \`berth agent --join\`.`);
}

export async function revokeNodeToken(name: string): Promise<void> {
  const holder = nodeHolder(name);
  const directory = dataDirectory();
  const [cluster, credential] = [readClusterFile(directory), findCredential(directory, holder)];
  if (!cluster || !credential) throw new InputError({ problem: `Node ${name} has no credential in ${directory}.` });
  if (name === cluster.node && readConnection(directory)?.pids.agent) {
    throw new InputError({
      problem: `${name} is the node of the agent that \`berth up\` runs.`,
      hint: 'Stop `berth up` first. It makes a new credential when it next starts an agent.',
    });
  }
  removeCredential(directory, holder);
  await reloadUntil('refused', directory, joinFileOf(credential, cluster).nats);
  say(`Revoked the credential of ${name}.`);
}

function nodeHolder(name: string): Holder {
  const issue = nodeId.safeParse(name).error?.issues[0];
  if (issue) throw new InputError({ problem: `A node's id ${issue.message}, not ${quoteValue(name)}.` });
  return { role: 'node', name };
}

/** A launcher that is not up reads the credentials when it next starts. */
async function reloadUntil(wanted: Admission, directory: string, url: string): Promise<void> {
  const deadline = Date.now() + RELOAD_WITHIN_MS;
  for (let pauseMs = 25; announceCredentials(directory); pauseMs = Math.min(2 * pauseMs, 1000)) {
    await sleep(pauseMs);
    if ((await tryToConnect(url)) === wanted) return;
    if (Date.now() > deadline) {
      throw new UnreachableError({
        problem: 'The change is stored, but NATS has not taken it up.',
        hint: `See logs/nats.log in ${directory}.`,
      });
    }
  }
}

async function tryToConnect(url: string): Promise<Admission> {
  try {
    await (await connectBus(url, { timeout: 2000 })).close();
    return 'admitted';
  } catch (error) {
    const { cause } = error as { cause?: { code?: string } };
    return cause?.code === 'AUTHORIZATION_VIOLATION' ? 'refused' : 'no answer';
  }
}
