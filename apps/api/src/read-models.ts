import { setTimeout as sleep } from 'node:timers/promises';
import {
  DEFAULT_TEAM,
  jobNumberOf,
  limits,
  quoteValue,
  type DataOf,
  type EventType,
  type ListName,
  type ListQuery,
  type Page,
  type ReputationView,
  type RunView,
  type Views,
} from '@berth/contracts';
import { readModelOwners } from '@berth/decider';
import { blockOf, hasKeyAmong, keyIn, RUN_COLUMNS, unpackRun, type Database, type RunRow } from '@berth/event-log';
import { Inject, Injectable } from '@nestjs/common';
import { sql, type RawBuilder } from 'kysely';
import { DATABASE } from './connections';
import { formatCursor, parseCursor } from './cursor';
import { ApiProblem } from './http/problems';
import { jobConditions } from './jobs/filters';

const CATCH_UP_WITHIN_MS = 3000;
const MAX_PAUSE_MS = 50;

/** The event that brings each kind of item into being. */
const CREATED_BY = {
  nodes: 'berth.node.telemetry',
  services: 'berth.service.applied',
  jobs: 'berth.job.submitted',
  profiles: 'berth.profile.applied',
  teams: 'berth.team.applied',
  schedules: 'berth.schedule.applied',
} satisfies Partial<Record<ListName, EventType>>;

/** How far a read model has followed the log, and where the log ended when it was asked. */
export type Progress = Pick<Page<unknown>, 'position' | 'head'>;

type PagedModel = ListName | 'advice' | 'secrets' | 'reservations';

/** Each has an index with the very same condition. */
const RUNS_THAT_WERE = {
  preempted: sql<boolean>`view -> 'reason' ->> 'code' = 'preempted'`,
  grown: sql<boolean>`view ? 'grewFromBytes'`,
};

/** A run that has yet to pass its health check is still listed as assigned. */
export const LIVE_STATUSES = ['assigned', 'running', 'stopping'];

export type WorkList = 'services' | 'schedules' | 'jobs' | 'runs';

/** Holds for a view, or an event's data, of that team. With no team, it holds for all. */
export function isOfTeam(json: 'view' | 'data', team: string | undefined): RawBuilder<boolean> {
  return team === undefined ? sql`true` : sql`coalesce(${sql.ref(json)} ->> 'team', ${DEFAULT_TEAM}) = ${team}`;
}

export function notFound(list: ListName, id: string): ApiProblem {
  return new ApiProblem('notFound', `There is no ${list.slice(0, -1)} ${quoteValue(id)}.`);
}

/** What `itemIn` needs of a row. */
function itemColumns(model: keyof Views): 'view'[] {
  return (model === 'runs' ? RUN_COLUMNS : ['view']) as 'view'[];
}

function itemIn<Name extends keyof Views>(model: Name, row: { view: unknown }): Views[Name] {
  return (model === 'runs' ? unpackRun(row as RunRow) : row.view) as Views[Name];
}

function behind(model: keyof Views, question: string): ApiProblem {
  const service = readModelOwners[model];
  return new ApiProblem('unavailable', `The ${service} service is behind the log, so Berth cannot tell ${question}.`);
}

/** Reads the tables that the services keep. */
@Injectable()
export class ReadModels {
  constructor(@Inject(DATABASE) private readonly database: Database) {}

  /** Waits briefly for a model to reflect all that is in the log now, so that people read their own writes. */
  async catchUp(model: keyof Views): Promise<Progress> {
    const deadlineMs = performance.now() + CATCH_UP_WITHIN_MS;
    const { head, ...first } = await this.progress(model);
    let { position, led } = first;
    for (let pauseMs = 2; position < head && led && performance.now() < deadlineMs; pauseMs *= 2) {
      await sleep(Math.min(pauseMs, MAX_PAUSE_MS));
      ({ position, led } = await this.progress(model));
    }
    return { position, head: Math.max(head, position) };
  }

