import { describe, expect, it } from 'vitest';
import * as z from 'zod';
import { defaultPolicy } from '../policy/policy';
import { layerSizes, weightCount } from '../policy/redundancy';
import { retentionPolicy } from '../policy/retention';
import { documentOf } from './document-of';
import { documentKinds } from './kinds';
import { documentSchemas, parseDocuments } from './parse-documents';

const attached = (kind: string) => ({ attachment: `${kind}-${'0f'.repeat(16)}` });

/** Between them, these have every key that services and jobs share. No value is a default, or a round figure. */
const WORKLOADS = [
  { command: ['serve'] },
  { command: ['python3', 'train.py'], name: 'python3-3fa9c1' },
  { command: ['python3', 'train.py'], name: 'python3-3fa9c1', family: 'python3-3fa9c1' },
  { image: 'nginx:1.27', profile: 'jvm', resources: { gpu: 2 }, health: { command: ['true'] }, port: 8080 },
  { wasm: 'a.wasm', resources: { memory: '256Mi' } },
  { script: attached('script'), args: ['-v'], stdin: attached('file'), privateEnv: attached('env') },
  {
    command: ['serve'],
    team: 'bio',
    family: 'servers',
    resources: { cpu: '1234m', memory: 123_456_789, gpu: 0.125, gpuModels: ['h100'], gpuMemory: '4G' },
    env: { timeoutMs: '5', sizeBytes: '1' },
    envFile: 'a.env',
    secrets: { PASSWORD: 'db' },
    files: {
      'a/run.sh': { ...attached('file'), executable: true },
      modelBytes: { url: 'https://example.com/m', sha256: '0f'.repeat(32) },
    },
    workdir: '/srv',
    port: 'auto',
    health: { http: '/healthz', every: '1500ms', within: '1h2m3s' },
    output: { stdout: 'out-%a', stderr: 'err-%a', append: false },
    stop: { signal: 'INT', to: 'main', grace: '0s', delay: '5s', warn: { signal: 'USR1', before: '90s', to: 'main' } },
    token: true,
    endpoints: { db: { env: 'DB', file: 'db.conf', format: '{port}', onChange: 'HUP', optional: true } },
    nodeLabels: { zone: 'a' },
    nodes: ['n1'],
    avoidNodes: ['n2'],
    spreadBy: 'rack',
    maxPerNode: 2,
    priority: -3,
    oomExitCodes: [3],
  },
];

const JOBS = [
  { command: ['a'], tasks: 4, retries: 2, maxRunning: 4, gang: true, preemptible: true, timeout: '1d2h3m4s5ms' },
  { command: ['a'], inputBytes: 52_001, inputKey: 'x', branch: 'main', groupId: '8812', redundancy: 'coded' },
  { command: ['a'], indexes: '1-3,7', hold: true, startAt: '2h', serial: 'a', annotations: { by: 'me' } },
  { command: ['a', '{}'], each: attached('lines'), tasks: 200 },
  { command: ['a', '{}'], each: attached('lines'), indexes: '7,81' },
  { command: ['a'], interactive: 'terminal' },
];

const network = {
  version: 1,
  state: 1,
  means: [0],
  deviations: [1],
  weights: Array(weightCount(layerSizes(1))).fill(0.5),
};

