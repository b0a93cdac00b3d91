import {
  SECOND_MS,
  sources,
  UnreachableError,
  type AdviceView,
  type Accepted,
  type Applied,
  type EndpointView,
  type JobAccepted,
  type ListName,
  type Page,
  type PublishedEvent,
  type Reported,
  type ReportType,
  type Signalled,
  type Retried,
  type TaskPage,
  type SecretView,
  type RevisionView,
  type RolledBack,
  type Views,
} from '@berth/contracts';
import type { Calls, EventData, Filters } from './calls';
import { checkConnection, type Connection } from './connection';
import { followStream, type Bookmark, type StreamBatch, type StreamFilters } from './event-stream';
import { newIdempotencyKey, send, wasRefused, type SendOptions } from './http';
import { routeAddresses } from './route-addresses';

const APPLY_PATIENCE_MS = 30 * SECOND_MS;

export type ListFilters<Name extends ListName> = Filters[Name];
export type EventFilters = Omit<Filters['events'], 'wait'>;

/** What the node named in `subject` has to tell. `id` is unique on that node, and stays when it is sent again. */
export type Report = {
  [Type in ReportType]: { id: string; type: Type; subject: string; data: EventData[Type] };
}[ReportType];

/** The items of all the pages of a route. */
async function allItems<Item>(pageAt: (from?: string) => Promise<{ items: Item[]; next?: string }>): Promise<Item[]> {
  const items: Item[] = [];
  let from: string | undefined;
  do {
    const page = await pageAt(from);
    items.push(...page.items);
    from = page.next;
  } while (from !== undefined);
  return items;
}

/**
 * Berth's HTTP API. A refusal is an `ApiError`; a cluster that does not answer is an `UnreachableError`.
 *
 * @example
 * const client = new ApiClient({ api: 'http://127.0.0.1:7070', token });
 * await client.apply([{ kind: 'service', name: 'web', command: ['node', 'server.js'] }]);
 * const { status } = await client.call('service', { params: { id: 'web' } });
 */
export class ApiClient {
  constructor(
    private readonly connection: Connection,
    private readonly options: SendOptions = {},
  ) {
    checkConnection(connection);
  }

  /** A client for the same cluster, with more patience or a signal that stops it. */
  with(options: Omit<SendOptions, 'idempotencyKey'>): ApiClient {
    return new ApiClient(this.connection, { ...this.options, ...options });
  }

  /**
   * Calls any route by its name.
   *
   * @example
   * await client.call('drain', { params: { id: 'n2' }, body: { deadline: '10m' } }); // { position: 412 }
   */
  async call<Name extends keyof Calls>(name: Name, request: Calls[Name]['request']): Promise<Calls[Name]['answer']> {
    return (await send(this.connection, routeAddresses[name], request, this.options)) as Calls[Name]['answer'];
  }

  /**
   * Applies documents once. If the answer is lost, it asks again with the same key, which submits no job twice. Pass a
   * key of your own to extend that across processes.
   *
   * @example
   * await client.apply([{ kind: 'job', name: 'build', command: ['make'] }]);
   * // { items: [{ kind: 'job', name: 'build', id: 'build-4k2j9x0a1b' }], position: 17 }
   */
  async apply(documents: unknown[], idempotencyKey: string = newIdempotencyKey()): Promise<Applied> {
    const client = new ApiClient(this.connection, { ...this.options, idempotencyKey });
    try {
      return await client.call('apply', { body: documents });
    } catch (error) {
      if (!(error instanceof UnreachableError) || wasRefused(error)) throw error;
      return client.with({ patienceMs: APPLY_PATIENCE_MS }).call('apply', { body: documents });
    }
  }

  /**
   * Logs reports, all of them or none. One that the log already has is left out, so it is safe to send them again.
   *
   * @example
   * await client.report([{ id: 'ci-812', type: 'berth.run.finished', subject: 'runner-1', data: outcome }]);
   * // { position: 18, logged: 1, repeated: 0 }
   */
  report(reports: Report[]): Promise<Reported> {
    const time = new Date().toISOString();
    const body = reports.map((report) => ({
      specversion: '1.0',
      source: sources.node(report.subject),
      time,
      ...report,
    }));
    return this.call('reports', { body });
  }

