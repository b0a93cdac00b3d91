import type { ApiClient } from '@berth/client';
import { InputError } from '@berth/contracts';
import { parseYaml, readSource, type Source, type WrittenDocument } from '@berth/documents';
import { documentDemand, tableDemand, type Demand, type LiveState } from '@berth/planner';

/** The schemas in CustomResourceDefinitions nest far deeper than any of Berth's documents. */
const MAX_NESTING = 128;

/** The name decides. Without a telling one, as on standard input, whatever has a `kind` key is not a table. */
function isTable({ file, text }: Source): boolean {
  if (/\.(csv|tsv)$/i.test(file)) return true;
  return !/\.(ya?ml|json)$/i.test(file) && !/(^|[\s{,])["']?kind["']? ?:/i.test(text);
}

function documentsOf(source: Source): WrittenDocument[] {
  const documents = parseYaml(source, MAX_NESTING);
  if (documents.length === 0) throw new InputError({ where: { file: source.file }, problem: 'holds no documents' });
  return documents;
}

export async function readDemands(paths: string[]): Promise<Demand[]> {
  const sources: Source[] = [];
  for (const path of paths) sources.push(await readSource(path));
  const documents = sources.filter((source) => !isTable(source)).flatMap(documentsOf);
  return [...sources.filter(isTable).map(tableDemand), documentDemand(documents)];
}

export async function readLiveState(client: ApiClient): Promise<LiveState> {
  const [nodes, services, jobs, runs, profiles] = await Promise.all([
    client.list('nodes'),
    client.list('services'),
    client.list('jobs', { status: 'pending,waiting,running' }),
    client.list('runs', { status: 'assigned,running' }),
    client.list('profiles'),
  ]);
  return { nodes, services, jobs, runs, profiles };
}