const SAMPLES: Record<(typeof documentKinds)[number], object[]> = {
  service: [
    ...WORKLOADS,
    { command: ['a'], replicas: 0, restartOnNode: false },
    { command: ['a'], everyNode: true, volume: true, update: 'stopFirst', roll: { step: 2 } },
    { command: ['a'], rebalance: true, roll: { step: '30%', provenAfter: '90s', haltAfter: 2 } },
    { image: 'redis', volume: '/data' },
  ],
  job: [
    ...WORKLOADS,
    ...JOBS,
    {
      command: ['a'],
      after: [{ job: 'b-1', when: 'failed', task: 2 }],
      unmet: 'wait',
      startAt: '2030-01-01T00:00:00Z',
    },
  ],
  schedule: [
    { cron: '@daily', team: 'bio', timeZone: 'Europe/Rome', overlap: 'queue', job: { command: ['a'] } },
    ...[...WORKLOADS, ...JOBS].map(({ name, team, ...job }) => ({ name: name ?? 'a', team, cron: '@daily', job })),
  ],
  profile: [
    {},
    { team: 'bio', memory: '1537Mi', cpu: 2.5, slots: 3 },
    { sizing: { mode: 'auto', policy: 'tight', minMemory: '100M', maxMemory: '65537Mi', maxSlots: 9 } },
  ],
  team: [{}, { share: 0.5, quota: { cpu: 64, memory: '512Gi', gpu: 0.5 }, maxPriority: 10 }, { quota: { gpu: 0 } }],
  webhook: [{ url: attached('secret'), signingKey: attached('secret'), events: ['node.lost:silent'], team: 'bio' }],
  policy: [
    documentOf({ kind: 'policy', spec: { ...defaultPolicy, retention: retentionPolicy.defaults } }),
    { placement: { rules: [{ workload: 'a', nodeLabels: { a: 'b' }, points: 5 }] }, redundancy: { network } },
    { sizing: { growTo: '4G', overhead: '1Gi' } },
    { sizing: { growTo: '12.5%' }, placement: { nodeGroups: [{ name: 'gpu', nodeLabels: { gpu: 'yes' } }] } },
  ],
};

/** Another way to write a key that does come back. Content comes back as an id, and a node group as its labels. */
const OTHER_SPELLINGS =
  /^(resources\.profile|nodeGroup|(url|signingKey)\.from|(stdin|files\.\*)\.(text|base64|from|folder).*)$/;

function parsed(document: object) {
  const result = parseDocuments([document]);
  if (!result.ok) throw new Error(JSON.stringify({ document, problems: result.problems }));
  return result.documents[0];
}

/** `stop.warn.signal`, with `*` for the items of a list and the keys that a user chooses. */
function pathsIn(schema: unknown, path: string[] = []): string[][] {
  if (typeof schema !== 'object' || schema === null) return [];
  const { properties = {}, items, additionalProperties, anyOf = [], oneOf = [], allOf = [] } = schema;
  return [
    ...Object.entries(properties).flatMap(([key, inner]) => [[...path, key], ...pathsIn(inner, [...path, key])]),
    ...[items, additionalProperties].flatMap((inner) => pathsIn(inner, [...path, '*'])),
    ...[...anyOf, ...oneOf, ...allOf].flatMap((other) => pathsIn(other, path)),
  ];
}

function has(value: unknown, [key, ...rest]: string[]): boolean {
  if (key === undefined) return value !== undefined;
  if (typeof value !== 'object' || value === null) return false;
  return (key === '*' ? Object.values(value) : [value[key]]).some((inner) => has(inner, rest));
}

describe.each(documentKinds)('the document of a %s', (kind) => {
  const originals = () =>
    SAMPLES[kind].map((sample) => parsed({ kind, ...(kind !== 'policy' && { name: 'a' }), ...sample }));

  it('gives the spec that it was written from', () => {
    for (const original of originals()) expect(parsed(documentOf(original))).toEqual(original);
  });

  it('has every key come back, which for a new key takes a sample above', () => {
    const written = originals().map(documentOf);
    const paths = pathsIn(z.toJSONSchema(documentSchemas[kind], { io: 'input', unrepresentable: 'any' }));
    expect(paths.length).toBeGreaterThan(3);
    const lost = paths.filter((path) => !written.some((document) => has(document, path))).map((path) => path.join('.'));
    expect(lost.filter((path) => !OTHER_SPELLINGS.test(path))).toEqual([]);
  });
});

it('leaves out defaults, the owner, and what the API added to a job', () => {
  const { spec } = parsed({ kind: 'job', name: 'build', command: ['make'], after: 'fetch-1' });
  spec.template.launch.user = 'ada';
  const added = { owner: 'ada', member: true, schedule: 'nightly', after: [{ ...spec.after[0], result: 'succeeded' }] };
  expect(documentOf({ kind: 'job', spec: { ...spec, ...added } })).toEqual({
    kind: 'job',
    name: 'build',
    command: ['make'],
    resources: { cpu: '100m' },
    after: [{ job: 'fetch-1', when: 'succeeded' }],
  });
});
