import { randomBytes } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  formatDuration,
  messageOf,
  sessionLimits,
  type Feature,
  type SessionAnswer,
  type SessionRefusal,
  type SessionRequest,
  type TerminalSettings,
} from '@berth/contracts';
import type { Invocation } from '../runs/invocation';
import type { Run } from '../runs/run';
import { failed, rejected, StartFailure } from '../runs/verdicts';
import type { Runtimes } from '../runtimes/runtimes';
import type { Order, Verdict } from '../state/run-record';
import { findHelper, hasTerminals, withStreams } from './helper';
import { SessionHosts } from './host';

/* This folder joins clients to the standard streams of interactive runs, and of commands that they start in a run. */

const LOOK_EVERY_MS = 500;
const TAG_VARIABLE = 'BERTH_EXEC';
const DEFAULT_TERMINAL: TerminalSettings = { rows: 24, columns: 80 };
const ABANDONED = failed('Stopped, since its client had closed the session or gone silent.');

type Request<Step extends SessionRequest['step']> = Extract<SessionRequest, { step: Step }>;

/** What sessions need of a run's supervisor. */
export interface LiveRun {
  stop(verdict: Verdict): void;
  /** Puts a further process inside the run's limits. Undefined for a run that has yet to start, or has ended. */
  admit(invocation: Invocation): Promise<Invocation | undefined>;
}

interface Opened {
  session: string;
  paths: string[];
}

export class Sessions {
  readonly features: Feature[];
  private readonly helper = findHelper() ?? [];
  private readonly hosts: SessionHosts;
  /** By the id of a run that is ready to start: what gives it its client. */
  private readonly waiting = new Map<string, (request: Request<'attach'>) => Promise<SessionAnswer>>();
  private readonly arrivals = new EventEmitter().setMaxListeners(0);

  constructor(
    folder: string,
    private readonly runtimes: Runtimes,
    private readonly signal: AbortSignal,
  ) {
    const { helper } = this;
    this.hosts = new SessionHosts(folder, helper);
    this.features = helper.length === 0 ? [] : hasTerminals(helper) ? ['sessions', 'terminal'] : ['sessions'];
    signal.addEventListener('abort', () => this.hosts.release());
  }

  /** Returns what starts a run: for an interactive one, once it has a client, and with that client's streams. */
  async prepare(run: Run, order: Order, signal: AbortSignal): Promise<Invocation> {
    let invocation = await this.runtimes.prepare(run, order, signal);
    if (!order.interactive) return invocation;
    const { paths, terminal } = await this.awaitClient(run, order, signal);
    // Only now is TERM known. A container is made before that, and gets it from its engine.
    const env = { ...order.env, ...variablesOf(terminal) };
    if (terminal && order.runtime !== 'container')
      invocation = await this.runtimes.prepare(run, { ...order, env }, signal);
    return withStreams(invocation, this.helper, paths);
  }

  /** Stops an interactive run whose client has gone, and tells its client when it has ended. */
  async follow(run: Run, live: LiveRun, supervised: Promise<void>): Promise<void> {
    const { runId } = run.record;
    const over = new AbortController();
    void supervised.finally(() => over.abort());
    while (await sleep(LOOK_EVERY_MS, true, { signal: over.signal }).catch(() => false)) {
      const { session } = run.record;
      const answer = session === undefined ? {} : await this.hosts.ask({ step: 'look', runId, session });
      if (session === undefined || !('error' in answer) || answer.error !== 'notFound') continue;
      live.stop(ABANDONED);
      // A shell ignores SIGTERM, but not the loss of its terminal.
      await this.hosts.ask({ step: 'hangUp', runId, session });
    }
    const { session, outcome } = run.record;
    if (session !== undefined && outcome) await this.hosts.ask({ step: 'runEnded', runId, session });
  }

  /** `run` is undefined unless the node holds it, and `live` unless it has yet to end. */
  async answer(request: SessionRequest, run?: Run, live?: LiveRun): Promise<SessionAnswer> {
    const { runId } = request;
    if (request.step === 'attach') return this.attach(request, run);
    if (request.step === 'exec') return run && live ? this.exec(request, run, live) : notRunning(runId);
    // An earlier agent may have stopped before it could tell the host.
    if (!run || run.record.outcome) await this.hosts.ask({ step: 'runEnded', runId, session: request.session });
    return this.hosts.ask(request);
  }