  /** Oldest first, unless the filters ask otherwise. Only the first page waits, unless it is told not to. */
  async page<Name extends PagedModel>(list: Name, filters: ListQuery): Promise<Page<Views[Name]>> {
    const { from, limit, status, profile, team, owner, catchUp = true } = filters;
    const [direction, onwards] =
      filters.order === 'newest' ? (['desc', sql`<=`] as const) : (['asc', sql`>=`] as const);
    const { position, head } = await (from === undefined && catchUp ? this.catchUp(list) : this.progress(list));

    let query = this.database.db
      .selectFrom<PagedModel>(list)
      .select(['position', keyIn(list).as('key'), ...itemColumns(list)])
      .$if(list === 'runs', (runs) => runs.orderBy(blockOf(), direction))
      .orderBy('position', direction)
      .orderBy(keyIn(list), direction)
      .limit(limit + 1);
    if (from !== undefined) {
      const first = parseCursor(from);
      query = query.where(sql<boolean>`(position, ${keyIn(list)}) ${onwards} (${first.position}, ${first.key})`);
      if (list === 'runs')
        query = query.where(sql<boolean>`${blockOf()} ${onwards} ${blockOf(sql`${first.position}::bigint`)}`);
    }
    if (status) query = query.where('status', 'in', status);
    if (filters.jobs) query = query.where('job', 'in', filters.jobs);
    if (filters.only) query = query.where(RUNS_THAT_WERE[filters.only]);
    if (profile !== undefined) query = query.where(sql<boolean>`view ->> 'profile' = ${profile}`);
    if (team !== undefined)
      query = query.where(list === 'teams' ? sql<boolean>`key = ${team}` : isOfTeam('view', team));
    if (owner !== undefined) query = query.where(sql<boolean>`view ->> 'owner' = ${owner}`);
    for (const condition of jobConditions(filters)) query = query.where(condition);
    for (const column of ['node', 'workload', 'job'] as const) {
      if (filters[column] !== undefined) query = query.where(column, '=', filters[column]);
    }

    const rows = await query.execute();
    const [following] = rows.splice(limit);
    const items = rows.map((row) => itemIn(list, row));
    return { items, next: following && formatCursor(following), position, head };
  }

  /** One item, as it stands. Of runs that share an id, the first is Berth's own, if any is. */
  async find<Name extends ListName | 'secrets'>(
    list: Name,
    id: string,
    node?: string,
  ): Promise<Views[Name] | undefined> {
    const number = list === 'jobs' ? jobNumberOf(id) : undefined;
    // Only a run's key differs from its id. With an `order by`, the planner would walk the index of positions instead.
    let query = this.database.db
      .selectFrom<ListName | 'secrets'>(list)
      .select(['position', ...itemColumns(list)])
      .where(number === undefined ? (list === 'runs' ? 'id' : 'key') : 'position', '=', number ?? id);
    if (node !== undefined) query = query.where('node', '=', node);
    const [first] = (await query.execute()).sort((a, b) => a.position - b.position);
    return first && itemIn(list, first);
  }

  /** A run never moves, so one that is already listed needs no wait. */
  async run(id: string, node?: string): Promise<RunView> {
    return (await this.find('runs', id, node)) ?? this.get('runs', id, node);
  }

  /** The runs that have not ended, a page at a time. */
  async *liveRuns(filters: Partial<ListQuery>): AsyncGenerator<RunView[]> {
    let from: string | undefined;
    do {
      const page = await this.page('runs', { ...filters, status: LIVE_STATUSES, limit: limits.pageItems, from });
      if (page.items.length > 0) yield page.items;
      from = page.next;
    } while (from !== undefined);
  }

  /** The reputations of some nodes. Their histories are most of their size, and stay in the database unless wanted. */
  async reputations(nodes: readonly string[], withHistory: boolean): Promise<ReputationView[]> {
    if (nodes.length === 0) return [];
    const view = withHistory ? sql<ReputationView>`view` : sql<ReputationView>`jsonb_set(view, '{history}', '[]')`;
    const query = this.database.db.selectFrom('reputations').select(view.as('view')).where('key', 'in', nodes);
    return (await query.execute()).map((row) => row.view);
  }

