import { MINUTE_MS, SECOND_MS, teamOf, type RunTokenRequest } from '@berth/contracts';
import { readModelOwners } from '@berth/decider';
import type { Database, EventLog, StoredEvent } from '@berth/event-log';
import { GroupCommit } from '@berth/service-runtime';
import type { Caller, Tokens } from '../credentials/tokens';
import { ApiProblem } from '../http/problems';

/* This folder has the tokens that runs hold: how a node has one accepted, and what it then stands for. */

const PRUNE_EVERY_MS = MINUTE_MS;
const REVIEW_EVERY_MS = 2 * SECOND_MS;
const OPEN = ['assigned', 'running', 'stopping'];

interface Offer extends RunTokenRequest {
  node: string;
  isAccepted?: boolean;
}

type Assign = Extract<StoredEvent, { type: 'berth.run.assigned' }>;

interface Row {
  node: string;
  runId: string;
  team: string;
  ownerDigest: string | null;
  /** As the list of runs has it, or `assigned` while that has yet to reach the assign. Null once it is pruned. */
  status: string | null;
}

/**
 * A run's token acts in its owner's name, as a member of the run's team. It is never an operator's, which could make
 * tokens that outlast the run. Nothing of it is in the log, and every use checks that both the run and its owner's token live.
 */
export class RunTokens {
  private prunedAtMs = -Infinity;
  private readonly offers = new GroupCommit<Offer>((offers) => this.store(offers));

  constructor(
    private readonly database: Database,
    private readonly log: EventLog,
    private readonly tokens: Tokens,
  ) {}

  /** Takes the token in place of any that the run has. False unless the log gave this node that run, with a token. */
  async accept(node: string, request: RunTokenRequest): Promise<boolean> {
    const offer: Offer = { ...request, node };
    // An offer that the database refuses must not keep out the others of its group.
    await this.offers.add(offer).catch(() => this.store([offer]));
    // No run waits for this, and it is tried again in a minute.
    this.prune().catch(() => undefined);
    return offer.isAccepted ?? false;
  }

  /** Who the token acts for, or why it is refused. */
  async callerOf(digest: string): Promise<Caller | ApiProblem> {
    const [row] = await this.database.sql<Row[]>`
      select token.node, run_id as "runId", team, owner_sha256 as "ownerDigest",
        coalesce(runs.status, case when token.position > checkpoints.position then 'assigned' end) as status
      from run_tokens as token
      join checkpoints on service = ${readModelOwners.runs}
      left join runs on runs.id = run_id and runs.node = token.node
      where sha256 = ${digest}`;
    if (!row) return new ApiProblem('unauthorized', 'The token is that of no run, or of one that has ended.');
    const { node, runId, team, ownerDigest, status } = row;
    // The list may lag, so the log is asked for the outcome too.
    if (!OPEN.includes(status ?? '') || (await this.log.withOutcome(node, [runId], Infinity)).length > 0)
      return new ApiProblem('unauthorized', `The token ended with its run, ${runId}.`);
    const owner = ownerDigest === null ? undefined : await this.tokens.callerOf(ownerDigest);
    if (!owner || owner instanceof ApiProblem) {
      const why = 'its owner’s token has been revoked or replaced, or has expired';
      return new ApiProblem('unauthorized', `The token of run ${runId} has ended, since ${why}.`);
    }
    return { ...owner, role: 'member', team, run: runId };
  }

  /** Calls `onEnded` when the token ends, unless the function that this returns was called first. */
  watch(digest: string, onEnded: (refusal: ApiProblem) => void): () => void {
    let timer: NodeJS.Timeout | undefined;
    const review = async (): Promise<void> => {
      const verdict = await this.callerOf(digest).catch(() => undefined);
      if (!timer) return;
      if (verdict instanceof ApiProblem) onEnded(verdict);
      else timer.refresh();
    };
    timer = setTimeout(() => void review(), REVIEW_EVERY_MS);
    return () => {
      clearTimeout(timer);
      timer = undefined;
    };
  }

  private async store(offers: Offer[]): Promise<void> {
    const positions = new Set(offers.flatMap(({ position }) => position || []));
    const hinted = new Map((await this.log.at([...positions])).map((event) => [event.position, event]));
    // One statement cannot change a row twice, so the last offer for a run stands.
    const rows = new Map<number, object>();
    for (const offer of offers) {
      const { node, runId, sha256, position = 0 } = offer;
      const assign = asAssignOf(runId, hinted.get(position)) ?? asAssignOf(runId, await this.log.assignOf(runId));
      if (assign?.data.node !== node || !assign.data.token) continue;
      const { owner } = assign.data;
      rows.set(assign.position, {
        sha256,
        node,
        run_id: runId,
        position: assign.position,
        team: teamOf(assign.data),
        owner,
      });
      offer.isAccepted = true;
    }
    if (rows.size === 0) return;
    // The log has only the owner's name. If a member and an operator share it, the member's token counts.
    await this.database.sql`
      insert into run_tokens (sha256, node, run_id, position, team, owner_sha256)
      select sha256, node, run_id, position, team, (
        select known.sha256 from api_tokens as known
        where known.name = offer.owner and (known.role = 'operator' or known.team = offer.team)
        order by known.role = 'operator' limit 1)
      from json_to_recordset(${JSON.stringify([...rows.values()])}::text::json)
        as offer (sha256 text, node text, run_id text, position bigint, team text, owner text)
      on conflict (node, run_id) do update set sha256 = excluded.sha256`;
  }

  /** A lost run keeps its row, since it may be reinstated. */
  private async prune(): Promise<void> {
    if (performance.now() - this.prunedAtMs < PRUNE_EVERY_MS) return;
    this.prunedAtMs = performance.now();
    const { sql } = this.database;
    await sql`
      delete from run_tokens as token
      where position <= (select position from checkpoints where service = ${readModelOwners.runs})
        and not exists (
          select from runs where runs.id = run_id and runs.node = token.node
            and status = any(string_to_array(${[...OPEN, 'lost'].join()}, ',')))`;
  }
}

function asAssignOf(runId: string, event: StoredEvent | undefined): Assign | undefined {
  return event?.type === 'berth.run.assigned' && event.data.runId === runId ? event : undefined;
}
