import {
  MAIN_GROUP,
  quoteValue,
  type Document,
  type NodeGroup,
  type PolicyChange,
  type RunTemplate,
} from '@berth/contracts';
import { EventLog, type Database } from '@berth/event-log';
import { Inject, Injectable } from '@nestjs/common';
import { DATABASE } from '../connections';
import { ApiProblem, documentsRefused } from '../http/problems';
import { PresentPlacement } from '../present-placement';

/** Past this many events, placement's snapshot is the shorter way to the policy. */
const MOST_EVENTS_TO_SEARCH = 200_000;

interface Known {
  logId: string;
  position: number;
  groups: readonly NodeGroup[];
}

interface Head {
  logId: string;
  position: number;
  mayHaveChanged: boolean;
}

/** Of a job, a service or a schedule's job: its template, its keys as they were written, and the path to those. */
export function workOf(
  { kind, spec }: Document,
  written: unknown,
): { template: RunTemplate; keys: Record<string, unknown>; path: string[] } | undefined {
  const keys = written as Record<string, unknown>;
  if (kind === 'schedule') return { template: spec.job.template, keys: keys.job as typeof keys, path: ['job'] };
  return kind === 'job' || kind === 'service' ? { template: spec.template, keys, path: [] } : undefined;
}

function withMain(groups: readonly NodeGroup[]): NodeGroup[] {
  const main = groups.find(({ name }) => name === MAIN_GROUP) ?? { name: MAIN_GROUP, nodeLabels: {} };
  return [main, ...groups.filter((group) => group !== main)];
}

/** The policy's node groups. Every submission may ask for them, so it reads only the events since it last looked. */
@Injectable()
export class NodeGroups {
  private known?: Known;

  constructor(
    @Inject(DATABASE) private readonly database: Database,
    @Inject(EventLog) private readonly log: EventLog,
    @Inject(PresentPlacement) private readonly placement: PresentPlacement,
  ) {}

  async list(): Promise<NodeGroup[]> {
    const { known } = this;
    const { logId, position, mayHaveChanged } = await this.headAfter(known?.position ?? 0);
    let groups = known?.groups ?? [];
    if (known?.logId !== logId || position - known.position > MOST_EVENTS_TO_SEARCH) {
      groups = await this.placement.lend(({ state }) => state.policy.placement.nodeGroups);
    } else if (mayHaveChanged) {
      const stretch = { logId, after: known.position, through: position };
      for await (const page of this.log.pages({ ...stretch, types: ['berth.policy.applied'] }))
        for (const { data } of page) groups = (data as PolicyChange).placement?.nodeGroups ?? groups;
    }
    this.known = { logId, position, groups };
    return withMain(groups);
  }

  /** Adds to each template the labels of its `nodeGroup`, which a policy among the same documents may define. */
  async resolve(documents: readonly Document[], written: readonly unknown[]): Promise<void> {
    let groups: NodeGroup[] | undefined;
    for (const [document, parsed] of documents.entries()) {
      const work = workOf(parsed, written[document]);
      const wanted = work?.keys.nodeGroup as string | number | undefined;
      if (!work || wanted === undefined) continue;
      groups ??= await this.listWith(documents);
      const refusal = (problem: string): ApiProblem =>
        documentsRefused([{ document, path: [...work.path, 'nodeGroup'], problem }]);
      const group = groups.find(({ name }) => name === String(wanted));
      if (!group) {
        const names = groups.map(({ name }) => name).join(', ');
        throw refusal(`${quoteValue(wanted)} is not among the policy's placement.nodeGroups, which are ${names}`);
      }
      const own = work.template.nodeLabels;
      const clash = Object.entries(own ?? {}).find(
        ([key, value]) => Object.hasOwn(group.nodeLabels, key) && group.nodeLabels[key] !== value,
      );
      if (clash) throw refusal(`has no node with ${clash.join('=')}, which nodeLabels asks for`);
      if (Object.keys(group.nodeLabels).length > 0) work.template.nodeLabels = { ...group.nodeLabels, ...own };
    }
  }

  /** The log's head, and whether a policy may lie after a position. As a rule, a submission needs no other query. */
  private async headAfter(after: number): Promise<Head> {
    const [head] = await this.database.sql<[Head]>`
      select log_id as "logId", position, exists (select from archived_blocks where last > ${after}) or (
        select count(*) > 0 from events
        where position > ${after} and position <= ${after + MOST_EVENTS_TO_SEARCH} and type = 'berth.policy.applied'
      ) as "mayHaveChanged"
      from log_head`;
    return head;
  }

  private async listWith(documents: readonly Document[]): Promise<NodeGroup[]> {
    const given = documents
      .flatMap(({ kind, spec }) => (kind === 'policy' && spec.placement?.nodeGroups ? [spec.placement.nodeGroups] : []))
      .at(-1);
    return given ? withMain(given) : this.list();
  }
}
