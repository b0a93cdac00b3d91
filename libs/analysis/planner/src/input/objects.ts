import * as z from 'zod';
import { fields, read, type Written } from './fields';
import { labels } from './pod-spec';

const WORKLOAD_KINDS = [
  'Deployment',
  'StatefulSet',
  'ReplicaSet',
  'ReplicationController',
  'DaemonSet',
  'Job',
  'Pod',
] as const;
export type WorkloadKind = (typeof WORKLOAD_KINDS)[number];

/** A custom resource may borrow a built-in kind's name, but not its group. */
const BUILT_IN_GROUP = /^(?:(?:apps|batch|extensions)\/)?[^/]*$/i;
/** Berth's own documents have none of these keys. */
const KUBERNETES_KEY = /^(?:apiVersion|metadata|items|spec)$/i;

const name = z.union([z.string(), z.number()], { error: 'must be text' }).transform(String);
const owner = fields({ kind: z.string(), name, controller: z.boolean().optional() });

const head = fields({
  apiVersion: z.string().trim().default(''),
  kind: z
    .string()
    .trim()
    .regex(/^[a-z][a-z\d-]*$/i, 'must be plain letters and digits, such as Deployment')
    .optional(),
  items: z.unknown().optional(),
  metadata: fields({
    name: name.optional(),
    generateName: name.optional(),
    namespace: name.optional(),
    labels,
    ownerReferences: z.array(owner).default([]),
  }).prefault({}),
});

const list = fields({ items: z.array(z.unknown()).default([]) });
const ofSomeKind = fields({ kind: z.string() });

export interface KubernetesObject extends Written {
  kind: string;
  /** Its kind, if that is one whose pods a plan can count. */
  workload?: WorkloadKind;
  name?: string;
  namespace: string;
  labels: Record<string, unknown>;
  owner?: { kind: string; name: string };
}

export function isKubernetes({ value }: Written): boolean {
  return typeof value === 'object' && value !== null && Object.keys(value).some((key) => KUBERNETES_KEY.test(key));
}

/** The object that a document holds, or the items of a list. Those of a `PodList` need not say that they are pods. */
export function objectsOf(written: Written, impliedKind?: string): KubernetesObject[] {
  const { apiVersion, metadata, items, kind: givenKind } = read(head, written);
  const kind = givenKind ?? impliedKind ?? read(ofSomeKind, written).kind;
  if (/^list$/i.test(kind) || (/list$/i.test(kind) && items !== undefined)) {
    const itemKind = kind.slice(0, -'List'.length) || undefined;
    return read(list, written).items.flatMap((value, index) =>
      objectsOf({ value, placeOf: (path) => written.placeOf(['items', index, ...path]) }, itemKind),
    );
  }
  const workload = WORKLOAD_KINDS.find((known) => known.toLowerCase() === kind.toLowerCase());
  return [
    {
      ...written,
      kind,
      workload: BUILT_IN_GROUP.test(apiVersion) ? workload : undefined,
      name: metadata.name ?? metadata.generateName,
      namespace: metadata.namespace || 'default',
      labels: metadata.labels,
      owner: metadata.ownerReferences.find(({ controller }) => controller) ?? metadata.ownerReferences[0],
    },
  ];
}
