import { setTimeout as sleep } from 'node:timers/promises';
import type { ApiClient } from '@berth/client';
import { messageOf, SECOND_MS, UnreachableError } from '@berth/contracts';
import { waitingChanges } from '@berth/launcher/credential-changes';
import { hasExpired, listCredentials, type Credential } from '@berth/launcher/credentials';
import { recordAll, recordChanges } from './record';

const CHECK_EVERY_MS = SECOND_MS;
const RECORD_EVERY_MS = 5 * SECOND_MS;

interface KeeperContext {
  directory: string;
  /** Gives NATS the credentials that work now. */
  reloadUsers: () => void;
  warn: (text: string) => void;
  signal: AbortSignal;
}

/** What `berth up` does for its NATS users: it ends those that expire, and logs the changes that no command could. */
export class CredentialKeeper {
  /** Those that have an end, as last read. */
  private expiring?: Credential[];
  /** How many of them NATS had been told to refuse by then. */
  private expired = 0;

  constructor(private readonly context: KeeperContext) {}

  /** Call it whenever the credential files have changed. */
  reload(): void {
    this.expiring = expiringIn(this.context.directory);
    const expired = this.expiring.filter(hasExpired).length;
    this.context.reloadUsers();
    this.expired = expired;
  }

  /** Resolves after a first attempt to bring the log up to date, and goes on until the signal. */
  async start(client: ApiClient): Promise<void> {
    const { directory } = this.context;
    void this.every(CHECK_EVERY_MS, () => {
      this.expiring ??= expiringIn(directory);
      if (this.expiring.filter(hasExpired).length !== this.expired) this.reload();
    });

    let toldAll = await this.attempt(() => recordAll(client, directory));
    let seen = new Set<string>();
    void this.every(RECORD_EVERY_MS, async () => {
      // A fresh change is left to the command that made it, which logs it under its own token's name.
      const overdue = waitingChanges(directory).filter((name) => seen.has(name));
      seen = new Set(waitingChanges(directory));
      await (toldAll ? recordChanges(client, directory, overdue) : recordAll(client, directory));
      toldAll = true;
    });
  }

  private async every(periodMs: number, step: () => unknown): Promise<void> {
    const { signal } = this.context;
    while (await sleep(periodMs, true, { signal, ref: false }).catch(() => false)) await this.attempt(step);
  }

  private async attempt(step: () => unknown): Promise<boolean> {
    try {
      await step();
      return true;
    } catch (error) {
      if (!this.context.signal.aborted && !(error instanceof UnreachableError)) this.context.warn(messageOf(error));
      return false;
    }
  }
}

function expiringIn(directory: string): Credential[] {
  return listCredentials(directory).filter(({ expiresAt }) => expiresAt !== undefined);
}
