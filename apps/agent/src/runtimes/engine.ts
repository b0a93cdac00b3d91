import { clipText, SECOND_MS } from '@berth/contracts';
import { runTool, type ToolResult } from '../machine/run-tool';
import { inheritedEnvironment } from '../runs/environment';
import type { Invocation } from '../runs/invocation';

/** What tells an engine's client where its engine and settings are. None of it reaches the container. */
const CLIENT_VARIABLES = /^(?:DOCKER_|CONTAINERS?_|XDG_|DBUS_SESSION_BUS_ADDRESS$)/;

export interface Engine {
  program: string;
  /** `docker` may be Podman under another name. */
  dialect: 'docker' | 'podman';
}

export interface EngineSearch {
  engine?: Engine;
  /** For each engine that is installed and cannot be used: why, and what to do. */
  faults: string[];
  /** One of them gave no answer in time. */
  timedOut: boolean;
}

interface EngineInfo {
  MemoryLimit?: boolean;
  /** Some of Docker's clients report here, and with exit code 0, that they could not reach the engine. */
  ServerErrors?: string[];
  host?: { cgroupControllers?: string[] };
}

/** A call of the engine's client, for another process to make. */
export function engineCommand(program: string, args: string[]): Invocation {
  const settings = Object.entries(process.env).filter(([name]) => CLIENT_VARIABLES.test(name));
  const env = { ...inheritedEnvironment(), ...(Object.fromEntries(settings) as Record<string, string>) };
  return { program, args, env, cwd: '/' };
}

/** Looks for the first engine that answers and can enforce a memory cap. Each gets `timeoutMs` to answer. */
export async function discoverEngine(timeoutMs = 15 * SECOND_MS): Promise<EngineSearch> {
  const search: EngineSearch = { faults: [], timedOut: false };
  for (const program of ['docker', 'podman']) {
    const result = await runTool(program, ['info', '--format={{json .}}'], { timeoutMs });
    if (result.missing) continue;
    const info = result.ok && result.stdout.startsWith('{') ? (JSON.parse(result.stdout) as EngineInfo) : {};
    if (info.MemoryLimit) return { ...search, engine: { program, dialect: 'docker' } };
    if (info.host?.cgroupControllers?.includes('memory')) return { ...search, engine: { program, dialect: 'podman' } };
    search.faults.push(faultOf(program, result, info));
    search.timedOut ||= result.timedOut;
  }
  return search;
}

function faultOf(program: string, { ok, complaint }: ToolResult, { ServerErrors }: EngineInfo): string {
  const error = ok ? ServerErrors?.[0] : complaint;
  if (error === undefined) return `${program} cannot cap memory. Give it the memory controller of cgroups.`;
  const said = clipText(error, 300);
  return /permission denied/i.test(error)
    ? `${program} refuses the agent’s user (${said}). Give that user access to the engine, and start the agent again.`
    : `${program} does not answer (${said}). See that \`${program} info\` works for the agent’s user.`;
}
