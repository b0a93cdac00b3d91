import { count, formatDuration, limits, SECOND_MS } from '@berth/contracts';
import { RateLimit } from '@berth/service-runtime';
import type { FastifyReply } from 'fastify';
import type { Caller } from '../credentials/tokens';
import { ApiProblem } from './problems';

export interface Rate {
  perKey: number;
  windowMs: number;
}

const STATED_RATE: Rate = { perKey: limits.requestsPerWindow, windowMs: limits.requestWindowMs };

/** How often each token may call this API. Only known tokens are counted, which bounds the memory. */
export class Allowances {
  private readonly limit: RateLimit;

  constructor(private readonly rate: Rate = STATED_RATE) {
    this.limit = new RateLimit({ ...rate, total: Infinity });
  }

  /** Counts one request, and refuses it if the caller has none left. */
  charge({ role, name }: Caller, reply: FastifyReply): void {
    const nowMs = performance.now();
    if (this.limit.admits(`${role} ${name}`, nowMs)) return;
    const seconds = Math.ceil(this.limit.renewsInMs(nowMs) / SECOND_MS);
    reply.header('retry-after', seconds);
    const allowance = `${count(this.rate.perKey, 'request')} in ${formatDuration(this.rate.windowMs)}`;
    throw new ApiProblem('tooManyRequests', `The token of ${name} is past its ${allowance}. Try again in ${seconds}s.`);
  }
}