  private async awaitClient(
    run: Run,
    order: Order,
    signal: AbortSignal,
  ): Promise<Opened & { terminal?: TerminalSettings }> {
    const { runId } = order;
    signal.throwIfAborted();
    let timer: NodeJS.Timeout | undefined;
    try {
      return await new Promise((resolve, reject) => {
        const late = `No client attached to it within ${formatDuration(sessionLimits.attachWithinMs)}.`;
        const giveUp = (): void => reject(new StartFailure(failed(`${late} Start such a job with \`berth run -i\`.`)));
        timer = setTimeout(giveUp, sessionLimits.attachWithinMs);
        signal.addEventListener('abort', () => reject(signal.reason as Error));
        this.waiting.set(runId, async (request) => {
          this.waiting.delete(runId);
          clearTimeout(timer);
          const terminal = order.interactive === 'terminal' ? (request.terminal ?? DEFAULT_TERMINAL) : undefined;
          const opened = await this.open(run, { ...request, terminal, input: true });
          if ('error' in opened) {
            reject(new StartFailure(rejected(opened.message)));
            return { error: 'notRunning', message: opened.message };
          }
          run.update({ session: opened.session });
          resolve({ ...opened, terminal });
          return { session: opened.session };
        });
        this.arrivals.emit(`ready ${runId}`);
      });
    } finally {
      clearTimeout(timer);
      this.waiting.delete(runId);
    }
  }

  private async attach(request: Request<'attach'>, run: Run | undefined): Promise<SessionAnswer> {
    const { runId } = request;
    if (run && !run.record.order?.interactive)
      return { error: 'invalidRequest', message: `Run ${runId} is not interactive. Try exec.` };
    if (run?.record.session !== undefined) return { error: 'inUse', message: `Run ${runId} already has a client.` };
    if (!this.waiting.has(runId) && !run?.record.outcome) {
      // Briefly, since a run that fails to start never gets ready.
      const signal = AbortSignal.timeout(LOOK_EVERY_MS);
      await once(this.arrivals, `ready ${runId}`, { signal }).catch(() => undefined);
    }
    return this.waiting.get(runId)?.(request) ?? notRunning(runId);
  }

  private async exec(request: Request<'exec'>, run: Run, live: LiveRun): Promise<SessionAnswer> {
    const { runId, command, terminal, input, member } = request;
    const { order, account, engine } = run.record;
    if (!order) return notRunning(runId);
    if (account && member && member.user !== order.user) {
      const who = 'Only an operator, or a member with that Unix user, may exec in it.';
      return { error: 'forbidden', message: `Run ${runId} runs as ${account.name}. ${who}` };
    }
    if (engine === undefined && !this.runtimes.offered.includes('process'))
      return { error: 'forbidden', message: `The node of ${runId} starts no programs: it offers only other runtimes.` };

    const opened = await this.open(run, request);
    if ('error' in opened) return opened;
    const { session, paths } = opened;
    const tag = randomBytes(12).toString('hex');
    try {
      const variables = { ...variablesOf(terminal), [TAG_VARIABLE]: tag };
      const streams = terminal ? 'terminal' : input ? 'input' : undefined;
      const plain = await this.runtimes.commandOf(run, order, command, this.signal, variables, streams);
      const invocation = await live.admit(withStreams(plain, this.helper, paths));
      if (invocation) {
        await this.hosts.ask({ step: 'start', runId, session, invocation, tag: `${TAG_VARIABLE}=${tag}` });
        return { session };
      }
    } catch (error) {
      // As in a shell, a program that is missing is told on standard error and by the exit code.
      const { message = `Cannot start it: ${messageOf(error)}`, exitCode = 126 } =
        error instanceof StartFailure ? error.verdict : {};
      await this.hosts.ask({ step: 'fail', runId, session, message, exitCode });
      return { session };
    }
    await this.hosts.ask({ step: 'runEnded', runId, session });
    await this.hosts.ask({ step: 'close', runId, session });
    return notRunning(runId);
  }

  private async open(
    { record: { runId, mark } }: Run,
    { terminal, input, dropAfterMs }: Pick<Request<'exec'>, 'terminal' | 'input' | 'dropAfterMs'>,
  ): Promise<Opened | SessionRefusal> {
    try {
      const session = await this.hosts.newId();
      const request = { step: 'create', runId, session, mark, terminal, input, dropAfterMs } as const;
      const answer = await this.hosts.ask<{ paths: string[] }>(request);
      return 'error' in answer ? answer : { session, paths: answer.paths };
    } catch (error) {
      return { error: 'nodeUnreachable', message: `The node cannot open a session: ${messageOf(error)}.` };
    }
  }
}

function variablesOf(terminal: TerminalSettings | undefined): Record<string, string> {
  return terminal ? { TERM: terminal.type ?? 'xterm' } : {};
}

function notRunning(runId: string): SessionRefusal {
  return { error: 'notRunning', message: `Run ${runId} has yet to start, or has ended.` };
}
