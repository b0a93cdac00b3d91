import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { InputError } from '@berth/contracts';
import { dataDirectory } from '@berth/files';
import { readStoredJson, writeStoredFile } from './stored-file';

export const DEFAULT_API_PORT = 7070;

/** How to reach a running `berth up`. */
export interface Connection {
  version: 1;
  api: string;
  token: string;
  /** The authority behind the API's certificate, as PEM text, unless it is one of the system's. */
  ca?: string;
  /** This URL and the next hold an administrator's credentials. */
  nats: string;
  database: string;
  pids: Record<string, number>;
}

const isText = (value: unknown): value is string => typeof value === 'string';
const isMapping = (value: unknown): value is object => typeof value === 'object' && !!value && !Array.isArray(value);

/** Nearly every command reads this file, and a schema would take longer to load than the command takes. */
const RULES: Record<keyof Connection, [holds: (value: unknown) => boolean, problem: string]> = {
  version: [(value) => value === 1, 'is not one that this release of Berth can read.'],
  api: [(value) => isText(value) && URL.canParse(value), 'must be a URL.'],
  token: [isText, 'must be text.'],
  ca: [(value) => value === undefined || isText(value), 'must be text.'],
  nats: [isText, 'must be text.'],
  database: [isText, 'must be text.'],
  pids: [
    (value) => isMapping(value) && Object.values(value).every(Number.isSafeInteger),
    'must map names to process ids.',
  ],
};

/** Where an agent keeps its runs unless it is told another place. */
export function agentDirectory(directory: string, node: string): string {
  return join(directory, 'agents', node);
}

function connectionPath(directory: string): string {
  return join(directory, 'connection.json');
}

/** Gives `undefined` unless a `berth up` is ready in the directory, or was killed there. */
export function readConnection(directory: string = dataDirectory()): Connection | undefined {
  const [file, hint] = [connectionPath(directory), '`berth up` writes this file anew when it starts.'];
  const content = readStoredJson(file, hint);
  if (content === undefined) return undefined;
  if (!isMapping(content))
    throw new InputError({ where: { file }, problem: 'must be a mapping of keys to values.', hint });
  const connection: Record<string, unknown> = { version: 1, ...content };
  for (const [key, [holds, problem]] of Object.entries(RULES)) {
    if (holds(connection[key])) continue;
    throw new InputError({ where: { file, key }, problem: key in connection ? problem : 'is required.', hint });
  }
  return connection as unknown as Connection;
}

export function writeConnection(directory: string, connection: Omit<Connection, 'version'>): void {
  writeStoredFile(connectionPath(directory), { version: 1, ...connection });
}

export function removeConnection(directory: string): void {
  rmSync(connectionPath(directory), { force: true });
}
