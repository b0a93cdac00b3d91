import { expect, it } from 'vitest';
import { describeAddress, parseDatabaseUrl } from './database-url';

const parse = (url: string, env = {}) => parseDatabaseUrl(url, { HOME: '/nonexistent', ...env });

it.each([
  ['postgresql://', {}, 'localhost:5432'],
  ['postgres:///berth', { PGHOST: 'db', PGPORT: '6000' }, 'db:6000'],
  ['postgres://[::1]:5433,[2001:db8::1]:5434/berth', {}, '[::1]:5433 [2001:db8::1]:5434'],
  ['postgres://a:5433,b/berth', {}, 'a:5433 b:5433'],
  ['postgres://a,b:5433/berth', {}, 'a:5432 b:5433'],
  ['postgres://ignored/berth?host=a,b&port=1,2', {}, 'a:1 b:2'],
  ['postgres://%2Frun%2Fpostgresql:5433/berth', {}, '/run/postgresql/.s.PGSQL.5433'],
])('finds the servers of %s with %j', (url, env, addresses) => {
  expect(parse(url, env).addresses.map(describeAddress).join(' ')).toBe(addresses);
});

it.each(['p@ss', 'p#ss', 'p?ss', 'p:s+s', 'p,ss'])('takes the password %s as it is, or encoded', (password) => {
  for (const written of [password, encodeURIComponent(password)]) {
    const settings = parse(`postgres://me%40corp:${written}@db/my%20log?sslmode=require`);
    expect(settings).toMatchObject({ user: 'me@corp', password, database: 'my log', addresses: [{ host: 'db' }] });
    expect(settings.tls?.optional).toBe(false);
  }
});

it.each([
  ['host=db password=secret', {}, 'BERTH_DATABASE_URL: must have the form postgres://'],
  ['postgres://me:secret/x@db/berth', {}, 'In a password, write "/" as %2F'],
  ['postgres://me:secret%@db/berth', {}, 'password has a "%" that begins no escape'],
  ['postgres://::1/berth', {}, 'an IPv6 address stands in [brackets]'],
  ['postgres://db:70000/berth', {}, 'port must be a number from 1 to 65535'],
  ['postgres://db/berth?hostaddr=db', {}, 'hostaddr must have one IP address for each host'],
  ['postgres://db/berth?sslmode=required', {}, 'sslmode must be one of disable, allow, prefer, require,'],
  ['postgres://db/berth', { PGSSLMODE: 'on' }, 'PGSSLMODE: must be one of'],
  ['postgres://db/berth?ssl_mode=require', {}, 'ssl_mode is not a parameter that Berth knows'],
  ['postgres://db/berth?sslmode=require&channel_binding=require', {}, 'channel_binding is "require", which Berth'],
  ['postgres://db/berth', { PGCHANNELBINDING: 'require' }, 'PGCHANNELBINDING: is "require", which Berth cannot do'],
  ['postgres://db/berth?gssencmode=require', {}, 'gssencmode is "require"'],
  ['postgres://db/berth?service=main', {}, 'service is not read by Berth'],
  ['postgres://db/berth?sslrootcert=/nonexistent/ca.pem', {}, 'sslrootcert cannot be read: ENOENT'],
  ['postgres://db/berth?sslrootcert=package.json', {}, 'sslrootcert names package.json, which is not a PEM file'],
  ['postgres://db/berth?sslcert=me.pem', {}, 'sslcert needs sslkey as well'],
  ['postgres:///berth?host=/run/postgresql&sslmode=require', {}, 'asks for TLS, which a Unix socket does not have'],
])('refuses %s with %j by name, and shows no password', (url, env, problem) => {
  expect(() => parse(url, env)).toThrow(problem);
  expect(() => parse(url, env)).not.toThrow('secret');
});

it('keeps variables that are meant for another server from a URL that disables TLS', () => {
  const env = { PGSSLMODE: 'verify-full', PGSSLROOTCERT: 'system', PGCHANNELBINDING: 'require' };
  expect(parse('postgres://db/berth?sslmode=disable', env).tls).toBeUndefined();
});
