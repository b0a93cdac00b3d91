import * as z from 'zod';
import { MINUTE_MS, SECOND_MS } from '../duration';
import type { GpuRequest, JobSpec, Launch, RunTemplate, ServiceSpec } from '../events/specs';
import type { Resources } from '../fields';
import { limits } from '../limits';
import { MiB } from '../quantity';
import {
  byteCount,
  choice,
  cpu,
  filledText,
  labelKey,
  labelSelector,
  mapping,
  memory,
  name,
  positiveDuration,
  scalar,
} from './values';

export const DEFAULT_RESOURCES: Resources = { cpuMillis: 100, memoryBytes: 256 * MiB };

const argumentList = z
  .array(scalar, {
    error: ({ input }) =>
      typeof input === 'string' ? 'must be a list, such as [make, test] or [sh, -c, "make && make test"]' : undefined,
  })
  .refine(([program]) => Boolean(program), 'must begin with a program');

const health = mapping({
  http: filledText.startsWith('/', 'must be a path, such as /healthz').optional(),
  command: argumentList.optional(),
  every: positiveDuration.default(5 * SECOND_MS),
  within: positiveDuration.default(MINUTE_MS),
})
  .refine(({ http, command }) => (http === undefined) !== (command === undefined), 'needs either http or command')
  .transform(({ every, within, ...check }) => ({ ...check, everyMs: every, withinMs: within }));

const resources = mapping({
  cpu: cpu.optional(),
  memory: memory.optional(),
  gpu: z
    .number()
    .min(0)
    .max(limits.gpusPerNode)
    .refine((gpus) => gpus < 1 || Number.isInteger(gpus), 'must be a whole number, or a fraction of one GPU')
    .optional(),
  gpuModels: z.array(scalar).min(1).max(limits.labels).optional(),
  gpuMemory: memory.optional(),
  profile: name.optional(),
});

const workloadShape = {
  kind: z.string(),
  name,
  command: argumentList.optional(),
  image: filledText.regex(/^[^\s-]\S*$/, 'must be an image reference, such as nginx:1.27').optional(),
  wasm: filledText.optional(),
  resources: resources.optional(),
  profile: name.optional(),
  env: z.record(filledText.regex(/^[^=]*$/, 'must not hold "="'), scalar).optional(),
  envFile: filledText.optional(),
  workdir: filledText.optional(),
  port: z
    .union([z.literal('auto'), z.int().min(1).max(65_535)], { error: 'must be auto, or a number from 1 to 65535' })
    .optional(),
  health: health.optional(),
  nodeLabels: labelSelector.optional(),
  spreadBy: labelKey.optional(),
  maxPerNode: z.int().min(1).optional(),
  priority: z.int().default(0),
  oomExitCodes: z.array(z.int().min(1).max(255)).max(255).optional(),
};

type WorkloadDocument = z.infer<z.ZodObject<typeof workloadShape>>;

function checkWorkload(document: WorkloadDocument, context: z.RefinementCtx): void {
  const { resources: asked = {} } = document;
  const refuse = (key: string, message: string): void =>
    context.addIssue({ code: 'custom', path: key.split('.'), message });

  if (!document.command && !document.image && !document.wasm) {
    refuse('command', 'is required, unless there is an image or a wasm module to start');
  }
  if (document.profile && asked.profile) refuse('resources.profile', 'is already given as profile');
  for (const key of ['cpu', 'memory'] as const) {
    if ((document.profile ?? asked.profile) && asked[key] !== undefined) {
      refuse(`resources.${key}`, 'is set by the profile; remove one of the two');
    }
  }
  for (const key of ['gpuModels', 'gpuMemory'] as const) {
    if (asked[key] !== undefined && !asked.gpu) refuse(`resources.${key}`, 'needs resources.gpu as well');
  }
  if (document.health?.http && !document.port) refuse('health.http', 'needs a port to ask on, such as port: auto');
}

function gpuRequestOf({ gpu, gpuModels, gpuMemory }: z.infer<typeof resources>): GpuRequest | undefined {
  if (!gpu) return undefined;
  const millis = Math.max(1, Math.round(Math.min(gpu, 1) * 1000));
  return { count: Math.ceil(gpu), millis, models: gpuModels, memoryBytes: gpuMemory };
}

function templateOf(document: WorkloadDocument, timeoutMs?: number): RunTemplate {
  const { command, image, wasm, env, envFile, workdir, port, health, oomExitCodes } = document;
  const { resources: asked = {}, nodeLabels, spreadBy, maxPerNode } = document;
  const launch: Launch = { command, image, wasm, env, envFile, workdir, port, health, oomExitCodes, timeoutMs };
  const profile = document.profile ?? asked.profile;
  const size = profile
    ? { profile }
    : {
        cpuMillis: asked.cpu ?? DEFAULT_RESOURCES.cpuMillis,
        memoryBytes: asked.memory ?? DEFAULT_RESOURCES.memoryBytes,
      };
  return { launch, size, gpu: gpuRequestOf(asked), nodeLabels, spreadBy, maxPerNode };
}

export const serviceDocument = mapping({
  ...workloadShape,
  replicas: z.int().min(0).max(limits.replicas).default(1),
})
  .superRefine(checkWorkload)
  .transform((document): ServiceSpec => {
    const { name, priority, replicas } = document;
    return { name, priority, replicas, template: templateOf(document) };
  });

export const jobDocument = mapping({
  ...workloadShape,
  tasks: z.int().min(1).max(limits.tasks).default(1),
  retries: z.int().min(0).max(1000).default(0),
  timeout: positiveDuration.optional(),
  inputBytes: byteCount.optional(),
  inputKey: scalar.pipe(z.string().min(1).max(limits.idLength)).optional(),
  redundancy: choice(['none', 'replicated', 'coded']).default('none'),
})
  .superRefine(checkWorkload)
  .transform((document): JobSpec => {
    const { name, priority, tasks, retries, timeout, inputBytes, inputKey } = document;
    const redundancy = document.redundancy === 'none' ? undefined : document.redundancy;
    return {
      name,
      priority,
      tasks,
      retries,
      redundancy,
      inputBytes,
      inputKey,
      template: templateOf(document, timeout),
    };
  });
