import { sameResources, type OutputStream, type Resources } from '@berth/contracts';
import { isAlive, type ProcessId } from '@berth/proc';
import { lastLine, runTool } from '../machine/run-tool';
import { engineCommand } from '../runtimes/engine';
import type { Invocation } from '../runs/invocation';
import { failed, rejected } from '../runs/verdicts';
import { readOutput } from '../state/kept-output';
import type { Verdict } from '../state/run-record';
import { cgroupOf, readOom, sampleGroup } from './cgroup-files';
import { hardLimits, type Enclosure, type Oom, type Remains, type Sample } from './enclosure';

const MIN_CPU_MILLIS = 10;

interface Inspected {
  Id: string;
  State: { Running: boolean; Paused: boolean; Pid: number; OOMKilled: boolean; StartedAt: string; Error?: string };
  /** Some releases of Podman give the entry point as one text, and the signal as a number. */
  Config?: { Entrypoint?: string | string[] | null; Cmd?: string[] | null; StopSignal?: string | number };
}

export function containerName(mark: string): string {
  return `berth-${mark}`;
}

/** The flags of `create` and `update`, which Docker and Podman spell alike. No swap, as in a run's own cgroup. */
export function limitFlags({ cpuMillis, memoryBytes }: Resources): string[] {
  return [
    ...(cpuMillis > 0 ? [`--cpus=${Math.max(cpuMillis, MIN_CPU_MILLIS) / 1000}`] : []),
    ...(memoryBytes > 0 ? [`--memory=${memoryBytes}`, `--memory-swap=${memoryBytes}`] : []),
  ];
}

export async function inspectContainer(engine: string, name: string): Promise<Inspected | undefined> {
  const { ok, stdout } = await runTool(engine, ['container', 'inspect', name]);
  return ok ? (JSON.parse(stdout) as Inspected[])[0] : undefined;
}

/** Podman does not count a paused container as running. */
function isLive(container: Inspected | undefined): container is Inspected {
  return container !== undefined && (container.State.Running || container.State.Paused);
}

/** A container. The run's first process is only the engine's client, which passes on its output and exit code. */
export class Container implements Enclosure {
  readonly enforcesMemory = true;
  private client?: ProcessId;
  private up = false;
  /** The engine's, and only read. Unknown on cgroup v1 and for an engine on another machine. */
  private group?: string;
  private lastOom?: Oom;

  constructor(
    private readonly engine: string,
    private readonly name: string,
    private readonly runDirectory: string,
    private growToBytes?: number,
  ) {}

  admit(invocation: Invocation): Invocation {
    return invocation;
  }

  attach(client: ProcessId): void {
    this.client = client;
  }

  async isUp(): Promise<boolean> {
    const container = this.up ? undefined : await inspectContainer(this.engine, this.name);
    if (isLive(container)) {
      const group = cgroupOf(container.State.Pid);
      this.group = group?.includes(container.Id) ? group : undefined;
      this.up = true;
    }
    return this.up;
  }

  /** Only a container that the agent can measure can be held at its cap. Any other gets that as its hard limit. */
  async settle(limits: Resources): Promise<void> {
    if (this.group !== undefined || this.growToBytes === undefined) return;
    const current = hardLimits(limits, this.growToBytes);
    this.growToBytes = undefined;
    await this.limit(limits, current);
  }

  async sample(): Promise<Sample | undefined> {
    if (!(await this.isUp()) || this.group === undefined) return undefined;
    this.lastOom = readOom(this.group) ?? this.lastOom;
    return sampleGroup(this.group);
  }

  processes(): number[] {
    return [];
  }

  async limit(limits: Resources, current: Resources): Promise<void> {
    if ((current.memoryBytes && !limits.memoryBytes) || (current.cpuMillis && !limits.cpuMillis)) {
      throw new Error('A live container’s limit can be changed, but not removed.');
    }
    const hard = hardLimits(limits, this.growToBytes);
    if (sameResources(hard, hardLimits(current, this.growToBytes))) return;
    const { ok, complaint } = await runTool(this.engine, ['update', ...limitFlags(hard), this.name]);
    if (!ok) throw new Error(complaint);
  }

  async hold(onUndo: (undo: Invocation) => void): Promise<void> {
    onUndo(engineCommand(this.engine, ['unpause', this.name]));
    await runTool(this.engine, ['pause', this.name]);
  }

  async release(): Promise<boolean> {
    const { ok } = await runTool(this.engine, ['unpause', this.name]);
    return ok || (await inspectContainer(this.engine, this.name))?.State.Paused === false;
  }

  async terminate(): Promise<void> {
    const own = (await inspectContainer(this.engine, this.name))?.Config?.StopSignal;
    await this.signal(own ? String(own) : 'SIGTERM');
  }

  /** An engine signals only a container's first process. */
  async signal(signal: string): Promise<void> {
    await runTool(this.engine, ['kill', `--signal=${signal}`, this.name]);
  }

  async isEmpty(): Promise<boolean> {
    if (this.client && isAlive(this.client)) return false;
    return !isLive(await inspectContainer(this.engine, this.name));
  }

  async dismantle(): Promise<Remains> {
    const state = (await inspectContainer(this.engine, this.name))?.State;
    await runTool(this.engine, ['rm', '--force', '--volumes', this.name]);
    // Both engines give Go's zero time for what has not happened.
    if (this.client && state?.StartedAt.startsWith('0001-')) return { neverRan: await this.whyItNeverRan(state.Error) };
    // The engine's flag does not tell whose limit was met, and the group is gone with the container.
    const seen = this.lastOom?.anyLimit ? this.lastOom : undefined;
    return { oom: state?.OOMKilled ? { ...seen, killed: true } : seen };
  }

  private async whyItNeverRan(error = ''): Promise<Verdict> {
    const read = async (stream: OutputStream): Promise<string> =>
      (await readOutput(this.runDirectory, { stream, offset: 0 }, true)).base64;
    // The two streams may be joined, or have gone to a client.
    const base64 = (await read('stderr')) || (await read('stdout'));
    const complaint = lastLine(Buffer.from(base64, 'base64').toString() || error) ?? 'it gave no reason';
    const message = `${this.engine} could not start its container: ${complaint}`;
    return /executable file|no such file/i.test(complaint) ? failed(message, 127) : rejected(message);
  }
}