  /**
   * Sends a signal to the live runs of a job, or of some of its tasks.
   *
   * @example
   * await client.signal('train-4k2j9x0a1b', 'USR1', { to: 'main', indexes: '0-3' });
   * // { position: 19, runs: [{ id: 'train-k3f9x2ab-17', node: 'n2', index: 0, status: 'sent' }, …] }
   */
  signal(
    job: string,
    signal: string,
    options: { to?: 'all' | 'main' | 'children' | 'marked'; indexes?: string } = {},
  ): Promise<Signalled> {
    return this.call('signalJob', { params: { id: job }, body: { signal, ...options } });
  }

  /**
   * Replaces a service's replicas as a roll does, with no change to its document.
   *
   * @example
   * await client.restart('web'); // { position: 52 }
   */
  restart(service: string): Promise<Accepted> {
    return this.call('restart', { params: { id: service } });
  }

  /**
   * Rolls a service back to a revision: by default, the last one that differs and worked.
   *
   * @example
   * await client.rollback('web'); // { position: 61, to: 3 }
   */
  rollback(service: string, to?: number): Promise<RolledBack> {
    return this.call('rollback', { params: { id: service }, body: { to } });
  }

  /**
   * The revisions that a service can go back to, with the present one last.
   *
   * @example
   * await client.revisions('web'); // [{ revision: 3, running: 0, worked: true, template: { … }, … }, …]
   */
  async revisions(service: string): Promise<RevisionView[]> {
    return (await this.call('revisions', { params: { id: service } })).items;
  }

  /** Every page of a list, oldest items first. */
  async *pages<Name extends ListName>(list: Name, filters?: ListFilters<Name>): AsyncGenerator<Page<Views[Name]>> {
    let from = filters?.from;
    do {
      const page = (await this.call<ListName>(list, { query: { ...filters, from } })) as Page<Views[Name]>;
      yield page;
      from = page.next;
    } while (from !== undefined);
  }

  /**
   * A whole list.
   *
   * @example
   * await client.list('runs', { workload: 'web', status: 'running' }); // [{ id: 'web-k3f9x2ab-17', node: 'n2', … }]
   */
  async list<Name extends ListName>(list: Name, filters?: ListFilters<Name>): Promise<Views[Name][]> {
    const items: Views[Name][] = [];
    for await (const page of this.pages(list, filters)) items.push(...page.items);
    return items;
  }

  /**
   * All the tasks of a job, by its id, number or name, or those of some indexes.
   *
   * @example
   * await client.tasks(17); // { items: [{ index: 0, status: 'running', run: {…} }], unstarted: [{ indexes: '1-9', … }], … }
   */
  async tasks(job: string | number, indexes?: string): Promise<TaskPage> {
    const params = { id: String(job) };
    const all = await this.call('tasks', { params, query: { indexes } });
    while (all.next !== undefined) {
      const page = await this.call('tasks', { params, query: { indexes, from: all.next } });
      all.items.push(...page.items);
      all.next = page.next;
    }
    return all;
  }

  /** Starts no more of a job's tasks until it is released. Those that run go on. */
  hold(job: string | number): Promise<JobAccepted> {
    return this.call('holdJob', { params: { id: String(job) } });
  }

  release(job: string | number): Promise<JobAccepted> {
    return this.call('releaseJob', { params: { id: String(job) } });
  }

  /** Has a job's live runs learned under another family, branch and group than its document gave. */
  relabel(job: string | number, labels: { family: string; branch?: string; groupId?: string }): Promise<JobAccepted> {
    return this.call('relabelJob', { params: { id: String(job) }, body: labels });
  }

  /** Stops a job's running tasks, or those of some indexes, and runs them again in the same job. It spends no retry. */
  requeue(job: string | number, indexes?: string): Promise<JobAccepted> {
    return this.call('requeueJob', { params: { id: String(job) }, body: { indexes } });
  }

