import type postgres from 'postgres';

export const MAX_CONNECTIONS = 4;
/** Waits are added up over this long. */
const WINDOW_MS = 1500;
/** The pool grows when queries have had to wait this long within a window. */
const GROW_AFTER_MS = 150;

/** What the driver's queries have beyond their declared type. A query calls its `handler` when it is first awaited. */
interface Query extends Promise<unknown> {
  handler(query: Query): void;
  reject(reason: Error): void;
}

/**
 * The driver opens another connection whenever two queries overlap, and each is a process of some 25 MiB on the server.
 * This lets queries take turns on the connections that are open, and allows one more only when they wait too much.
 */
export class GrowingPool {
  readonly sql: postgres.Sql;
  private readonly waiting: { query: Query; send: () => void }[] = [];
  private size = 1;
  private running = 0;
  private windowStartMs = 0;
  private waitedMs = 0;
  private waitingSinceMs = 0;
  private check: NodeJS.Timeout | undefined;

  constructor(
    private readonly driver: postgres.Sql,
    private readonly failed: AbortSignal,
  ) {
    const unsafe = (...query: Parameters<postgres.Sql['unsafe']>): unknown => this.inTurn(driver.unsafe(...query));
    this.sql = new Proxy(driver, {
      apply: (_, self, args): unknown => this.inTurn(Reflect.apply(driver, self, args)),
      get: (_, key): unknown => (key === 'unsafe' ? unsafe : Reflect.get(driver, key)),
    });
    failed.addEventListener('abort', () => this.advance());
  }

  /** Gives the queries that were asked, waiting ones too, this long to finish. */
  end(timeoutSeconds: number): Promise<void> {
    this.size = MAX_CONNECTIONS;
    this.advance();
    return this.driver.end({ timeout: timeoutSeconds });
  }

  /** The driver also makes identifiers and lists of values, which are never sent. */
  private inTurn(made: unknown): unknown {
    if (!(made instanceof Promise)) return made;
    const query = made as Query;
    const send = query.handler.bind(query, query);
    query.handler = () => {
      this.waiting.push({ query, send });
      this.advance();
    };
    return query;
  }

  private advance(): void {
    if (this.failed.aborted) for (const { query } of this.waiting.splice(0)) query.reject(this.failed.reason as Error);
    // A pool of full size holds nothing back, so that the driver can pipeline.
    const free = this.size === MAX_CONNECTIONS ? Infinity : this.size - this.running;
    for (const { query, send } of this.waiting.splice(0, free)) {
      this.running++;
      query.then(this.onAnswer, this.onAnswer);
      send();
    }
    this.timeWait();
  }

  private readonly onAnswer = (): void => {
    this.running--;
    this.advance();
  };

  private timeWait(): void {
    if (this.waiting.length > 0 && !this.check) {
      const nowMs = performance.now();
      if (nowMs - this.windowStartMs > WINDOW_MS) [this.windowStartMs, this.waitedMs] = [nowMs, 0];
      this.waitingSinceMs = waitClockMs();
      this.check = setTimeout(() => this.growIfDue(), Math.max(0, GROW_AFTER_MS - this.waitedMs));
    } else if (this.waiting.length === 0) this.noteWait();
  }

  private noteWait(): void {
    if (!this.check) return;
    clearTimeout(this.check);
    this.check = undefined;
    this.waitedMs += waitClockMs() - this.waitingSinceMs;
  }

  private growIfDue(): void {
    this.noteWait();
    if (this.waitedMs >= GROW_AFTER_MS) [this.size, this.waitedMs] = [this.size + 1, 0];
    this.advance();
  }
}

/** Runs at a quarter of the speed while this thread is busy, since another connection would then gain little. */
function waitClockMs(): number {
  const { idle, active } = performance.eventLoopUtilization();
  return idle + active / 4;
}
