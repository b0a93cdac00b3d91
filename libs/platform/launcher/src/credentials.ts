import { existsSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { firstVersion, natsRoles, nodeId, subjects, time } from '@berth/contracts';
import * as z from 'zod';
import { newSecret } from './cluster-file';
import { CREDENTIALS_FOLDER, noteChange } from './credential-changes';
import { readStoredFile, writeStoredFile } from './stored-file';

const credentialFile = z.object({
  version: firstVersion,
  role: z.enum(natsRoles),
  name: nodeId,
  password: z.string(),
  expiresAt: time.optional(),
});

/** A NATS user other than the administrator. Each has a file of its own, so that two commands never undo each other. */
export type Credential = z.infer<typeof credentialFile>;
export type Holder = Pick<Credential, 'role' | 'name'>;

export interface Permissions {
  publish: string[] | { deny: string[] };
  subscribe: string[];
}

const permissionsByRole: Record<Credential['role'], (name: string) => Permissions> = {
  node: (node) => ({
    publish: [subjects.reports(node), subjects.sync(node), `${subjects.answers(node)}.>`],
    subscribe: [
      subjects.commands(node),
      subjects.readOutput(node),
      subjects.identify(node),
      `${subjects.inbox(node)}.>`,
    ],
  }),
  // NATS takes an empty list for no limit. JetStream's API stays shut too: a consumer may deliver to any subject.
  subscriber: () => ({ publish: { deny: ['>'] }, subscribe: [subjects.decisions, subjects.replayedDecisions] }),
};

export function permissionsOf({ role, name }: Holder): Permissions {
  return permissionsByRole[role](name);
}

export function userOf({ role, name }: Holder): string {
  return `${role}-${name}`;
}

export function findCredential(directory: string, holder: Holder): Credential | undefined {
  return readCredential(fileOf(directory, holder));
}

export function hasExpired({ expiresAt }: Credential): boolean {
  return expiresAt !== undefined && Date.parse(expiresAt) <= Date.now();
}

/** Gives the holder's credential, and makes one if it has none that works. `expiresAt` moves the end of one that does. */
export function ensureCredential(directory: string, holder: Holder, expiresAt?: string): Credential {
  const found = findCredential(directory, holder);
  const existing = found && !hasExpired(found) ? found : undefined;
  return existing && expiresAt === undefined
    ? existing
    : writeCredential(directory, holder, expiresAt, existing?.password);
}

/** Puts a credential in the place of any that the holder has. */
export function writeCredential(
  directory: string,
  { role, name }: Holder,
  expiresAt?: string,
  password = newSecret(),
): Credential {
  const credential: Credential = { version: 1, role, name, password, expiresAt };
  mkdirSync(folderOf(directory), { recursive: true, mode: 0o700 });
  // The note comes first, so that no credential ever works without one.
  noteChange(directory, { change: 'issued', role, name, expiresAt });
  writeStoredFile(fileOf(directory, credential), credential);
  return credential;
}

export function removeCredential(directory: string, { role, name }: Holder): void {
  // The note comes last, so that no credential that still works is taken for revoked.
  rmSync(fileOf(directory, { role, name }), { force: true });
  noteChange(directory, { change: 'revoked', role, name });
}

export function listCredentials(directory: string): Credential[] {
  const folder = folderOf(directory);
  const names = existsSync(folder) ? readdirSync(folder).filter((name) => name.endsWith('.json')) : [];
  return names.flatMap((name) => readCredential(join(folder, name)) ?? []);
}

function readCredential(file: string): Credential | undefined {
  return readStoredFile(file, credentialFile, 'Delete the file, and make the credential again with `berth token`.');
}

function folderOf(directory: string): string {
  return join(directory, CREDENTIALS_FOLDER);
}

function fileOf(directory: string, holder: Holder): string {
  return join(folderOf(directory), `${userOf(holder)}.json`);
}
