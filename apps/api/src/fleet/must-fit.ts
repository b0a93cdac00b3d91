import {
  formatBytes,
  limits,
  type Document,
  type DocumentProblem,
  type Flaw,
  type RunTemplate,
} from '@berth/contracts';
import type { Database } from '@berth/event-log';
import { sql, type RawBuilder } from 'kysely';
import { documentsRefused } from '../http/problems';
import type { ReadModels } from '../read-models';
import { workOf } from './node-groups';

/** Something that a run needs of a node, as a condition on a row of the nodes' list. */
type Need = Flaw & { holds: RawBuilder<boolean> };

const json = (value: unknown): RawBuilder<unknown> => sql`${JSON.stringify(value)}::text::jsonb`;
const offers = (key: string, amount: number): RawBuilder<boolean> =>
  sql`(view -> 'capacity' ->> ${key}::text)::bigint >= ${amount}`;

/** Each narrows the nodes that the ones before it have left. */
function needsOf({ nodes, avoidNodes = [], nodeLabels = {}, gpu, size }: RunTemplate): Need[] {
  const needs: Need[] = [];
  const need = (key: string, holds: RawBuilder<boolean>, problem: string): void =>
    void needs.push({ path: key.split('.'), holds, problem });
  const lacks = 'no node that it may go to has';
  if (nodes) need('nodes', sql`${json(nodes)} @> to_jsonb(key)`, 'names no node of the fleet');
  if (avoidNodes.length > 0) need('avoidNodes', sql`not ${json(avoidNodes)} @> to_jsonb(key)`, 'leaves no node');
  const labels = Object.entries(nodeLabels).map((label) => label.join('='));
  if (labels.length > 0)
    need('nodeLabels', sql`view -> 'labels' @> ${json(nodeLabels)}`, `${lacks} ${labels.join(' and ')}`);
  if (gpu) {
    const suits = gpu.models ? sql`${json(gpu.models)} @> (device -> 'model')` : sql`true`;
    const found = sql`select count(*) from jsonb_array_elements(view -> 'capacity' -> 'gpus') as device where ${suits}`;
    need(
      'resources.gpu',
      sql`(${found}) >= ${gpu.count}`,
      `${lacks} ${gpu.count} of ${gpu.models?.join(' or ') ?? 'any GPU'}`,
    );
  }
  if ('profile' in size) return needs;
  need(
    'resources.memory',
    offers('memoryBytes', size.memoryBytes),
    `${lacks} ${formatBytes(size.memoryBytes)} of memory`,
  );
  need('resources.cpu', offers('cpuMillis', size.cpuMillis), `${lacks} ${size.cpuMillis / 1000} CPUs`);
  return needs;
}

async function unmetNeed({ db }: Database, needs: Need[]): Promise<Flaw | undefined> {
  const someNodeMeets = async (some: Need[]): Promise<boolean> => {
    const all = sql.join([sql`status <> 'observing'`, ...some.map(({ holds }) => holds)], sql` and `);
    return (await sql`select 1 from nodes where ${all} limit 1`.execute(db)).rows.length > 0;
  };
  // A fleet that has yet to join is no reason to refuse.
  if ((await someNodeMeets(needs)) || !(await someNodeMeets([]))) return undefined;
  for (const [at, { path, problem }] of needs.entries())
    if (!(await someNodeMeets(needs.slice(0, at + 1)))) return { path, problem };
  return undefined;
}

/** Refuses work of which no listed node could hold one run, even when it is idle and whatever its status. */
export async function requireFit(
  database: Database,
  models: ReadModels,
  documents: readonly Document[],
  written: readonly unknown[],
): Promise<void> {
  const problems: DocumentProblem[] = [];
  const fitting = new Set<string>();
  for (const [document, parsed] of documents.entries()) {
    const work = workOf(parsed, written[document]);
    const key = JSON.stringify({ ...work?.template, launch: undefined });
    if (!work || fitting.has(key) || problems.length === limits.problems) continue;
    const needs = needsOf(work.template);
    // Only a refusal waits for the list, in case the node has just joined.
    const flaw =
      (await unmetNeed(database, needs)) && (await models.catchUp('nodes').then(() => unmetNeed(database, needs)));
    if (flaw) problems.push({ document, path: [...work.path, ...flaw.path], problem: flaw.problem });
    else fitting.add(key);
  }
  if (problems.length > 0) throw documentsRefused(problems);
}
