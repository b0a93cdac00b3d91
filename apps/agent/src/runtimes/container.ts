import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { hasFiles, MOUNTED_FILES, MOUNTED_SCRIPT, scriptOf } from '../attachments/places';
import { containerName, inspectContainer, limitFlags } from '../enclosures/container';
import { hardLimits } from '../enclosures/enclosure';
import { runTool, type ToolResult } from '../machine/run-tool';
import type { Invocation } from '../runs/invocation';
import { failed, rejected, StartFailure } from '../runs/verdicts';
import type { Order } from '../state/run-record';
import { scratchOf } from '../state/run-store';
import { passVariables } from './container-variables';
import { volumeFlags } from '../state/volumes';
import { discoverEngine, engineCommand, type Engine } from './engine';
import { isNodesTrouble } from './pull-failure';
import type { RunToStart, RuntimeDriver } from './runtime';

/** An image that starts one of these has an init of its own, which may insist on being process 1. */
const OWN_INIT = /^(?:\S*\/)?(?:init|systemd|my_init|s6-svscan|tini(?:-static)?|dumb-init|catatonit)(?:\s|$)/;
/** Podman would otherwise look for Ctrl-P and Ctrl-Q in the input, and leave at them. */
const WITH_INPUT = ['--interactive', '--detach-keys='];
const NO_INIT_INSTALLED = /container-init binary|docker-init|catatonit/i;

/** Creates the container first, so that pulling its image is over before the run counts as started. */
export function containerDriver({ program, dialect }: Engine): RuntimeDriver {
  return {
    async invocation(run) {
      const name = containerName(run.record.mark);
      if (!(await inspectContainer(program, name))) await create({ program, dialect }, name, run);
      return engineCommand(program, [
        'start',
        '--attach',
        ...(run.order.interactive ? WITH_INPUT : run.order.stdin ? ['--interactive'] : []),
        name,
      ]);
    },
  };
}

export function commandInContainer(
  engine: string,
  mark: string,
  command: string[],
  variables: Record<string, string>,
  streams: Order['interactive'],
): Invocation {
  const flags = [
    ...Object.entries(variables).flatMap(([name, value]) => (value === '' ? [] : `--env=${name}=${value}`)),
    ...(streams ? WITH_INPUT : []),
    ...(streams === 'terminal' ? ['--tty'] : []),
  ];
  return engineCommand(engine, ['exec', ...flags, containerName(mark), ...command]);
}

async function create(engine: Engine, name: string, run: RunToStart): Promise<void> {
  const { image, command: [entrypoint, ...args] = [] } = run.order;
  if (image === undefined) throw new StartFailure(rejected('It has no image to start as a container.'));

  const envFile = join(run.directory, 'container.env');
  const variables = passVariables(run.env, run.order.env, run.record.account !== undefined);
  await writeFile(envFile, variables.file, { mode: 0o600 });
  const flags = [
    `--name=${name}`,
    `--env-file=${envFile}`,
    ...variables.flags,
    ...attachmentFlags(run),
    ...(entrypoint === undefined ? [] : [`--entrypoint=${entrypoint}`]),
    ...placeFlags(engine, run),
    ...volumeFlags(run.order, run.record.volume),
  ];
  try {
    const options = {
      timeoutMs: 0,
      signal: run.signal,
      env: { ...(process.env as Record<string, string>), ...variables.byName },
    };
    const { ok, complaint } = await createWithInit(engine.program, name, (more) =>
      runTool(engine.program, ['create', ...flags, ...more, '--', image, ...args], options),
    );
    if (ok) return;
    // Where the engine itself still answers, the fault is more likely the image's than the node's.
    const blame = !isNodesTrouble(complaint, image) && (await discoverEngine()).engine ? failed : rejected;
    throw new StartFailure(blame(`${engine.program} could not create a container from ${image}: ${complaint}`));
  } finally {
    await rm(envFile, { force: true });
  }
}

/** Process 1 ignores every signal that it has no handler for, so a program that is stopped there would sit out its grace. */
async function createWithInit(
  program: string,
  name: string,
  create: (flags: string[]) => Promise<ToolResult>,
): Promise<ToolResult> {
  const made = await create(['--init']);
  if (!made.ok) return NO_INIT_INSTALLED.test(made.complaint) ? create([]) : made;
  const { Entrypoint, Cmd } = (await inspectContainer(program, name))?.Config ?? {};
  const starts = [Entrypoint ?? [], Cmd ?? []].flat().find(Boolean) ?? '';
  if (!OWN_INIT.test(starts)) return made;
  await runTool(program, ['rm', '--force', '--volumes', name]);
  return create([]);
}

/** Read-only, since the agent may be unable to remove what an image's user would write there. `z` is for SELinux. */
function attachmentFlags({ order, directory }: RunToStart): string[] {
  const { script, stdin } = order;
  return [
    ...(hasFiles(order) ? [`--volume=${scratchOf(directory)}:${MOUNTED_FILES}:ro,z`] : []),
    ...(script ? [`--volume=${scriptOf(directory)}:${MOUNTED_SCRIPT}:ro,z`] : []),
    ...(stdin ? ['--interactive'] : []),
  ];
}

function placeFlags(
  { dialect }: Engine,
  { order: { workdir, gpus = [], grow, interactive }, record }: RunToStart,
): string[] {
  const devices = gpus.map(({ id }) => id);
  const dockerGpus = devices.length > 0 ? [`--gpus="device=${devices.join(',')}"`] : [];
  return [
    ...limitFlags(hardLimits(record.inForce, grow?.toBytes)),
    // The keeper has the output, within bounds. The engine's own copy would grow without any.
    '--log-driver=none',
    ...(interactive ? ['--interactive'] : []),
    ...(interactive === 'terminal' ? ['--tty'] : []),
    ...(record.account
      ? [`--user=${record.account.uid}:${record.account.gid}`, '--security-opt=no-new-privileges']
      : []),
    ...(workdir === undefined ? [] : [`--workdir=${workdir}`]),
    ...(record.port === undefined ? [] : [`--publish=${record.port}:${record.port}`]),
    ...(dialect === 'docker' ? dockerGpus : devices.map((id) => `--device=nvidia.com/gpu=${id}`)),
  ];
}
