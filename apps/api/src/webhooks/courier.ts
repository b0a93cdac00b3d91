import { setTimeout as sleep } from 'node:timers/promises';
import { choiceOf, MINUTE_MS, SECOND_MS, type DecisionType, type PublishedEvent } from '@berth/contracts';
import type { EventLog } from '@berth/event-log';
import type { Logger } from '@berth/service-runtime';
import type { AppendSignal } from '../append-signal';
import { readPage } from '../events/pages';
import { TeamEvents } from '../members/events';
import type { ReadModels } from '../read-models';
import { messageFor } from './message';
import { post, type Failure } from './post';
import type { Webhook, WebhookTable } from './table';

const PAGE_EVENTS = 200;
/** Between two reads at the end of the log, so that a busy log is read in stretches. */
const REST_MS = 200;
const SAVE_EVERY_MS = 10 * SECOND_MS;
const LONGEST_RETRY_AFTER_MS = 5 * MINUTE_MS;

export interface WebhookTimes {
  answerWithinMs: number;
  /** The pause after a failure doubles from the first to the last. */
  firstRetryMs: number;
  lastRetryMs: number;
  claimEveryMs: number;
}

export const STATED_TIMES: WebhookTimes = {
  answerWithinMs: 10 * SECOND_MS,
  firstRetryMs: SECOND_MS,
  lastRetryMs: 30 * SECOND_MS,
  claimEveryMs: 2 * SECOND_MS,
};

export interface CourierContext {
  table: WebhookTable;
  log: EventLog;
  appends: AppendSignal;
  models: ReadModels;
  /** Undefined if it is gone, or cannot be decrypted. */
  readSecret: (attachment: string) => Promise<string | undefined>;
  times: WebhookTimes;
  logger: Logger;
}

/**
 * Delivers one webhook's decisions, one at a time and in order. It only reads the log and never gives up, so a receiver
 * that is away holds up nothing else and misses nothing. The cursor is stored after each delivery: at least once.
 */
export class Courier {
  constructor(
    private readonly webhook: Webhook,
    private readonly context: CourierContext,
    private readonly signal: AbortSignal,
  ) {}

  /** Ends when the webhook is no longer this API's, and throws at the signal or if the database fails. */
  async run(): Promise<void> {
    const { webhook, signal } = this;
    const { table, log, appends, models } = this.context;
    const { events, team } = webhook.spec;
    const choices = events.map(choiceOf);
    const type = choices.map((choice) => choice.type as DecisionType);
    const filters = { type, decisions: true, ofTeam: team === undefined ? undefined : new TeamEvents(models, team) };
    let saved = { cursor: webhook.cursor, atMs: performance.now() };
    for (;;) {
      const seen = appends.count;
      const { items, position, head } = await readPage(log, webhook.cursor, PAGE_EVENTS, filters);
      for (const event of items as PublishedEvent<DecisionType>[]) {
        const isChosen = choices.some((choice) => choice.type === event.type && choice.matches(event.data));
        if (isChosen && !(await this.deliver(event))) return;
      }
      webhook.cursor = position;
      if (position > saved.cursor && performance.now() - saved.atMs >= SAVE_EVERY_MS) {
        webhook.failures = 0;
        await table.save(webhook, {});
        saved = { cursor: position, atMs: performance.now() };
      }
      if (position >= head) await Promise.all([appends.after(seen, Infinity), sleep(REST_MS, undefined, { signal })]);
      signal.throwIfAborted();
    }
  }

  private async deliver(event: PublishedEvent): Promise<boolean> {
    const { webhook, signal } = this;
    const { table, times, logger } = this.context;
    webhook.cursor = Number(event.position) - 1;
    while (await table.holds(webhook)) {
      const failure = await this.attempt(event);
      if (!failure) {
        if (webhook.failures > 0) logger.info(`Webhook ${webhook.spec.name} delivers again.`);
        Object.assign(webhook, { cursor: Number(event.position), failures: 0 });
        await table.save(webhook, { delivered: true });
        return true;
      }
      const { trouble, retryAfterMs = 0 } = failure;
      if (webhook.failures === 0) logger.warn(`Webhook ${webhook.spec.name} is failing, and keeps trying. ${trouble}`);
      const backoffMs = Math.min(times.firstRetryMs * 2 ** Math.min(webhook.failures++, 30), times.lastRetryMs);
      await table.save(webhook, { trouble });
      await sleep(Math.max(backoffMs, Math.min(retryAfterMs, LONGEST_RETRY_AFTER_MS)), undefined, { signal });
    }
    return false;
  }

  private async attempt(event: PublishedEvent): Promise<Failure | undefined> {
    const { readSecret, times } = this.context;
    const { url, signingKey } = this.webhook.spec;
    const address = await readSecret(url.attachment);
    const key = signingKey && (await readSecret(signingKey.attachment));
    if (address === undefined || (signingKey && key === undefined))
      return {
        trouble: 'Its url or its signingKey is gone, or was stored under another key. Apply it again with both.',
      };
    return post(address, messageFor(event, key, Date.now()), { withinMs: times.answerWithinMs, signal: this.signal });
  }
}
