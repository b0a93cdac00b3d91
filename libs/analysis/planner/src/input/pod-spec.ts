import { parseBytes, parseMillis, quoteValue } from '@berth/contracts';
import * as z from 'zod';
import { podRequest } from '../demand';
import { larger, NOTHING, plus, type Load } from '../load';
import { fields } from './fields';

const HOSTNAME_LABEL = 'kubernetes.io/hostname';

function quantity(parse: (text: string) => number | undefined, example: string): z.ZodOptional<z.ZodType<number>> {
  return z
    .unknown()
    .transform((input, context) => {
      const value = typeof input === 'string' || typeof input === 'number' ? parse(String(input)) : undefined;
      const message = `must be a quantity from 0 to 8Pi, such as ${example}, not ${quoteValue(input)}`;
      if (value === undefined) context.addIssue({ code: 'custom', message });
      return value ?? z.NEVER;
    })
    .optional();
}

const amounts = fields({
  cpu: quantity(parseMillis, '2 or 500m'),
  memory: quantity(parseBytes, '512Mi or 4G'),
  'ephemeral-storage': quantity(parseBytes, '10Gi'),
}).transform(({ cpu, memory, 'ephemeral-storage': disk, ...others }) => ({
  cpuMillis: cpu,
  memoryBytes: memory,
  diskBytes: disk,
  others: Object.keys(others),
}));

const resources = fields({ requests: amounts.optional(), limits: amounts.optional() });
const anyList = z.array(z.unknown()).default([]);
export const labels = z.record(z.string(), z.unknown()).default({});

const container = fields({
  resources: resources.prefault({}),
  restartPolicy: z.string().optional(),
  ports: z.array(fields({ hostPort: z.unknown().optional() })).default([]),
});
type Container = z.output<typeof container>;

const antiAffinityTerm = fields({
  topologyKey: z.string().optional(),
  labelSelector: fields({
    matchLabels: labels,
    matchExpressions: z.array(fields({ key: z.string(), operator: z.string(), values: anyList })).default([]),
  }).optional(),
});

export const podSpec = fields({
  containers: z.array(container).min(1),
  initContainers: z.array(container).default([]),
  resources: resources.prefault({}),
  overhead: amounts.optional(),
  nodeSelector: labels,
  tolerations: anyList,
  topologySpreadConstraints: anyList,
  resourceClaims: anyList,
  affinity: fields({
    nodeAffinity: z.unknown().optional(),
    podAffinity: z.unknown().optional(),
    podAntiAffinity: fields({
      requiredDuringSchedulingIgnoredDuringExecution: z.array(antiAffinityTerm).default([]),
    }).optional(),
  }).prefault({}),
});
export type PodSpec = z.output<typeof podSpec>;

type Requested = 'cpuMillis' | 'memoryBytes' | 'diskBytes';

function asked({ resources: { requests, limits } }: Container, resource: Requested): number | undefined {
  return requests?.[resource] ?? limits?.[resource];
}

function loadOfContainer(container: Container): Load {
  const amount = (resource: Requested): number => asked(container, resource) ?? 0;
  return {
    cpuMillis: amount('cpuMillis'),
    memoryBytes: amount('memoryBytes'),
    diskBytes: amount('diskBytes'),
    pods: 0,
  };
}

/** What Kubernetes's scheduler books for a pod. */
export function requestOf({ containers, initContainers, resources, overhead }: PodSpec): Load {
  // An init container runs beside the sidecars listed before it, and sidecars stay for the pod's whole life.
  let [sidecars, whileStarting] = [NOTHING, NOTHING];
  for (const init of initContainers) {
    const together = plus(sidecars, loadOfContainer(init));
    if (init.restartPolicy?.toLowerCase() === 'always') sidecars = together;
    whileStarting = larger(whileStarting, together);
  }
  const whileRunning = containers.reduce((load, each) => plus(load, loadOfContainer(each)), sidecars);
  const ofContainers = larger(whileStarting, whileRunning);

  // A pod's own limit stands in for its request only if no container asks for that resource.
  const ofPod = (resource: Requested): number => {
    const anyAsks = [...containers, ...initContainers].some((each) => asked(each, resource) !== undefined);
    return resources.requests?.[resource] ?? (anyAsks ? ofContainers[resource] : (resources.limits?.[resource] ?? 0));
  };
  return podRequest({
    cpuMillis: ofPod('cpuMillis') + (overhead?.cpuMillis ?? 0),
    memoryBytes: ofPod('memoryBytes') + (overhead?.memoryBytes ?? 0),
    diskBytes: ofContainers.diskBytes + (overhead?.diskBytes ?? 0),
  });
}

/** Whether a required anti-affinity keeps pods with these labels off each other's nodes. */
export function avoidsItself({ affinity }: PodSpec, own: Record<string, unknown>): boolean {
  const terms = affinity.podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? [];
  return terms.some(
    ({ topologyKey, labelSelector }) =>
      topologyKey === HOSTNAME_LABEL &&
      labelSelector !== undefined &&
      Object.entries(labelSelector.matchLabels).every(([key, value]) => own[key] === value) &&
      labelSelector.matchExpressions.every(({ key, operator, values }) =>
        operator === 'In' ? values.includes(own[key]) : operator === 'Exists' && Object.hasOwn(own, key),
      ),
  );
}

/** What a pod says about where it may run, that a plan does not model. */
export function unmodelled(spec: PodSpec): string[] {
  const { nodeAffinity, podAffinity, podAntiAffinity } = spec.affinity;
  const containers = [...spec.containers, ...spec.initContainers];
  const found = {
    'node selector': Object.keys(spec.nodeSelector).length > 0,
    'node affinity': nodeAffinity !== undefined,
    'pod affinity': podAffinity !== undefined,
    'anti-affinity, except a required one between its own pods on a node': podAntiAffinity !== undefined,
    'topology spread constraints': spec.topologySpreadConstraints.length > 0,
    'host ports': containers.some(({ ports }) => ports.some(({ hostPort }) => Boolean(hostPort))),
    'resource claims': spec.resourceClaims.length > 0,
    tolerations: spec.tolerations.length > 0,
  };
  const lists = [spec, ...containers].flatMap(({ resources: { requests, limits } }) => [requests, limits]);
  const otherResources = lists.flatMap((list) => list?.others ?? []).map((name) => `the resource ${name}`);
  return [...Object.entries(found).flatMap(([what, isThere]) => (isThere ? [what] : [])), ...otherResources];
}
