import { execFileSync, spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';

const ip = (line: string): void => void execFileSync('ip', line.split(' '), { stdio: 'pipe' });

/** Why this machine or user cannot make a network namespace, if that is so. */
export function whyNoNamespace(): string | undefined {
  const name = `berth-probe-${process.pid}`;
  const { error, status, stderr } = spawnSync('ip', ['netns', 'add', name], { encoding: 'utf8' });
  if (status !== 0) return `\`ip netns add\` does not work here: ${error?.message ?? stderr.trim()}`;
  ip(`netns delete ${name}`);
  return undefined;
}

/**
 * Machines on one switch, as far as the network goes: each is a network namespace that reaches the others and this
 * machine, and nothing else. The switch has a namespace too, so this machine forwards nothing.
 */
export class LocalNetwork {
  private readonly id = randomBytes(2);
  private readonly name = `berth${this.id.toString('hex')}`;

  readonly hostAddress = this.addressAt(0);
  readonly machines: { address: string; namespace: string; enter: string[] }[];

  /** Up to five. */
  constructor(size: number) {
    this.machines = Array.from({ length: size }, (_, index) => {
      const namespace = `${this.name}-${index + 1}`;
      return { address: this.addressAt(index + 1), namespace, enter: ['ip', 'netns', 'exec', namespace] };
    });
  }

  create(): void {
    const { name } = this;
    const plugged = (port: string) => `-n ${name} link set ${port} master switch up`;
    const lines = [
      `netns add ${name}`,
      `-n ${name} link add switch up type bridge`,
      `link add ${name} up type veth peer name port0 netns ${name}`,
      `address add ${this.hostAddress}/29 dev ${name}`,
      plugged('port0'),
      ...this.machines.flatMap(({ address, namespace }, index) => [
        `netns add ${namespace}`,
        `-n ${namespace} link add inner up type veth peer name port${index + 1} netns ${name}`,
        `-n ${namespace} address add ${address}/29 dev inner`,
        `-n ${namespace} link set lo up`,
        plugged(`port${index + 1}`),
      ]),
    ];
    lines.forEach(ip);
  }

  /** Cuts every machine off. Packets vanish, and neither side's connections are closed. */
  partition(): void {
    for (const { namespace } of this.machines) ip(`-n ${namespace} link set inner down`);
  }

  heal(): void {
    for (const { namespace } of this.machines) ip(`-n ${namespace} link set inner up`);
  }

  /** All that was started on the machines. Redis overwrites its environment, so no mark there would show it. */
  processes(): number[] {
    const listed = this.machines.map(({ namespace }) => spawnSync('ip', ['netns', 'pids', namespace]).stdout);
    return listed.join('\n').split('\n').filter(Boolean).map(Number);
  }

  remove(): void {
    spawnSync('ip', ['link', 'delete', this.name]);
    for (const name of [this.name, ...this.machines.map(({ namespace }) => namespace)])
      spawnSync('ip', ['netns', 'delete', name]);
  }

  /** In the range that is set aside for tests of networks. */
  private addressAt(index: number): string {
    return `198.19.${this.id[0]}.${(this.id[1] & 0xf8) + 1 + index}`;
  }
}
