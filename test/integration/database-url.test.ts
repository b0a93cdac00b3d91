import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, copyFileSync, mkdirSync, statSync, writeFileSync } from 'node:fs';
import { connect, createServer, type ListenOptions } from 'node:net';
import { networkInterfaces } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { start } from '@berth/api';
import { isDatabaseAway, openDatabase } from '@berth/event-log';
import { getServerPrograms, makeKeyPair } from '@berth/launcher';
import { generate } from 'selfsigned';
import { afterAll, afterEach, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { Servers } from '../faults/servers';
import { until } from '../support/program';

const PASSWORD = 'pa:ss';
const IS_TLS = 'select ssl from pg_stat_ssl where pid = pg_backend_pid()';
const RULES = `
  hostnossl all plain_only all scram-sha-256
  hostssl   all tls_only   all scram-sha-256
  hostssl   all certified  all cert
  host      all berth,anyone all scram-sha-256`;

const servers = new Servers();
const file = (...names: string[]) => join(servers.folder, ...names);
const [authority, stranger] = ['own', 'other'].map((name) => file(name, 'tls', 'authority.pem'));
let port: number, psql: string;

const urlOf = (query: string, { user = 'anyone', host = '127.0.0.1' } = {}) =>
  `postgres://${user}:${PASSWORD}@${host}:${port}/postgres?${query}`;

/** `tls`, `plain`, or the error's message. */
async function berthGets(url: string, env = {}): Promise<string> {
  for (const [name, value] of Object.entries({ HOME: servers.folder, NODE_EXTRA_CA_CERTS: '', ...env }))
    vi.stubEnv(name, value);
  const database = openDatabase(url);
  try {
    return (await database.sql.unsafe(IS_TLS))[0].ssl ? 'tls' : 'plain';
  } catch (error) {
    return error.message;
  } finally {
    await database.close();
  }
}

function psqlGets(url: string, env = {}): Promise<string> {
  return promisify(execFile)(psql, ['-XAtwc', IS_TLS, url], { env: { HOME: servers.folder, ...env } }).then(
    ({ stdout }) => (stdout.trim() === 't' ? 'tls' : 'plain'),
    () => 'refused',
  );
}

/** A pattern stands for a refusal, and is what Berth's must say. */
async function expectBothGet(expected: string | RegExp, url: string, env = {}): Promise<void> {
  const refused = expected instanceof RegExp;
  expect({ berth: await berthGets(url, env), psql: await psqlGets(url, env) }).toEqual({
    berth: refused ? expect.stringMatching(expected) : expected,
    psql: refused ? 'refused' : expected,
  });
}

/** Gives the server the files, and turns TLS on. */
async function serveTls(files: Record<string, string>): Promise<void> {
  const [server] = servers.databases;
  const { uid, gid } = statSync(server.store);
  for (const [name, text] of Object.entries(files)) {
    writeFileSync(join(server.store, name), text, { mode: 0o600 });
    chownSync(join(server.store, name), uid, gid);
  }
  await servers.onDatabase(server, async (sql) => {
    const loaded = async () => (await sql`select pg_conf_load_time()::text as time`)[0].time;
    const before = await loaded();
    await sql`alter system set ssl = on`;
    await sql`alter system set ssl_ca_file = 'clients.crt'`;
    await sql`select pg_reload_conf()`;
    await until('the new settings', async () => (await loaded()) !== before);
  });
}

async function selfSigned(commonName: string): Promise<{ cert: string; key: string }> {
  const extensions = [{ name: 'basicConstraints', cA: true }] as const;
  const made = await generate([{ name: 'commonName', value: commonName }], {
    keyType: 'ec',
    algorithm: 'sha256',
    extensions,
  });
  return { cert: made.cert, key: made.private };
}

/** Makes the server reachable at another kind of address too. */
async function alsoAt(address: ListenOptions): Promise<void> {
  const relay = createServer((near) => {
    const far = connect(port, '127.0.0.1');
    for (const socket of [near, far]) socket.on('error', () => undefined);
    near.pipe(far).pipe(near);
  });
  await once(relay.listen(address), 'listening');
  onTestFinished(() => void relay.close());
}

beforeAll(async () => {
  await servers.startPostgres();
  [{ port }] = servers.databases;
  const { postgres } = await getServerPrograms(servers.folder, {}, { say: console.error, confirm: async () => false });
  psql = join(dirname(postgres), 'psql');
  await servers.onDatabase(servers.databases[0], async (sql) => {
    for (const role of ['anyone', 'plain_only', 'tls_only', 'certified']) {
      await sql.unsafe(`create role ${role} login password '${PASSWORD}'`);
    }
  });
  await makeKeyPair(file('other'), ['127.0.0.1']);
});
afterEach(() => vi.unstubAllEnvs());
afterAll(() => servers.stop());

describe('a server without TLS', () => {
  const NONE = /127\.0\.0\.1:\d+ does not offer TLS/;

  it.each([
    ['', {}, 'plain'],
    ['sslmode=allow', {}, 'plain'],
    ['sslmode=prefer', { PGSSLMODE: 'require' }, 'plain'],
    ['sslmode=require', {}, NONE],
    ['ssl=true', {}, NONE],
    ['', { PGSSLMODE: 'require' }, NONE],
    ['', { PGREQUIRESSL: '1' }, NONE],
    ['channel_binding=prefer&keepalives=1&gssencmode=disable&target_session_attrs=any', {}, 'plain'],
  ])('?%s with %j', (query, env, expected) => expectBothGet(expected, urlOf(query), env));

  it('is refused when the URL names an authority, or the variable of the driver asks for TLS', async () => {
    expect(await berthGets(urlOf(`sslrootcert=${stranger}`))).toMatch(NONE);
    expect(await berthGets(urlOf(''), { PGSSL: 'require', PGSSLMODE: 'prefer' })).toMatch(NONE);
  });

  it('stops the API with a message that names it', async () => {
    await servers.startNats();
    const options = { databaseUrl: urlOf('sslmode=require'), natsUrl: servers.natsUrl, host: '127.0.0.1', port: 0 };
    await expect(start(options)).rejects.toMatchObject({
      name: 'UnreachableError',
      message: expect.stringMatching(NONE),
    });
  });

  it('is reached through a Unix socket, and counts as away once that is gone', async () => {
    const missing = openDatabase(urlOf(`host=${file('nowhere')}`));
    onTestFinished(() => missing.close());
    expect(await missing.sql`select`.catch(isDatabaseAway)).toBe(true);

    await alsoAt({ path: file(`.s.PGSQL.${port}`) });
    await expectBothGet('plain', urlOf(`host=${servers.folder}`));
    await expectBothGet('plain', urlOf('', { host: encodeURIComponent(servers.folder) }));
  });

  it('takes the password from the query, or from a password file that only its owner can read', async () => {
    const url = `postgres://anyone@127.0.0.1:${port}/postgres`;
    const lines = `# main\nelsewhere:*:*:*:wrong\n127.0.0.1:${port}:*:anyone:pa\\:ss\n`;
    writeFileSync(file('private'), lines, { mode: 0o600 });
    writeFileSync(file('public'), lines, { mode: 0o644 });

    await expectBothGet('plain', `${url}?password=${PASSWORD}`);
    await expectBothGet('plain', url, { PGPASSFILE: file('private') });
    await expectBothGet(/password authentication failed/, url, { PGPASSFILE: file('public') });
  });

  it("is given the settings in the URL, whether in libpq's way or the driver's", async () => {
    const database = openDatabase(urlOf('options=-c+work_mem%3D9MB&search_path=mine&prepare=false&max_lifetime=60'));
    onTestFinished(() => database.close());
    const [settings] = await database.sql`select current_setting('work_mem') a, current_setting('search_path') b`;
    expect(settings).toEqual({ a: '9MB', b: 'mine' });
    expect(database.sql.options.prepare).toBe(false);
  });
});

describe('a server with TLS', () => {
  const UNKNOWN = /TLS failed: unable to verify .*; name its authority in sslrootcert/;
  const MISNAMED = /TLS failed: .*localhost/;
  const client = `sslcert=${file('client.crt')}&sslkey=${file('client.key')}`;

  beforeAll(async () => {
    const [own, certified] = [
      await makeKeyPair(file('own'), ['127.0.0.1', '::1', 'db.test']),
      await selfSigned('certified'),
    ];
    writeFileSync(file('client.crt'), certified.cert);
    writeFileSync(file('client.key'), certified.key, { mode: 0o600 });
    mkdirSync(file('home', '.postgresql'), { recursive: true });
    copyFileSync(authority, file('home', '.postgresql', 'root.crt'));
    await serveTls({
      'server.crt': own.cert,
      'server.key': own.key,
      'clients.crt': certified.cert,
      'pg_hba.conf': RULES,
    });
  });

  it.each([
    ['by default', '', {}, {}, 'tls'],
    ['when disabled', 'sslmode=disable', {}, {}, 'plain'],
    ['for a user who may not use it', '', { user: 'plain_only' }, {}, 'plain'],
    ['required of such a user', '', { user: 'plain_only' }, { PGSSLMODE: 'require' }, /pg_hba/],
    ['allowed to a user who needs it', 'sslmode=allow', { user: 'tls_only' }, {}, 'tls'],
    ['required', 'sslmode=require', {}, {}, 'tls'],
    ['required, with another authority', `sslmode=require&sslrootcert=${stranger}`, {}, {}, UNKNOWN],
    ['verify-ca under another name', `sslmode=verify-ca&sslrootcert=${authority}`, { host: 'localhost' }, {}, 'tls'],
    ['verify-ca with another authority', `sslmode=verify-ca&sslrootcert=${stranger}`, {}, {}, UNKNOWN],
    ['verify-ca with no authority', 'sslmode=verify-ca', {}, {}, UNKNOWN],
    ['verify-full to an address', `sslmode=verify-full&sslrootcert=${authority}`, {}, {}, 'tls'],
    ['verify-full by variables', '', {}, { PGSSLMODE: 'verify-full', PGSSLROOTCERT: authority }, 'tls'],
    ['verify-full with ~/.postgresql', 'sslmode=verify-full', {}, { HOME: file('home') }, 'tls'],
    ['verify-full under another name', 'sslmode=verify-full', { host: 'localhost' }, { HOME: file('home') }, MISNAMED],
    [
      'verify-full with hostaddr',
      'sslmode=verify-full&hostaddr=127.0.0.1',
      { host: 'db.test' },
      { HOME: file('home') },
      'tls',
    ],
    ["with a client's certificate", client, { user: 'certified' }, {}, 'tls'],
    ['without that certificate', '', { user: 'certified' }, {}, /valid client certificate; and without TLS, no pg_hba/],
  ])('%s', (_, query, login, env, expected) => expectBothGet(expected, urlOf(query, login), env));

  it('is verified at an IPv6 address, behind a host that is down', async ({ skip }) => {
    const interfaces = Object.values(networkInterfaces()).flat();
    skip(!interfaces.some(({ address }) => address === '::1'), 'this machine has no IPv6');
    await alsoAt({ host: '::1', port });
    const host = `127.0.0.1:${await servers.freePort()},[::1]`;
    await expectBothGet('tls', urlOf(`sslmode=verify-full&sslrootcert=${authority}`, { host }));
  });

  it('is listened to, and found again after its connections were cut', async () => {
    const database = openDatabase(urlOf('sslmode=require'));
    onTestFinished(() => database.close());
    const heard = new Set();
    await database.sql.listen('news', (payload) => heard.add(payload));
    await servers.onDatabase(servers.databases[0], async (sql) => {
      await sql`select pg_terminate_backend(pid, 30000) from pg_stat_activity where usename = 'anyone'`;
      await expect.poll(() => sql.notify('news', 'again').then(() => [...heard])).toEqual(['again']);
    });
    expect(await database.sql.unsafe(IS_TLS)).toEqual([{ ssl: true }]);
  });

  it('is verified by an address in the common name', async () => {
    const { cert, key } = await selfSigned('127.0.0.1');
    writeFileSync(file('self.crt'), cert);
    await serveTls({ 'server.crt': cert, 'server.key': key });
    const query = `sslmode=verify-full&sslrootcert=${file('self.crt')}`;
    await expectBothGet('tls', urlOf(query));
    await expectBothGet(MISNAMED, urlOf(query, { host: 'localhost' }));
  });
});
