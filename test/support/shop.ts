import { spawn, spawnSync, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, cpSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { request, type Agent } from 'node:http';
import { join } from 'node:path';
import { LOOPBACK, makeKeyPair } from '@berth/launcher';
import { Cluster } from './cluster';
import { kill, markedPath } from './leftovers';
import { LocalNetwork, whyNoNamespace } from './local-network';
import { freePort } from './ports';
import { until, type Running } from './program';

export const PASSWORD = 'c0rrect-horse-battery';

/** Why the example cannot be deployed here, or checked with these further programs. */
export function whyNoShop(...more: string[]): string | undefined {
  const missing = ['redis-server', 'redis-cli', 'traefik', ...more].filter(
    (program) => spawnSync('sh', ['-c', `command -v ${program}`]).status !== 0,
  );
  return missing.length > 0 ? `not in PATH: ${missing.join(', ')}` : whyNoNamespace();
}

/** `examples/shop`, set up as docs/deploying.md says, on three agents that each have a network namespace. */
export class Shop {
  readonly network = new LocalNetwork(3);
  cluster!: Cluster;
  agents: Running[] = [];
  ports = { api: 0, dns: 0, traefik: 0, prometheus: 0, nginx: 0 };
  private readonly programs: ChildProcess[] = [];

  get folder(): string {
    return join(this.cluster.folder, 'shop');
  }

  async start(): Promise<void> {
    const { network, ports } = this;
    network.create();
    for (const name of Object.keys(ports)) ports[name] = await freePort();
    const args = ['--listen', network.hostAddress, '--port', String(ports.api), '--dns', String(ports.dns)];
    const cluster = (this.cluster = await Cluster.start({ agent: false, args }));
    const [, token] = await Promise.all([
      this.startAgents(),
      this.berth(['token', 'reader', 'proxy']),
      this.berth(['secret', 'set', 'redis-password'], PASSWORD),
    ]);

    cpSync('examples/shop', this.folder, { recursive: true });
    copyFileSync(join(cluster.directory, 'tls', 'authority.pem'), join(this.folder, 'authority.pem'));
    writeFileSync(join(this.folder, 'berth.token'), token);
    const site = await makeKeyPair(join(cluster.folder, 'site'), ['web.localhost']);
    writeFileSync(join(this.folder, 'site.pem'), site.cert);
    writeFileSync(join(this.folder, 'site.key'), site.key);
    for (const file of ['traefik.yml', 'prometheus.yml'])
      this.edit(file, 'berth.example.com:7070', new URL(cluster.connection.api).host);
    this.edit('traefik.yml', 'TOKEN', token.trim());
    this.edit('traefik.yml', ':8080', `${LOOPBACK}:${ports.traefik}`);
    this.run('traefik', ['--configFile', 'traefik.yml']);
  }

  async startAgents(): Promise<void> {
    this.agents = await Promise.all(
      this.network.machines.map(({ address, enter }, index) => {
        const node = `n${index + 1}`;
        const args = [
          '--advertise',
          address,
          '--state-dir',
          node,
          '--label',
          `name=${node}`,
          '--cpu',
          '2',
          '--memory',
          '2Gi',
        ];
        return this.cluster.startAgent(node, { under: enter, args });
      }),
    );
  }

  /** Kills the agents, their keepers and their runs. */
  async cutPower(): Promise<void> {
    await until('the machines to go down', () => this.network.processes().map(kill).length === 0);
  }

  /** Gives its standard output, and throws unless it succeeds. */
  async berth(args: string[], input?: string): Promise<string> {
    const { code, stdout, stderr } = await this.cluster.berth(args, { input });
    if (code !== 0) throw new Error(`berth ${args.join(' ')} exited with ${code}:\n${stdout}${stderr}`);
    return stdout;
  }

  deploy(): Promise<string> {
    return this.berth(['apply', '--wait', '-f', 'shop/shop.yaml']);
  }

  edit(file: string, from: string | RegExp, to: string): void {
    const path = join(this.folder, file);
    const text = readFileSync(path, 'utf8');
    if (text.replace(from, '') === text) throw new Error(`${file} has no ${from}.`);
    writeFileSync(path, text.replace(from, to));
  }

  /** Starts a program in the example's folder, with its output in PROGRAM.log there. */
  run(program: string, args: string[]): void {
    const log = openSync(join(this.folder, `${program}.log`), 'a');
    const env = { PATH: markedPath(this.cluster.folder) };
    this.programs.push(spawn(program, args, { cwd: this.folder, env, stdio: ['ignore', log, log] }));
  }

  /** One request to the web tier, by default through Traefik. A `POST` counts a visit, and no proxy repeats it. */
  visit({ method = 'GET', port = this.ports.traefik, agent = false as Agent | false } = {}) {
    return new Promise<{ status: number | string; greeting?: string; visits?: number; run?: string }>((resolve) => {
      const failed = ({ code }) => resolve({ status: code });
      request({ host: LOOPBACK, port, method, agent, headers: { host: 'web.localhost' } }, (response) => {
        let text = '';
        response.on('error', failed).on('data', (chunk) => (text += chunk));
        response.on('end', () =>
          resolve({ status: response.statusCode, ...(text.startsWith('{') && JSON.parse(text)) }),
        );
      })
        .on('error', failed)
        .end();
    });
  }

  async untilServed(): Promise<void> {
    await until('an answer through Traefik', async () => (await this.visit()).status === 200);
  }

  async stop(): Promise<void> {
    const running = this.programs.filter(({ exitCode, signalCode }) => exitCode === null && signalCode === null);
    await Promise.all(running.map((program) => program.kill('SIGKILL') && once(program, 'exit')));
    await this.cutPower();
    await this.cluster?.stop();
    this.network.remove();
  }
}
