import { setTimeout as sleep } from 'node:timers/promises';
import {
  InputError,
  messageOf,
  SECOND_MS,
  subscriberFile,
  UnreachableError,
  type DecisionType,
  type PublishedEvent,
} from '@berth/contracts';
import { writeJson } from '@berth/files';
import { ApiClient } from '../api-client';
import { checked, readCredential, readStored } from '../checked-input';
import type { Connection } from '../connection';
import { Alarm } from '../link';
import { LiveFeed } from './live-feed';
import {
  afterReset,
  allSources,
  bookmarkFor,
  decisionTypesFrom,
  reaching,
  standingOf,
  subscriberState,
  type SubscriberState,
} from './progress';

/** A lost decision that none follows shows no gap, so the log is asked about each service that has been this quiet. */
const CHECK_EVERY_MS = 2 * SECOND_MS;
const RETRY_MS = 500;

const access = subscriberFile.pick({ api: true, token: true, ca: true, nats: true }).partial({ nats: true });

export interface SubscriberOptions {
  /** The path or the content of what `berth token subscriber` wrote. Without `nats`, everything comes from the API. */
  credential: string | (Connection & { nats?: string });
  /**
   * Gets the decisions one at a time, each service's in order. A decision counts as handled once this has resolved.
   * Throwing stops the subscriber, and the next one begins with that decision. `state` is the progress with it handled.
   */
  onDecision: (decision: PublishedEvent<DecisionType>, state: SubscriberState) => unknown;
  /** A file that keeps the progress, so that the next subscriber goes on from there. */
  stateFile?: string;
  /** Where to begin unless `stateFile` says: the `start` of the log (the default), `now`, or a state that you kept. */
  from?: 'start' | 'now' | SubscriberState;
  /** Hears of trouble that the subscriber rides out. The default writes to standard error. */
  onWarning?: (message: string) => void;
  /** Stops the subscriber, or the wait for it to start. */
  signal?: AbortSignal;
}

/**
 * Hands over every decision, at least once. They come live from NATS, and whatever NATS lost comes from the log.
 *
 * @example
 * const subscriber = await Subscriber.start({
 *   credential: 'pager.json',
 *   stateFile: 'pager-state.json',
 *   onDecision({ type, data }) {
 *     if (type === 'berth.node.lost') console.log(data.node); // n2
 *   },
 * });
 */
export class Subscriber {
  /** Resolves after `stop`. Rejects if `onDecision` throws, or the credential is revoked. */
  readonly ended: Promise<void>;

  private readonly stopping = new AbortController();
  private readonly alarm = new Alarm(this.stopping.signal);
  private readonly client: ApiClient;
  private readonly feed?: LiveFeed;
  private readonly warn: (message: string) => void;
  private state?: SubscriberState;
  private saved?: SubscriberState;
  private away = false;

  private constructor(
    private readonly options: SubscriberOptions,
    private readonly onReady: () => void,
  ) {
    const { credential, stateFile, from, onWarning = console.warn } = options;
    const { nats, ...connection } = readCredential(credential, access, 'subscriber');
    this.warn = onWarning;
    this.client = new ApiClient(connection, { signal: this.stopping.signal });
    this.saved = stateFile === undefined ? undefined : readStored(stateFile, subscriberState);
    this.state = this.saved ?? (typeof from === 'object' ? checked(subscriberState, from, { key: 'from' }) : undefined);
    const listener = { onDecision: () => this.alarm.ring(), onWarning };
    this.feed = nats === undefined ? undefined : new LiveFeed({ nats, ca: connection.ca }, listener);
    this.ended = this.serve();
  }

  /** Resolves once it has its place in the log, however long Berth is away. No later decision is missed. */
  static start(options: SubscriberOptions): Promise<Subscriber> {
    return new Promise((resolve, reject) => {
      options.signal?.throwIfAborted();
      const subscriber: Subscriber = new Subscriber(options, () => resolve(subscriber));
      subscriber.ended.then(() => reject(new Error('The subscriber was stopped before it had started.')), reject);
    });
  }

