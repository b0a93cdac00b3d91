import { readFile } from 'node:fs/promises';
import { quoteValue, routes, type Ticket } from '@berth/contracts';
import { Body, Controller, Get, Header, Headers, HttpCode, Param, Post, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import * as z from 'zod';
import { Tickets } from '../credentials/tickets';
import { ApiProblem } from '../http/problems';
import { Checked, Serves, type Call } from '../http/route';

const ASSET_TYPES = new Map([
  ['main.js', 'text/javascript'],
  ['main.css', 'text/css'],
  ['icon.svg', 'image/svg+xml'],
]);

/** The pages show text from every workload to someone who may run code on every node. */
const CONTENT_SECURITY_POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
].join('; ');

const sessionRequest = z.object({ ticket: z.string() });

@Controller()
export class DashboardController {
  private readonly tickets = new Tickets();

  /** Every view is the same page, which reads its own address. It holds no data, and so needs no token. */
  @Get(['/', '/ui', '/ui/*'])
  page(@Res({ passthrough: true }) reply: FastifyReply): Promise<Buffer> {
    return builtFile(reply, 'index.html', 'text/html');
  }

  @Get('/assets/:name')
  asset(@Param('name') name: string, @Res({ passthrough: true }) reply: FastifyReply): Promise<Buffer> {
    const type = ASSET_TYPES.get(name);
    if (type === undefined) throw new ApiProblem('notFound', `The dashboard has no file ${quoteValue(name)}.`);
    return builtFile(reply, name, type);
  }

  @Serves(routes.ticket)
  ticket(@Checked() _: Call<typeof routes.ticket>, @Headers('authorization') authorization: string): Promise<Ticket> {
    return Promise.resolve({ ticket: this.tickets.issue(authorization.replace(/^Bearer +/i, ''), performance.now()) });
  }

  @Post('/ui/session')
  @HttpCode(200)
  @Header('cache-control', 'no-store')
  session(@Body() body: unknown): { token: string } {
    const token = this.tickets.redeem(sessionRequest.safeParse(body).data?.ticket ?? '', performance.now());
    if (token === undefined) throw new ApiProblem('unauthorized', 'That sign-in link has been used, or has expired.');
    return { token };
  }
}

/** The build leaves the dashboard beside the folder that holds this file's chunk. */
async function builtFile(reply: FastifyReply, name: string, type: string): Promise<Buffer> {
  const content = await readFile(new URL(`../dashboard/${name}`, import.meta.url));
  reply.type(`${type}; charset=utf-8`).headers({
    'content-security-policy': CONTENT_SECURITY_POLICY,
    'referrer-policy': 'same-origin',
    'x-content-type-options': 'nosniff',
    'cache-control': 'no-cache',
  });
  return content;
}