  /** The position of the latest assign for a job's id or a workload's name, at or before `through`. */
  async latestAssign(name: string, through = Number.MAX_SAFE_INTEGER, team?: string): Promise<number | undefined> {
    const latest = (column: 'job' | 'workload'): RawBuilder<unknown> => sql`(
      select position from runs
      where ${sql.ref(column)} = ${name} and ${blockOf()} <= ${blockOf(sql`${through}::bigint`)} and position <= ${through}
        and (job is not null or view ? 'position') and ${isOfTeam('view', team)}
      order by ${blockOf()} desc, position desc limit 1)`;
    // Each column is asked by itself, so that its index answers.
    const { rows } = await sql<{ position: number | null }>`
      select greatest(${latest('job')}, ${latest('workload')}) as position`.execute(this.database.db);
    return rows[0]?.position ?? undefined;
  }

  /** For those of some keys that are a team's: the position from which each has been listed. */
  async positionsOf(list: WorkList, team: string, keys: string[]): Promise<Map<string, number>> {
    if (keys.length === 0) return new Map();
    const listed = this.database.db
      .selectFrom(list)
      .select([keyIn(list).as('key'), 'position'])
      .where(hasKeyAmong(list, keys));
    return new Map((await listed.where(isOfTeam('view', team)).execute()).map(({ key, position }) => [key, position]));
  }

  /** What each of some names stands for at `head`, with no wait: its item, or a document that the list has yet to see. */
  async latest<Name extends 'services' | 'profiles' | 'schedules' | 'teams'>(
    list: Name,
    names: string[],
  ): Promise<{ found: Map<string, Views[Name] | DataOf<(typeof CREATED_BY)[Name]>>; head: number }> {
    const { position, head } = await this.progress(list);
    const { sql } = this.database;
    const rows = await sql<{ name: string; item: Views[Name] }[]>`
      select key as name, view as item, 0 as position from ${sql(list as string)} where key in ${sql(names)}
      union all
      select data ->> 'name', data::jsonb, position from events
      where position > ${position} and type = ${CREATED_BY[list] as string} and data ->> 'name' in ${sql(names)}
      order by position`;
    return { found: new Map(rows.map(({ name, item }) => [name, item])), head };
  }

  /** The ids of the submissions that a name or an id stands for, apart from those that are listed as ended. */
  async unfinishedJobs(name: string, team: string | undefined): Promise<string[]> {
    const { position } = await this.progress('jobs');
    const { rows } = await sql<{ id: string }>`
      select id, position from jobs
      where (key = ${name} or workload = ${name}) and not view ? 'finishedAt' and ${isOfTeam('view', team)}
      union
      select data ->> 'id', position from events
      where position > ${position} and type = ${CREATED_BY.jobs} and ${name} in (data ->> 'name', data ->> 'id')
        and ${isOfTeam('data', team)}
      order by position limit ${limits.pageItems}`.execute(this.database.db);
    return [...new Set(rows.map(({ id }) => id))];
  }

  /** One item, brought up to date. */
  async get<Name extends ListName>(list: Name, id: string, node?: string): Promise<Views[Name]> {
    const { position, head } = await this.catchUp(list);
    const item = await this.find(list, id, node);
    if (item) return item;
    throw position < head ? behind(list, `whether ${quoteValue(id)} exists`) : notFound(list, id);
  }

  /**
   * Refuses an unknown id, or a job's unknown name. What the model has yet to see is looked up in the log, so that
   * operators can act while a service is down.
   */
  async mustExist(list: keyof typeof CREATED_BY, id: string, team?: string): Promise<void> {
    const { position } = await this.catchUp(list);
    const { db } = this.database;
    const listed = db
      .selectFrom(list)
      .select('position')
      .where(sql<boolean>`${id} in (id, workload)`)
      .where(isOfTeam('view', team));
    const logged = db
      .selectFrom('events')
      .select('position')
      .where('position', '>', position)
      .where('type', '=', CREATED_BY[list])
      .where(sql<boolean>`${id} in (node, data ->> 'name', data ->> 'id')`)
      .where(isOfTeam('data', team));
    if (!(await listed.unionAll(logged).limit(1).executeTakeFirst())) throw notFound(list, id);
  }

  /** `led` is false while no instance of the owning service holds its lease, and waiting for it would be in vain. */
  async progress(model: keyof Views): Promise<Progress & { led: boolean }> {
    const [row] = await this.database.sql<[Progress & { led: boolean }]>`
      select checkpoints.position, log_head.position as head, holder is not null and expires_at > log_time() as led
      from checkpoints join leases using (service), log_head where service = ${readModelOwners[model]}`;
    return row;
  }
}
