import { isUtf8 } from 'node:buffer';
import { createInterface } from 'node:readline';
import { Writable } from 'node:stream';
import { formatBytes, InputError, limits, quoteValue, routes, type SecretView } from '@berth/contracts';
import { connect } from '../connect';
import { table } from '../display/table';
import { print, printAnswer, say } from '../display/terminal';
import { toSecond } from '../display/time';
import { checkFlags, refuseFlags } from '../flags/check';

export interface SecretOptions {
  team?: string;
  json?: boolean;
}

const refusal = (problem: string, hint?: string): InputError =>
  new InputError({ where: { file: '<stdin>' }, problem, hint });

/** One line, which the terminal does not show. Ctrl-C or Ctrl-D gives none. */
async function askValue(name: string): Promise<string> {
  const output = new Writable({ write: (_chunk, _encoding, done) => done() });
  const lines = createInterface({ input: process.stdin, output, terminal: true });
  process.stderr.write(`Value of ${name} (not shown): `);
  const value = await new Promise<string>((resolve) => lines.once('line', resolve).once('close', () => resolve('')));
  lines.close();
  process.stderr.write('\n');
  return value;
}

async function readValue(): Promise<string> {
  let bytes = Buffer.alloc(0);
  for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
    bytes = Buffer.concat([bytes, chunk]);
    if (bytes.length > limits.secretBytes) throw refusal(`is past the limit of ${formatBytes(limits.secretBytes)}`);
  }
  if (!isUtf8(bytes) || bytes.includes(0))
    throw refusal('is not UTF-8 text, as a variable must be', 'Save it as UTF-8, or encode it with base64.');
  return bytes.toString();
}

export async function setSecret(name: string, { team, json }: SecretOptions): Promise<void> {
  const query = checkFlags(routes.setSecret.query, { team });
  const client = connect();
  const value = await (process.stdin.isTTY ? askValue(name) : readValue());
  // Most likely an unset variable, and it would roll every service that uses the secret.
  if (value === '') throw refusal('is empty, so nothing was set');
  const answer = await client.call('setSecret', { params: { name }, query, body: { value } });
  await printAnswer(answer, [`secret ${name} set`], { json });
  if (/^[^\n]*\n$/.test(value))
    say('Its value ends in a line break, as that of `echo` does. If it should not, set it again with `printf %s`.');
  if (value.startsWith('\uFEFF')) say('Its value begins with a byte order mark, which some editors add.');
}

export async function deleteSecret(name: string, { team, json }: SecretOptions): Promise<void> {
  const answer = await connect().call('deleteSecret', { params: { name }, query: { team } });
  await printAnswer(answer, [`secret ${name} deleted`], { json });
}

export async function getSecrets(name: string | undefined, { team, json, ...others }: SecretOptions): Promise<void> {
  refuseFlags(others);
  const all = await connect().secrets(team);
  const items = all.filter(({ id }) => name === undefined || id === name);
  if (name !== undefined && items.length === 0)
    throw new InputError({ problem: `There is no secret ${quoteValue(name)}.` });
  if (json) return print([JSON.stringify(items)]);
  if (items.length === 0) {
    say('There are no secrets.');
    return;
  }
  await print(
    table<SecretView>(
      {
        NAME: ({ id }) => id,
        TEAM: (item) => item.team,
        BY: ({ owner }) => owner,
        SET: ({ setAt }) => toSecond(setAt),
      },
      items,
    ),
  );
}