  /**
   * Runs a job's failed tasks, or those of some indexes, again as a new job.
   *
   * @example
   * await client.retry('sweep'); // { id: 'sweep-9x0a1b4k2j', number: 845, tasks: 3, indexes: '7,81,140', … }
   */
  retry(job: string | number, indexes?: string): Promise<Retried> {
    const client = new ApiClient(this.connection, { ...this.options, idempotencyKey: newIdempotencyKey() });
    return client.call('retryJob', { params: { id: String(job) }, body: { indexes } });
  }

  /**
   * What each family of work asks for and needs. Those that lack memory come first, and then those that would free most.
   *
   * @example
   * await client.advise(); // [{ id: 'train.py', status: 'oversized', askedBytes: 1073741824, advisedBytes: 201326592, … }]
   */
  async advise(): Promise<AdviceView[]> {
    const items = await allItems((from) => this.call('advice', { query: { from } }));
    const lacks = ({ status }: AdviceView): number => Number(status === 'undersized');
    return items.sort((a, b) => lacks(b) - lacks(a) || b.freesBytes * b.runs - a.freesBytes * a.runs);
  }

  /**
   * Where the healthy replicas listen. With `wait`, an empty answer is held back for that long.
   *
   * @example
   * await client.endpoints({ service: 'web', wait: '30s' }); // [{ service: 'web', address: '10.0.0.7', port: 20114, … }]
   */
  endpoints(filters: Filters['endpoints'] = {}): Promise<EndpointView[]> {
    return allItems((from) =>
      this.call('endpoints', { query: from === undefined ? filters : { ...filters, wait: undefined, from } }),
    );
  }

  /**
   * The documents of one kind that are in force, or those with these names. Applying them changes nothing, except that
   * a job's is submitted again.
   *
   * @example
   * await client.documents('profile', ['jvm']); // [{ kind: 'profile', name: 'jvm', memory: '1536Mi', cpu: 1, … }]
   */
  documents(kind: Applied['items'][number]['kind'], names?: string[]): Promise<Record<string, unknown>[]> {
    return allItems((from) => this.call('documents', { params: { kind }, query: { name: names, from } }));
  }

  /**
   * The secrets of one team or of all, without their values. The routes `setSecret` and `deleteSecret` change them.
   *
   * @example
   * await client.secrets('bio'); // [{ id: 'db-password', team: 'bio', owner: 'ada', setAt: '2026-01-31T12:00:00.000Z', … }]
   */
  secrets(team?: string): Promise<SecretView[]> {
    return allItems((from) => this.call('secrets', { query: { team, from } }));
  }

  /** The log in batches, up to where it ended at the first request. */
  async *events(filters: EventFilters = {}): AsyncGenerator<PublishedEvent[]> {
    let page = await this.call('events', { query: filters });
    const { head } = page;
    yield page.items;
    while (page.position < head) {
      page = await this.call('events', { query: { ...filters, from: page.position + 1 } });
      yield page.items;
    }
  }

  /**
   * The log in batches, and then each event as it comes, for ever or until the filter's `until` has passed. After a
   * broken connection it goes on where it was, while the client's patience lasts.
   *
   * @example
   * for await (const events of client.follow({ type: 'run.finished', workload: 'build' })) console.log(events);
   * // [{ type: 'berth.run.finished', position: '41', data: { result: 'succeeded', … }, … }]
   */
  async *follow(filters: StreamFilters = {}): AsyncGenerator<PublishedEvent[]> {
    for await (const { events } of this.stream(filters)) if (events.length > 0) yield events;
  }

  /**
   * `follow`, with a bookmark after each batch. Pass one as `after` to go on from it, in this process or another.
   *
   * @example
   * for await (const { events, bookmark } of client.stream({ node: 'n2' }, saved)) save(bookmark);
   * // bookmark: { logId: 'k3f9x2ab', position: 41 }
   */
  stream(filters: StreamFilters = {}, after?: Bookmark): AsyncGenerator<StreamBatch> {
    return followStream(this.connection, filters, after, this.options);
  }
}
