import { findCluster } from '@berth/client/find-cluster';
import { InputError, issueQuery, type Role } from '@berth/contracts';
import { dataDirectory } from '@berth/files';
import { issueJoinFile, issueSubscriberFile, revokeNatsUser } from '@berth/hosting/credentials';
import { connect, ifFound } from '../connect';
import { openCredentialFile } from '../credential-file';
import { logCredentialChanges } from '../credential-news';
import { say } from '../display/terminal';
import { checkFlags } from '../flags/check';

const MEMBER_WARNING =
  "A member's runs can do whatever their agent's Unix user can. Under a plain `berth up`, that includes reading the admin's token.";

/** Isolation is claimed only where the policy keeps the member's work to agents that give it. */
async function warningFor(user: string | undefined): Promise<string> {
  // The token is made, and nothing may fail the command now.
  const policy = await connect()
    .call('policy', {})
    .catch(() => undefined);
  if (policy?.placement.members !== 'asOwner') {
    const flag = user === undefined ? 'give the token --user, ' : '';
    const remedy = `${flag}start agents with --run-as-owner, and apply the policy \`placement: {members: asOwner}\``;
    return `${MEMBER_WARNING} To keep members apart, ${remedy}.`;
  }
  return user === undefined
    ? 'The policy lets a member’s work run only as its owner’s Unix user, so this one’s will wait. Make the token again with --user.'
    : `This member’s work runs only on agents with --run-as-owner, as the Unix user ${user}.`;
}

export interface TokenFlags {
  out?: string;
  json?: boolean;
  advertise?: string;
  expires?: string;
  team?: string;
  user?: string;
}

export async function issueToken(role: Role | 'node', name: string, flags: TokenFlags): Promise<void> {
  const query = { expires: flags.expires, team: flags.team, user: flags.user };
  if (flags.user !== undefined && role !== 'member' && role !== 'operator')
    throw new InputError({ where: { key: '--user' }, problem: 'is only for a member or an operator' });
  if ((role === 'member') !== (flags.team !== undefined)) {
    const problem = role === 'member' ? 'is required for a member' : 'is only for a member';
    throw new InputError({ where: { key: '--team' }, problem });
  }
  const expiresMs = checkFlags(issueQuery, query).expires;
  // A new token ends the one before it, so a file that cannot be written must be found out first.
  const write = openCredentialFile(flags.out);
  const options = { directory: dataDirectory(), advertise: flags.advertise, expiresMs, say };
  if (role === 'node') {
    write(await issueJoinFile(name, options));
    await logCredentialChanges();
  } else if (role === 'subscriber') {
    write(await issueSubscriberFile(name, findCluster, options));
    await logCredentialChanges();
  } else {
    const issued = await connect().call('issueToken', { params: { role, name }, query });
    write(flags.json ? issued : issued.token);
  }
  if (role === 'member') say(await warningFor(flags.user));
  if (flags.out === undefined) return;
  const joinHint = `Wrote the join file of ${name}. Give it to \`berth agent --join\`.`;
  say(role === 'node' ? joinHint : `Wrote the credential of ${name}.`);
}

/** A node has only a NATS user, a subscriber has an API token as well, and every other role has only the token. */
export async function revokeToken(role: Role | 'node', name: string): Promise<void> {
  const directory = dataDirectory();
  const hasNatsUser = role === 'node' || role === 'subscriber';
  const nats = hasNatsUser ? await revokeNatsUser(role, name, { directory, say }) : undefined;
  if (hasNatsUser) await logCredentialChanges();

  if (role !== 'node') {
    const revoking = connect().call('revokeToken', { params: { role, name } });
    await (nats === 'revoked' || nats === 'awaitsReload' ? ifFound(revoking) : revoking);
  } else if (nats === 'noSuchUser') {
    throw new InputError({ problem: `Node ${name} has no credential in ${directory}.` });
  }
  if (nats === 'noSuchUser') say(`Revoked the API token of ${name}. No NATS user of that name is in ${directory}.`);
  else if (nats !== 'awaitsReload') say(`Revoked the credential of ${name}.`);
}
