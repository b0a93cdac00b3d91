import type { ApiClient } from '@berth/client';
import { count, InputError, listQueries, type ListName, type Views } from '@berth/contracts';
import { connect } from '../connect';
import { listTable } from '../display/lists';
import { print, say } from '../display/terminal';
import { checkFlags } from '../flags';

const ITEM_ROUTES = { nodes: 'node', services: 'service', jobs: 'job', runs: 'run', profiles: 'profile' } as const;

interface Filters {
  status?: string;
  workload?: string;
  job?: string;
  node?: string;
}

export interface GetOptions extends Filters {
  json?: boolean;
}

export async function get(list: ListName, id: string | undefined, { json, ...filters }: GetOptions): Promise<void> {
  checkFlags(listQueries[list], filters);
  const filtered = Object.keys(filters).length > 0;
  if (id !== undefined && filtered) throw new InputError({ problem: 'Give either an id or filters, not both.' });

  const client = connect();
  const items =
    id === undefined
      ? await fetchAll(client, list, filters)
      : [await client.call(ITEM_ROUTES[list], { params: { id } })];

  if (json) await print([JSON.stringify(items)]);
  else if (items.length > 0) await print(listTable(list, items, Date.now()));
  else say(filtered ? `No ${list} match.` : `There are no ${list}.`);
}

async function fetchAll(client: ApiClient, list: ListName, filters: Filters): Promise<Views[ListName][]> {
  const items: Views[ListName][] = [];
  let lag: number | undefined;
  for await (const page of client.pages(list, filters)) {
    lag ??= page.head - page.position;
    items.push(...page.items);
  }
  if (lag) say(`This list is ${count(lag, 'event')} behind the log: its service is busy or down.`);
  return items;
}
