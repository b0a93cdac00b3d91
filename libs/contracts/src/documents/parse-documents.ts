import * as z from 'zod';
import type { JobSpec, ProfileSpec, ScheduleSpec, ServiceSpec, TeamSpec } from '../events/specs';
import type { DocumentProblem, Flaw } from '../http/answers';
import { limits } from '../limits';
import { policyDocument, type PolicySpec } from '../policy/policy';
import { formatBytes, KiB } from '../quantity';
import type { WebhookSpec } from '../webhooks';
import { plainWording } from '../wording';
import { describeCycle, orderByAfter } from './after';
import { documentKinds } from './kinds';
import { profileDocument } from './profile';
import { scheduleDocument } from './schedule';
import { teamDocument } from './team';
import { choice } from './values';
import { webhookDocument } from './webhook';
import { jobDocument, serviceDocument } from './workload';

/** Room for what a spec has beyond its document: defaults, and longer names of keys. */
const DEFAULTS_BYTES = 4 * KiB;

export const documentSchemas = {
  service: serviceDocument,
  job: jobDocument,
  profile: profileDocument,
  policy: policyDocument,
  team: teamDocument,
  schedule: scheduleDocument,
  webhook: webhookDocument,
};
const header = z.object({ kind: choice(documentKinds) });

export type Document =
  | { kind: 'service'; spec: ServiceSpec }
  | { kind: 'job'; spec: JobSpec }
  | { kind: 'profile'; spec: ProfileSpec }
  | { kind: 'policy'; spec: PolicySpec }
  | { kind: 'team'; spec: TeamSpec }
  | { kind: 'schedule'; spec: ScheduleSpec }
  | { kind: 'webhook'; spec: WebhookSpec };

export type ParsedDocuments = { ok: true; documents: Document[] } | { ok: false; problems: DocumentProblem[] };

/** Checks documents as people write them and turns them into specs. One bad document refuses them all. */
export function parseDocuments(inputs: readonly unknown[]): ParsedDocuments {
  if (inputs.length > limits.documentsPerApply) {
    const problem = `is past the limit of ${limits.documentsPerApply} documents at once; apply them in parts`;
    return { ok: false, problems: [{ document: limits.documentsPerApply, path: [], problem }] };
  }
  const documents: Document[] = [];
  const problems: DocumentProblem[] = [];
  const seen = new Set<string>();
  for (const [index, input] of inputs.entries()) {
    const parsed = parseDocument(input);
    const flaws = Array.isArray(parsed) ? parsed : [...oversized(parsed, input), ...repeated(parsed, seen)];
    problems.push(...flaws.slice(0, limits.problems - problems.length).map((flaw) => ({ document: index, ...flaw })));
    if (problems.length === limits.problems) break;
    if (!Array.isArray(parsed)) documents.push(parsed);
  }
  if (problems.length === 0) problems.push(...cycleIn(documents));
  return problems.length > 0 ? { ok: false, problems } : { ok: true, documents };
}

function cycleIn(documents: readonly Document[]): DocumentProblem[] {
  const jobs = documents.flatMap(({ kind, spec }) => (kind === 'job' ? [spec] : []));
  const sorted = jobs.some(({ after }) => after) ? orderByAfter(jobs) : undefined;
  if (!sorted || !('cycle' in sorted)) return [];
  const { cycle } = sorted;
  const document = documents.findIndex(({ kind, spec }) => kind === 'job' && spec.name === cycle[0] && spec.after);
  return [{ document, path: ['after'], problem: `makes a cycle, so none of it could start: ${describeCycle(cycle)}` }];
}

function parseDocument(input: unknown): Document | Flaw[] {
  const head = header.safeParse(input, { error: plainWording });
  if (!head.success) return head.error.issues.map(flawOf);
  const { kind } = head.data;
  const body = documentSchemas[kind].safeParse(input, { error: plainWording });
  return body.success ? ({ kind, spec: body.data } as Document) : body.error.issues.map(flawOf);
}

function flawOf(issue: z.core.$ZodIssue): Flaw {
  const path = issue.path.filter((key) => typeof key !== 'symbol');
  return {
    path: issue.code === 'unrecognized_keys' ? [...path, ...issue.keys.slice(0, 1)] : path,
    problem: issue.message,
  };
}

function encodedBytes(value: unknown): number {
  return new TextEncoder().encode(JSON.stringify(value)).length;
}

/** The limit is on what the user wrote, but the spec is what must fit in a message, and it quotes every bare argument. */
function oversized({ spec }: Document, input: unknown): Flaw[] {
  // A UTF-16 unit takes at most three bytes, so most documents need no encoding.
  if (3 * JSON.stringify(spec).length <= limits.documentBytes) return [];
  const [writtenBytes, specBytes] = [encodedBytes(input), encodedBytes(spec)];
  const bytes = specBytes > limits.documentBytes + DEFAULTS_BYTES ? specBytes : Math.min(writtenBytes, specBytes);
  if (bytes <= limits.documentBytes) return [];
  const parts = Object.entries('template' in spec ? spec.template.launch : spec);
  const [largest] = parts.sort(([, a], [, b]) => encodedBytes(b) - encodedBytes(a));
  const limit = formatBytes(limits.documentBytes);
  const size = formatBytes(bytes) === limit ? `${bytes} bytes` : formatBytes(bytes);
  const problem =
    `makes the document ${size}, past the limit of ${limit} that fits in one message; ` +
    'put large data in a file on the node';
  return [{ path: largest ? [largest[0]] : [], problem }];
}

/** A job may be submitted twice in one file, but two versions of anything else with a name are a slip. */
function repeated({ kind, spec }: Document, seen: Set<string>): Flaw[] {
  if (kind === 'job' || kind === 'policy') return [];
  const title = `${kind} ${spec.name}`;
  if (seen.has(title)) return [{ path: ['name'], problem: `${title} is defined twice; keep one of the two` }];
  seen.add(title);
  return [];
}