  /** Waits for the decision in hand, and saves the progress. Within `onDecision`, call it without `await`. */
  async stop(): Promise<void> {
    this.stopping.abort();
    await this.ended.catch(() => undefined);
  }

  private async serve(): Promise<void> {
    const { signal } = this.stopping;
    const stop = (): void => this.stopping.abort();
    this.options.signal?.addEventListener('abort', stop);
    try {
      for (let doubted = allSources; ;) {
        this.feed?.connect();
        // What has been published is in the log, so reading all of it leaves nothing to take from these.
        const covered = doubted.length === allSources.length ? (this.feed?.waiting.length ?? 0) : 0;
        if (doubted.length === 0 || (await this.readLog(doubted))) this.feed?.waiting.splice(0, covered);
        else await sleep(RETRY_MS, undefined, { signal });
        if (this.feed && this.state) doubted = await this.takeLive(this.feed);
      }
    } catch (error) {
      if (signal.aborted) return;
      this.warn(`The subscriber has stopped: ${messageOf(error)}`);
      throw error;
    } finally {
      this.options.signal?.removeEventListener('abort', stop);
      await this.feed?.close();
      this.save();
    }
  }

  /** Handles what comes over NATS for a while. Gives the services of which something may be missing. */
  private async takeLive({ waiting }: LiveFeed): Promise<string[]> {
    const quiet = new Set(allSources);
    for (const endMs = performance.now() + CHECK_EVERY_MS; this.state && performance.now() < endMs;) {
      const decision = waiting.shift();
      if (decision) {
        if (standingOf(this.state, decision) === 'afterGap') return allSources;
        quiet.delete(decision.source);
        await this.handle(this.state, decision);
      } else {
        this.save();
        await this.alarm.sleep(endMs - performance.now());
      }
    }
    this.save();
    return [...quiet];
  }

  /** Reads these services' decisions up to the end of the log, or for good without NATS. False if the API is away. */
  private async readLog(from: string[]): Promise<boolean> {
    const type = from.length < allSources.length ? decisionTypesFrom(from) : undefined;
    let handling = false;
    try {
      const first = this.state ? undefined : await this.firstPosition();
      const after = this.state && bookmarkFor(this.state, from);
      for await (const batch of this.client.stream({ decisions: 'true', type, from: first }, after)) {
        const { logId, position } = batch.bookmark;
        this.state ??= reaching({ version: 1, logId, positions: {} }, allSources, (first ?? 1) - 1);
        if (batch.sharedThrough !== undefined) this.state = afterReset(this.state, batch);
        this.save();
        this.away = false;
        this.onReady();

        handling = true;
        for (const decision of batch.events) await this.handle(this.state, decision as PublishedEvent<DecisionType>);
        handling = false;
        this.state = reaching(this.state, from, position);
        this.save();
        if (batch.caughtUp && this.feed) break;
      }
      return true;
    } catch (error) {
      if (handling || !(error instanceof UnreachableError)) throw error;
      if (!this.away) this.warn(`${error.message} The subscriber keeps trying.`);
      this.away = true;
      return false;
    }
  }

  private async firstPosition(): Promise<number> {
    return this.options.from === 'now' ? (await this.client.call('events', { query: { limit: 1 } })).head + 1 : 1;
  }

  private async handle(state: SubscriberState, decision: PublishedEvent<DecisionType>): Promise<void> {
    if (standingOf(state, decision) === 'handled') return;
    this.stopping.signal.throwIfAborted();
    const next = reaching(state, [decision.source], Number(decision.position));
    await this.options.onDecision(decision, next);
    this.state = next;
  }

  private save(): void {
    const { stateFile: file } = this.options;
    if (file === undefined || JSON.stringify(this.state) === JSON.stringify(this.saved)) return;
    try {
      writeJson(file, this.state);
    } catch (error) {
      throw new InputError({ where: { file }, problem: `cannot be written: ${messageOf(error)}.` });
    }
    this.saved = this.state;
  }
}
