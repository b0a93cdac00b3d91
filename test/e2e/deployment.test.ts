import { spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { connectBus } from '@berth/bus';
import { beforeEach, describe, expect, it, onTestFinished } from 'vitest';
import { LocalCompose } from '../support/local-compose';
import { commandsOf } from '../support/operations-manual';
import { builtProgram, spawnBerth } from '../support/program';

const root = fileURLToPath(new URL('../..', import.meta.url));
const lacks = (program) => spawnSync(program, ['--version']).error !== undefined;

describe('docker-compose.yml', () => {
  const names = ['BERTH_DATABASE_PASSWORD', 'BERTH_NATS_PASSWORD', 'BERTH_TOKEN'];
  const secrets = Object.fromEntries(names.map((name) => [name, randomBytes(24).toString('hex')]));
  const config = (variables) =>
    spawnSync('docker-compose', ['--env-file', '/dev/null', 'config', '--format', 'json'], {
      cwd: root,
      env: { PATH: process.env.PATH, ...variables },
      encoding: 'utf8',
    });

  beforeEach(({ skip }) => skip(lacks('docker-compose'), 'docker-compose is not in PATH'));

  it.each(names)('has no default for %s', (name) => {
    const { status, stderr } = config({ ...secrets, [name]: '' });

    expect([status === 0, stderr]).toEqual([false, expect.stringContaining(name)]);
  });

  it('publishes on loopback only, and gives the agent no secret but its join file', () => {
    const { services } = JSON.parse(config(secrets).stdout);
    const ports = Object.values(services).flatMap(({ ports = [] }) => ports);

    expect(ports.map(({ host_ip, target }) => `${host_ip}:${target}`)).toEqual(['127.0.0.1:7070', '127.0.0.1:4222']);
    expect(services.agent.environment).toBeUndefined();
    expect(services.agent.volumes.map(({ source }) => source)).toEqual(['agent', 'join']);
  });

  it('describes services that become healthy, run a job, and take and end a credential', async ({ skip }) => {
    skip(lacks('wget'), 'wget is not in PATH');
    const compose = new LocalCompose(JSON.parse(config(secrets).stdout).services);
    onTestFinished(() => compose.down());

    await compose.up();
    const reload = () => compose.kill(commandsOf('Docker Compose')[0].at(-1));

    const run = await compose.exec('api', ['run', '--wait', '--', 'echo', 'hello']);
    expect(run).toMatchObject({ code: 0, stdout: 'hello\n' });

    const { nats } = JSON.parse((await compose.exec('api', ['token', 'subscriber', 'audit'])).stdout);
    reload();
    let subscriber;
    await expect.poll(async () => (subscriber = await connectBus(nats, { reconnect: false }))).toBeDefined();
    const revoked = await compose.exec('api', ['token', 'subscriber', 'audit', '--revoke']);
    expect(revoked.stderr).toContain('STILL WORKS until each NATS server');
    reload();
    await expect.poll(() => subscriber.isClosed()).toBe(true);
  });
});

describe('the systemd units', () => {
  const folder = join(root, 'infra', 'systemd');
  const units = readdirSync(folder)
    .filter((file) => file.endsWith('.service'))
    .map((file) => ({
      name: file.replace('@', '@api'),
      text: readFileSync(join(folder, file), 'utf8'),
    }));

  it('pass systemd-analyze verify', ({ skip }) => {
    skip(lacks('systemd-analyze'), 'systemd-analyze is not in PATH');
    const copies = mkdtempSync(join(tmpdir(), 'berth-units-'));
    onTestFinished(() => rmSync(copies, { recursive: true }));
    // It wants the program to exist.
    for (const { name, text } of units)
      writeFileSync(join(copies, name), text.replace('/usr/local/bin/berth', builtProgram));

    const { status, stderr } = spawnSync(
      'systemd-analyze',
      ['verify', ...units.map(({ name }) => join(copies, name))],
      {
        encoding: 'utf8',
      },
    );

    expect([status, stderr.split('\n').filter((line) => line.includes('berth'))]).toEqual([0, []]);
  });

  it.each(units)('give $name a folder for its compiled code', ({ text }) => {
    expect(text).toContain(`BERTH_CACHE=%C/${/^CacheDirectory=(.*)/m.exec(text)?.[1]}\n`);
  });

  it.each(units)('give $name only flags that its command has', async ({ text }) => {
    const [command, ...args] = /^ExecStart=\S+ (.*)/m.exec(text)[1].split(' ');

    const { stdout } = await spawnBerth([command, '--help']).finished;

    expect(stdout).toContain(`Usage: berth ${command}`);
    for (const flag of args.filter((arg) => arg.startsWith('--'))) expect(stdout).toContain(`${flag} `);
  });
});
