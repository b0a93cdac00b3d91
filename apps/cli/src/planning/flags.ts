import { InputError, limits, plainWording, quoteValue, written } from '@berth/contracts';
import { NOTHING, planLimits, type NodeType, type Reserve, type Rules } from '@berth/planner';
import * as z from 'zod';
import { numberFlag } from '../flags/number';

const MAX_SURVIVE = 100;
const MAX_ZONES = 100;
const MAX_NODE_TYPES = 50;
const SPELLINGS = new Map<unknown, string>(
  Object.entries({ gpus: 'gpu', gpumodel: 'gpuModel', gpumemory: 'gpuMemory' }),
);

export interface RuleFlags {
  node?: string[];
  reserve?: string;
  fill?: string;
  minNodes?: string;
  survive?: string;
  zones?: string;
  nodes?: string;
}

const whole = (min: number, max: number): z.ZodType<number> => numberFlag(z.number().min(min).max(max).int());
const positive = (amount: z.ZodType<number>): z.ZodType<number> =>
  amount.refine((value) => value > 0, 'must be more than 0');

const percent = numberFlag(
  z
    .number()
    .max(100)
    .gt(1, 'must be a percentage above 1, such as 70')
    .multipleOf(0.01, 'may have two decimals at most'),
);

const nodeType = written
  .mapping({
    cpu: positive(written.cpu),
    memory: positive(written.memory),
    disk: positive(written.memory).default(Infinity),
    pods: whole(1, planLimits.pods).default(Infinity),
    gpu: whole(0, limits.gpusPerNode).default(0),
    gpuModel: written.filledText.optional(),
    gpuMemory: positive(written.memory).optional(),
    price: numberFlag(z.number().min(0)).optional(),
    name: written.filledText.optional(),
  })
  .refine(
    ({ gpu, gpuModel, gpuMemory }) => gpu > 0 || (gpuModel ?? gpuMemory) === undefined,
    'needs gpu= beside gpuModel= and gpuMemory=',
  )
  .transform(({ cpu, memory, disk, pods, gpu, gpuModel, gpuMemory, price, name }): NodeType => {
    const size = { cpuMillis: cpu, memoryBytes: memory, diskBytes: disk, pods, gpuMillis: gpu * 1000 };
    return { name, size, gpu: gpu > 0 ? { model: gpuModel, memoryBytes: gpuMemory } : undefined, price };
  });

const reserveAmounts = written
  .mapping({ cpu: written.cpu.default(0), memory: written.memory.default(0), disk: written.memory.default(0) })
  .transform(({ cpu, memory, disk }): Reserve => ({
    ...NOTHING,
    cpuMillis: cpu,
    memoryBytes: memory,
    diskBytes: disk,
  }));

function parseFlag<T>(flag: string, schema: z.ZodType<T>, input: unknown): T {
  const parsed = schema.safeParse(input, { error: plainWording });
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues.map((issue) => {
    const [part] = issue.code === 'unrecognized_keys' ? issue.keys : issue.path;
    return { where: { key: part === undefined ? flag : `${flag} ${String(part)}` }, problem: issue.message };
  });
  throw new InputError(...problems);
}

/** `cpu=2,memory=4Gi` as a mapping. */
function pairsOf(flag: string, text: string, wanted: string): Record<string, string> {
  const pairs = new Map<string, string>();
  for (const part of text.split(',')) {
    const [, typed, value] = /^\s*([\w-]+)\s*=(.*)$/.exec(part) ?? [];
    const plain = typed?.toLowerCase().replace(/[_-]/g, '');
    const key = SPELLINGS.get(plain) ?? typed?.toLowerCase();
    if (key === undefined || value === undefined || pairs.has(key)) {
      throw new InputError({
        where: { key: flag },
        problem: `must be ${wanted}, with each key once, not ${quoteValue(text)}`,
      });
    }
    pairs.set(key, value.trim());
  }
  return Object.fromEntries(pairs);
}

function reserveOf(text: string): Reserve {
  if (/^gke$/i.test(text)) return 'gke';
  if (/^none$/i.test(text)) return NOTHING;
  return parseFlag('--reserve', reserveAmounts, pairsOf('--reserve', text, 'none, gke or such as cpu=1,memory=2Gi'));
}

export function nodeTypesOf({ node = [] }: RuleFlags): NodeType[] {
  const where = { key: '--node' };
  if (node.length > MAX_NODE_TYPES)
    throw new InputError({ where, problem: `is past the limit of ${MAX_NODE_TYPES} sizes` });
  const types = node.map((text) =>
    parseFlag('--node', nodeType, pairsOf('--node', text, 'such as cpu=16,memory=64Gi')),
  );
  if (new Set(types.map(({ price }) => price === undefined)).size > 1) {
    throw new InputError({ where, problem: 'only some sizes have a price=', hint: 'Give one to each, or to none.' });
  }
  return types;
}

export function rulesOf(flags: RuleFlags, defaults: Rules): Rules {
  const given = (flag: string, text: string | undefined, schema: z.ZodType<number>): number | undefined =>
    text === undefined ? undefined : parseFlag(flag, schema, text.trim());
  return {
    reserve: flags.reserve === undefined ? defaults.reserve : reserveOf(flags.reserve),
    fillPercent: given('--fill', flags.fill?.replace(/%$/, ''), percent) ?? defaults.fillPercent,
    minNodes: given('--min-nodes', flags.minNodes, whole(0, planLimits.nodes)) ?? defaults.minNodes,
    survive: given('--survive', flags.survive, whole(0, MAX_SURVIVE)) ?? defaults.survive,
    zones: given('--zones', flags.zones, whole(2, MAX_ZONES)),
    nodes: given('--nodes', flags.nodes, whole(1, planLimits.nodes)),
  };
}
