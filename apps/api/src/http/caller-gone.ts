import { createParamDecorator, type ExecutionContext } from '@nestjs/common';
import type { FastifyReply } from 'fastify';

/** Ends the handling of a request whose answer nobody would read. */
export class CallerGone extends Error {}

/** An `AbortSignal` that fires when the request's connection closes. */
export const Hangup = createParamDecorator((_: unknown, context: ExecutionContext): AbortSignal => {
  const { raw } = context.switchToHttp().getResponse<FastifyReply>();
  const controller = new AbortController();
  const abort = (): void => controller.abort(new CallerGone());
  if (raw.destroyed) abort();
  else raw.once('close', abort);
  return controller.signal;
});
