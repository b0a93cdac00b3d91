import { randomUUID } from 'node:crypto';
import {
  parseDocuments,
  routes,
  type Applied,
  type AppliedDocument,
  type Document,
  type PolicySpec,
  type Preview,
} from '@berth/contracts';
import { EventLog, type Database } from '@berth/event-log';
import { preview } from '@berth/placement';
import { Controller, Headers, Inject } from '@nestjs/common';
import { Attachments } from '../attachments/attachments';
import { DATABASE } from '../connections';
import { requireFit } from '../fleet/must-fit';
import { NodeGroups } from '../fleet/node-groups';
import { documentsRefused } from '../http/problems';
import { Checked, Serves, type Call } from '../http/route';
import { linkJobs } from '../jobs/dependencies';
import { JobFinder } from '../jobs/job-finder';
import { jobId, scopedKey } from '../jobs/submission';
import { claimDocuments } from '../members/documents';
import { asAppliedBy, type Applier } from '../members/unix-user';
import { bothOf, record, type Precondition, type OperatorEvent } from '../operator-events';
import { PresentPlacement } from '../present-placement';
import { profilesStay } from '../profile-use';
import { ReadModels } from '../read-models';
import { sha256 } from '../sha256';
import { WebhookTable } from '../webhooks/table';

/** What one document does, and how the answer names it. */
interface Change {
  events: OperatorEvent[];
  item: AppliedDocument;
}

@Controller()
export class ApplyController {
  constructor(
    @Inject(DATABASE) private readonly database: Database,
    @Inject(NodeGroups) private readonly groups: NodeGroups,
    @Inject(EventLog) private readonly log: EventLog,
    @Inject(ReadModels) private readonly models: ReadModels,
    @Inject(JobFinder) private readonly jobs: JobFinder,
    @Inject(Attachments) private readonly attachments: Attachments,
    @Inject(WebhookTable) private readonly webhooks: WebhookTable,
    @Inject(PresentPlacement) private readonly placement: PresentPlacement,
  ) {}

  @Serves(routes.apply)
  async apply(
    @Checked() { body, query, actor, ownTeam, ownUser }: Call<typeof routes.apply>,
    @Headers('idempotency-key') idempotencyKey?: string,
  ): Promise<Applied> {
    const key = idempotencyKey === undefined ? undefined : scopedKey(actor, idempotencyKey);
    const { documents, precondition: namesStay } = await this.documentsOf(body, ownTeam);
    const attached = await this.attachments.name(documents, body, actor);
    if (query.mustFit) await requireFit(this.database, this.models, documents, body);
    const changes = changesOf(documents, { actor, ownTeam, ownUser }, key ?? randomUUID());
    const events = await this.eventsOf(changes, ownTeam);
    const request =
      key === undefined ? undefined : { key, fingerprint: attached?.fingerprint() ?? sha256(JSON.stringify(body)) };
    // The deletion of a profile has only a name.
    const precondition = bothOf(
      namesStay,
      await profilesStay(this.log, events),
      (data) => Object.keys(data).length > 1,
    );
    await attached?.save();
    const { position } = await record(this.log, actor, events, { request, precondition });
    return { items: withNumbers(changes, events, position), position };
  }

  @Serves(routes.preview)
  async preview(@Checked() { body, query, actor, ownTeam, ownUser }: Call<typeof routes.preview>): Promise<Preview> {
    const { documents } = await this.documentsOf(body, ownTeam);
    if (query.mustFit) await requireFit(this.database, this.models, documents, body);
    await this.attachments.name(documents, body, actor);
    const events = await this.eventsOf(changesOf(documents, { actor, ownTeam, ownUser }, randomUUID()), ownTeam);
    return this.placement.lend((folded, nowMs) => preview(folded, events, nowMs, ownTeam));
  }

  private eventsOf(changes: Change[], ownTeam?: string): Promise<OperatorEvent[]> {
    return linkJobs(
      this.jobs,
      changes.map(({ events }) => events),
      ownTeam,
    );
  }

  private async documentsOf(
    body: unknown[],
    ownTeam?: string,
  ): Promise<{ documents: Document[]; precondition?: Precondition }> {
    const parsed = parseDocuments(body);
    if (!parsed.ok) throw documentsRefused(parsed.problems);
    await this.groups.resolve(parsed.documents, body);
    if (ownTeam !== undefined) return claimDocuments(this.models, ownTeam, parsed.documents, body);
    await this.webhooks.requireRoomFor(parsed.documents);
    return parsed;
  }
}

/** A job's number is the position of its submission, and the events of one request lie together up to `last`. */
function withNumbers(changes: Change[], events: OperatorEvent[], last: number): AppliedDocument[] {
  const numbers = new Map<string | undefined, number>();
  for (const [place, { type, data }] of events.entries())
    if (type === 'berth.job.submitted') numbers.set(data.id, last - events.length + 1 + place);
  return changes.map(({ item }) => (item.kind === 'job' ? { ...item, number: numbers.get(item.id) } : item));
}

function changesOf(documents: Document[], applier: Applier, seed: string): Change[] {
  return documents.map((document, index) =>
    changeOf(asAppliedBy(document, applier), applier.actor, `${seed}/${index}`),
  );
}

/** Retention has an event of its own, because placement looks at everything again after a `policy.applied`. */
function policyEvents({ retention, ...change }: PolicySpec): OperatorEvent[] {
  const policy = { type: 'berth.policy.applied', data: change } as const;
  if (!retention) return [policy];
  return [...(Object.keys(change).length > 0 ? [policy] : []), { type: 'berth.retention.applied', data: retention }];
}

function changeOf({ kind, spec }: Document, owner: string, seed: string): Change {
  if (kind === 'policy') return { events: policyEvents(spec), item: { kind } };
  const item = { kind, name: spec.name, id: kind === 'job' ? jobId(spec.name, seed) : spec.name };
  switch (kind) {
    case 'service':
      return { events: [{ type: 'berth.service.applied', data: { ...spec, owner } }], item };
    case 'profile':
      return { events: [{ type: 'berth.profile.applied', data: spec }], item };
    case 'schedule':
      return { events: [{ type: 'berth.schedule.applied', data: { ...spec, owner } }], item };
    case 'team':
      return { events: [{ type: 'berth.team.applied', data: spec }], item };
    case 'webhook':
      return { events: [{ type: 'berth.webhook.applied', data: spec }], item };
    case 'job':
      return { events: [{ type: 'berth.job.submitted', data: { ...spec, owner, id: item.id } }], item };
  }
}
