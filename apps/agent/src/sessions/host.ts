import { spawn, type ChildProcess } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { closeSync, mkdirSync, openSync, readdirSync, realpathSync, rmSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import {
  messageOf,
  sessionLimits,
  type SessionRefusal,
  type SessionRequest,
  type TerminalSize,
} from '@berth/contracts';
import { errorCode } from '@berth/files';
import { programPath } from '../programs';
import type { Invocation } from '../runs/invocation';

export interface HostSettings {
  folder: string;
  /** The command that starts `streams.pl`. */
  helper: string[];
  limits: typeof sessionLimits;
}

interface InSession {
  runId: string;
  session: string;
}

export type HostRequest =
  | Extract<SessionRequest, InSession>
  | (InSession & { step: 'create'; mark: string; input: boolean; terminal?: TerminalSize; dropAfterMs: number })
  /** `tag` is a variable, with its value, that only the processes of this exec have. */
  | (InSession & { step: 'start'; invocation: Invocation; tag: string })
  | (InSession & { step: 'fail'; message: string; exitCode: number })
  | (InSession & { step: 'look' })
  | (InSession & { step: 'hangUp' })
  | (InSession & { step: 'runEnded' });

export type Step<Name extends HostRequest['step']> = Extract<HostRequest, { step: Name }>;

/** The agent's end of `programs/session-host.mjs`. A session's id begins with its host's, which may be an earlier agent's. */
export class SessionHosts {
  private own?: { child: ChildProcess; ready: Promise<string> };

  constructor(
    private readonly folder: string,
    private readonly helper: string[],
  ) {}

  /** An id for a session on this agent's own host, which starts with the first. */
  async newId(): Promise<string> {
    if (!this.own?.child.connected) this.own = this.startHost();
    return `${await this.own.ready}-${randomBytes(16).toString('hex')}`;
  }

  async ask<Answer extends object>(request: HostRequest): Promise<Answer | SessionRefusal> {
    let descriptor: number | undefined;
    try {
      // A socket's path may have only about a hundred bytes.
      descriptor = openSync(join(this.folder, hostOf(request.session)), 'r');
      const socket = connect({ path: `/proc/self/fd/${descriptor}/socket`, allowHalfOpen: true });
      return (await json(socket.end(JSON.stringify(request)))) as Answer;
    } catch (error) {
      if (!['ENOENT', 'ECONNREFUSED'].includes(errorCode(error) ?? ''))
        return { error: 'nodeUnreachable', message: `The node cannot serve the session: ${messageOf(error)}.` };
      rmSync(join(this.folder, hostOf(request.session)), { recursive: true, force: true });
      return { error: 'notFound', message: 'The node no longer has the session.' };
    } finally {
      if (descriptor !== undefined) closeSync(descriptor);
    }
  }

  /** Lets the host exit once its sessions have ended. */
  release(): void {
    if (this.own?.child.connected) this.own.child.disconnect();
  }

  private startHost(): { child: ChildProcess; ready: Promise<string> } {
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    // Asking a host that has died removes its folder.
    for (const earlier of readdirSync(this.folder)) void this.ask({ step: 'look', runId: '', session: earlier });
    const id = randomBytes(6).toString('hex');
    const folder = join(realpathSync.native(this.folder), id);
    mkdirSync(folder, { mode: 0o700 });
    const settings: HostSettings = { folder, helper: this.helper, limits: sessionLimits };
    const child = spawn(process.execPath, [programPath('session-host.mjs'), JSON.stringify(settings)], {
      detached: true,
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
      cwd: '/',
      env: { PATH: process.env.PATH },
    });
    child.unref();
    const ready = new Promise<string>((resolve, reject) => {
      child.once('message', () => resolve(id)).on('error', reject);
      child.once('exit', () => reject(new Error('the process that holds sessions did not start')));
    });
    return { child, ready };
  }
}

function hostOf(session: string): string {
  return session.replace(/-.*/, '');
}
