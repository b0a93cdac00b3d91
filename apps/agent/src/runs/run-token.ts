import { createHash, randomBytes } from 'node:crypto';
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import {
  RUN_TOKEN_PREFIX,
  runTokenAnswer,
  SECOND_MS,
  subjects,
  type ApiAddresses,
  type RunTokenAnswer,
  type RunTokenRequest,
} from '@berth/contracts';
import type { Logger } from '@berth/service-runtime';
import type { NatsConnection } from 'nats';
import type { Run } from './run';
import { rejected, StartFailure } from './verdicts';

const ANSWER_WITHIN_MS = 5 * SECOND_MS;
const RETRY_MS = 500;

/** Makes the token of each run that asks for one, and learns from the API where the run can use it. */
export class RunTokens {
  private bus?: NatsConnection;
  private endOfPass?: Promise<void>;

  /** `api` is the agent's `--api`. */
  constructor(
    private readonly node: string,
    private readonly logger: Logger,
    private readonly api?: string,
  ) {}

  connect(bus: NatsConnection): void {
    this.bus = bus;
  }

  /** Puts the token on the run's record. Waits for an API that is away, for as long as the run is wanted. */
  async provide(run: Run, signal: AbortSignal): Promise<void> {
    const { runId, order, commanded, access } = run.record;
    if (!order?.token || access) return;
    const token = RUN_TOKEN_PREFIX + randomBytes(24).toString('hex');
    const request = { runId, position: commanded.position, sha256: createHash('sha256').update(token).digest('hex') };
    // The requests of runs that were assigned together leave together, and the API stores them in one commit.
    await (this.endOfPass ??= setImmediate().then(() => (this.endOfPass = undefined)));
    let answer = await this.ask(request);
    if (!answer) this.logger.warn({ runId }, 'A run waits for its token, since no API answers.');
    while (!answer) answer = await sleep(RETRY_MS, undefined, { signal }).then(() => this.ask(request));
    if ('error' in answer) throw new StartFailure(rejected(`The API refuses it a token (${answer.error}).`));
    const busServer = order.runtime === 'container' ? undefined : this.bus?.getServer();
    run.update({ access: { api: this.api ?? nearestUrl(answer, busServer), token, ca: answer.ca } });
  }

  private async ask(request: RunTokenRequest): Promise<RunTokenAnswer | undefined> {
    try {
      const options = { timeout: ANSWER_WITHIN_MS };
      const reply = await this.bus?.request(subjects.runToken(this.node), JSON.stringify(request), options);
      return runTokenAnswer.safeParse(reply?.json()).data;
    } catch {
      return undefined;
    }
  }
}

/** A name by which this node reaches NATS is known to work from here, though perhaps not from inside a container. */
function nearestUrl({ urls }: ApiAddresses, busServer = ''): string {
  const busHost = busServer.replace(/:\d+$/, '').toLowerCase();
  return urls.find((url) => new URL(url).hostname === busHost) ?? urls[0] ?? '';
}
