import { ApiError, type ApiClient } from '@berth/client';
import { count, InputError, type ListName, type Views } from '@berth/contracts';
import { connect, ifFound, patiently } from '../connect';
import { listTable } from '../display/lists';
import { showingWait } from '../display/progress';
import { print, say } from '../display/terminal';
import { findJob } from '../find-job';

const ITEM_ROUTES = {
  nodes: 'node',
  services: 'service',
  jobs: 'job',
  runs: 'run',
  profiles: 'profile',
  teams: 'team',
  schedules: 'schedule',
  volumes: 'volume',
} as const;

/** A week of finished work can be millions of items, which nobody reads in a terminal. */
const LAST_IN_TERMINAL: Partial<Record<ListName, number>> = { jobs: 1000, runs: 1000 };

type Tell = (line: string) => void;

interface Filters {
  status?: string;
  team?: string;
  owner?: string;
  workload?: string;
  job?: string;
  node?: string;
  at?: string;
}

export interface GetOptions extends Filters {
  json?: boolean;
  yaml?: boolean;
  watch?: boolean;
  last?: string;
}

export async function get(list: ListName, ids: string[], options: GetOptions): Promise<void> {
  const { json, watch, ...flags } = options;
  const check = async (): Promise<string | undefined> => (await import('../flags/lists')).checkListFlags(list, flags);
  // The schemas take long to load. Plain filters go to the API as they are, so they are checked only after a failure.
  const isPlain = (flags.at ?? flags.job) === undefined && /^[1-9]\d{0,8}$/.test(flags.last ?? '1');
  try {
    await show(list, ids, { ...options, at: isPlain ? undefined : await check() });
  } catch (error) {
    await check();
    throw error;
  }
}

async function show(list: ListName, ids: string[], options: GetOptions): Promise<void> {
  const { json, watch, last, at, ...filters } = options;
  const filtered = Object.keys(filters).length > 0;
  if (ids.length > 0 && filtered) throw new InputError({ problem: 'Give either an id or filters, not both.' });

  const isShort = watch ?? (process.stdout.isTTY && !json);
  const most = last === undefined ? (isShort ? LAST_IN_TERMINAL[list] : undefined) : Number(last);
  const client = connect();
  if (filters.job !== undefined) filters.job = (await findJob(client, filters.job))?.id ?? filters.job;
  const tell = watch ? onceTeller() : say;
  const fetchItems = async (through = client, mayBeGone = false): Promise<Views[ListName][]> => {
    if (ids.length === 0) return fetchList(through, list, { ...filters, at }, most, tell);
    const items = new Map<string, Views[ListName]>();
    for (const id of ids) {
      const named = fetchNamed(through, list, id, at, most, tell);
      for (const item of (await (mayBeGone ? ifFound(named) : named)) ?? []) items.set(item.id, item);
    }
    return [...items.values()];
  };
  const items = await (at === undefined ? fetchItems() : showingWait(`Reading the log up to ${at}`, fetchItems));
  const none = filtered ? `No ${list} match.` : `There ${at === undefined ? 'are' : 'were'} no ${list}.`;

  if (watch) {
    const { watchList } = await import('../display/watch-list');
    await watchList(list, items, () => fetchItems(patiently(client), true), { json, none, named: ids });
  } else if (json) await print([JSON.stringify(items)]);
  else if (items.length > 0) await print(listTable(list, items, await timeOf(client, at)));
  else say(none);
}

/** Says only the first thing that it is told. */
function onceTeller(): Tell {
  let told = false;
  return (line) => {
    if (!told) say(line);
    told = true;
  };
}

/** The item with this id. Failing that, the jobs or runs of this name, or the runs of this job. */
async function fetchNamed(
  client: ApiClient,
  list: ListName,
  id: string,
  at: string | undefined,
  most: number | undefined,
  tell: Tell,
): Promise<Views[ListName][]> {
  try {
    return [await client.call(ITEM_ROUTES[list], { params: { id }, query: { at } })];
  } catch (error) {
    if (!ApiError.is(error, 'notFound') || (list !== 'jobs' && list !== 'runs')) throw error;
    const job = list === 'runs' ? await ifFound(client.call('job', { params: { id } })) : undefined;
    const items = await fetchList(client, list, job ? { job: job.id, at } : { workload: id, at }, most, tell);
    if (items.length === 0 && !job) throw error;
    return items;
  }
}

/** Oldest first: all of the items, or the newest `most`. */
async function fetchList(
  client: ApiClient,
  list: ListName,
  filters: Filters,
  most = Infinity,
  tell: Tell = say,
): Promise<Views[ListName][]> {
  const items: Views[ListName][] = [];
  const order = most < Infinity ? 'newest' : 'oldest';
  let lag: number | undefined;
  for await (const page of client.pages(list, { ...filters, order })) {
    lag ??= page.head - page.position;
    if (items.push(...page.items) > most) break;
  }
  if (items.length > most) tell(`There are earlier ${list}. Give a filter, or a larger --last than ${most}.`);
  if (lag && filters.at === undefined) {
    tell(`This list is ${count(lag, 'event')} behind the log: its service is busy or down.`);
  }
  return order === 'newest' ? items.slice(0, most).reverse() : items;
}

/** The time from which a table counts ages. */
async function timeOf(client: ApiClient, at: string | undefined): Promise<number> {
  if (at === undefined) return Date.now();
  if (!/^\d+$/.test(at)) return Date.parse(at);
  const [event] = (await client.call('events', { query: { from: Number(at), limit: 1 } })).items;
  return event ? Date.parse(event.time) : Date.now();
}
